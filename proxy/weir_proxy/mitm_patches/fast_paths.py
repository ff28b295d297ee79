"""Spares a worker what mitmproxy does for other addons, its interfaces and its own debugging.

None of it changes what is sent. It does not apply under `mitmdump -s`, where other addons may listen.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import count
from types import SimpleNamespace
from typing import Any

from mitmproxy import connection, flow, http, options
from mitmproxy.net.http import url
from mitmproxy.net.http.http1 import read
from mitmproxy.proxy import context

_PLAIN_URL = re.compile(rb"https?://[-a-z0-9]{1,63}(?:\.[-a-z0-9]{1,63})*(?::[0-9]+)?/[!-~]*")


def _get_all(headers: http.Headers, name: str | bytes) -> list[str]:
    wanted = _lowered(name)
    size = len(wanted)
    return [
        value.decode("utf-8", "surrogateescape")
        for key, value in headers.fields
        if len(key) == size and key.lower() == wanted
    ]


@lru_cache(maxsize=256)
def _lowered(name: str | bytes) -> bytes:
    return (name.encode() if isinstance(name, str) else name).lower()


def _get(headers: http.Headers, name: str | bytes, default: object = None) -> object:
    values = _get_all(headers, name)
    return ", ".join(values) if values else default


def _make_headers(
    headers: http.Headers,
    fields: Iterable[tuple[bytes, bytes]] = (),
    plain: Any = http.Headers.__init__,
    **named: str,
) -> None:
    """The original copies each field and checks its type."""
    if named:
        plain(headers, fields, **named)
    else:
        headers.fields = tuple(fields)


def _fork(parent: context.Context) -> context.Context:
    """The original makes a server connection, with a random id, only to drop it."""
    child = object.__new__(context.Context)
    child.__dict__ = parent.__dict__ | {"layers": parent.layers.copy()}
    return child


def _check_url(target: bytes) -> None:
    """mitmproxy takes a request's address apart a second time, only to see whether that raises."""
    if not _PLAIN_URL.fullmatch(target):
        url.parse(target)


def install(settled: options.Options) -> None:
    # Each reading of an option is otherwise a deep copy.
    vars(settled).update({name: getattr(settled, name) for name in settled.keys()})  # noqa: SIM118
    ids = SimpleNamespace(uuid4=count().__next__)
    patches: list[tuple[object, str, object]] = [
        (http.MessageData, "__post_init__", lambda _: None),
        (http.Headers, "__init__", _make_headers),
        (http.Headers, "get_all", _get_all),
        (http.Headers, "get", _get),
        (http.Headers, "__contains__", lambda headers, name: bool(_get_all(headers, name))),
        (context.Context, "fork", _fork),
        (read, "url", SimpleNamespace(**vars(url) | {"parse": _check_url})),
        # Connections are compared by their ids, in Python. Without saved flows, no two objects share one.
        (connection.Connection, "__eq__", object.__eq__),
        (connection.Connection, "__hash__", object.__hash__),
        # Nor need those ids be random.
        (connection, "uuid", ids),
        (flow, "uuid", ids),
    ]
    for owner, name, replacement in patches:
        setattr(owner, name, replacement)
