"""Keeps the cause of a connection's failure, which mitmproxy would reduce to a sentence in English."""

import ssl


class HungUp(ConnectionError):
    """The origin closed its connection before it began to answer."""


class StreamRefused(ConnectionError):
    """An HTTP/2 origin says that it has not begun on the request (RFC 9113, section 8.7)."""


class ClientCertificateWanted(ssl.SSLError):
    """The origin turned the handshake down for want of a client certificate."""


class Failure(str):
    """Goes wherever mitmproxy carries an error's text."""

    cause: BaseException


def failure(cause: BaseException) -> Failure:
    text = Failure(str(cause) or type(cause).__name__)
    text.cause = cause.with_traceback(None)
    return text


def cause_of(error: str | None) -> BaseException | None:
    """None for an error that mitmproxy worded itself."""
    return error.cause if isinstance(error, Failure) else None
