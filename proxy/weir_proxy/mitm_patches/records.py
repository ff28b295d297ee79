"""Encrypts and decrypts all that is ready in one call. It is here for speed.

pyOpenSSL takes a new buffer and several calls of Python for each record of 16 KB.
"""

from collections.abc import Buffer
from typing import Any

from mitmproxy.proxy import commands, layer
from mitmproxy.proxy.layers import tls
from OpenSSL import SSL

from weir_proxy.mitm_patches.channel import READ_BYTES

_lib: Any = SSL._lib  # type: ignore[attr-defined]
_ffi: Any = SSL._ffi  # type: ignore[attr-defined]

# One serves every connection, since each call copies out what it has put there.
_SPACE = _ffi.new("char[]", READ_BYTES)


def _recv(connection: Any, bufsiz: int, flags: int | None = None) -> bytes:
    """It may give more than `bufsiz`. An error after some data is raised by the next call."""
    size = 0
    while size < READ_BYTES and (got := _lib.SSL_read(connection._ssl, _SPACE + size, READ_BYTES - size)) > 0:
        size += got
    if not size:
        connection._raise_ssl_error(connection._ssl, got)
    return _ffi.unpack(_SPACE, size)  # type: ignore[no-any-return]


def _sendall(connection: Any, buf: Buffer, flags: int = 0) -> int:
    data, sent = _ffi.from_buffer(buf), 0
    while sent < len(data):
        if (taken := _lib.SSL_write(connection._ssl, data + sent, len(data) - sent)) <= 0:
            connection._raise_ssl_error(connection._ssl, taken)
        sent += taken
    return sent


def _tls_interact(self: tls.TLSLayer) -> layer.CommandGenerator[None]:
    size = READ_BYTES
    while size == READ_BYTES and (size := _lib.BIO_read(self.tls._from_ssl, _SPACE, READ_BYTES)) > 0:
        yield commands.SendData(self.conn, _ffi.unpack(_SPACE, size))


def install() -> None:
    SSL.Connection.recv = _recv  # type: ignore[method-assign, assignment]
    SSL.Connection.sendall = _sendall  # type: ignore[method-assign, assignment]
    tls.TLSLayer.tls_interact = _tls_interact  # type: ignore[method-assign]
