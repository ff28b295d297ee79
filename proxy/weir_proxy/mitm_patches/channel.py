"""A connected socket on the event loop.

asyncio's streams would read ahead where no quota sees it, and take several passes of the loop for each step.
"""

import asyncio
import socket
from collections.abc import Callable
from contextlib import suppress

from weir_stream import limits

# Each read goes through every layer, so few large ones cost less than mitmproxy's many of 64 KB.
READ_BYTES = 512 * limits.KB
# It is full from the first of these until it is down to the second, as asyncio's transports are.
FULL_BYTES, ROOMY_BYTES = 64 * limits.KB, 16 * limits.KB

_SPACE = memoryview(bytearray(READ_BYTES))


class Channel:
    """What is written waits for `flush`, so that all that one event gives rise to takes one system call."""

    def __init__(self, connected: socket.socket) -> None:
        connected.setblocking(False)
        connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket, self._number = connected, connected.fileno()
        self.names = {"peername": connected.getpeername(), "sockname": connected.getsockname()}
        self._loop = asyncio.get_running_loop()
        self._pieces: list[bytes] = []
        self.unsent = bytearray()
        """What the kernel had no room for."""
        self.is_full = self.is_broken = self.is_watched = self.is_closed = False
        self._takes_more = True
        self._linger: asyncio.TimerHandle | None = None
        self.on_change: Callable[[], None] = lambda: None
        """Called when, by itself, it has room again, breaks or closes."""

    def get_extra_info(self, name: str, default: object = None) -> object:
        """As a transport's."""
        return self.names.get(name, default)

    def watch(self, readable: Callable[[], None]) -> None:
        if not (self.is_watched or self.is_closed):
            self.is_watched = True
            self._loop.add_reader(self._number, readable)

    def unwatch(self) -> None:
        if self.is_watched:
            self.is_watched = False
            self._loop.remove_reader(self._number)

    def read(self, most: int) -> bytes | None:
        """Empty at the end, whether that is orderly or not. None if nothing has come after all."""
        try:
            return bytes(_SPACE[: self.socket.recv_into(_SPACE, most)])
        except BlockingIOError:
            return None
        except OSError:
            self._break()
            return b""

    @property
    def is_idle(self) -> bool:
        """Whether what is put into its socket now would be the next that it sends."""
        return self._takes_more and not (self._pieces or self.unsent)

    def write(self, data: bytes) -> None:
        if data and self._takes_more:
            self._pieces.append(data)

    def flush(self) -> None:
        if not self._pieces:
            return
        data, self._pieces = b"".join(self._pieces), []
        sent = 0 if self.unsent else self._send(data)
        if sent < len(data) and not self.is_broken:
            if not self.unsent:
                self._loop.add_writer(self._number, self._send_more)
            self.unsent += memoryview(data)[sent:]
            self.is_full |= len(self.unsent) > FULL_BYTES

    def _send(self, data: bytes | bytearray) -> int:
        try:
            return self.socket.send(data)
        except BlockingIOError:
            return 0
        except OSError:
            pass
        self._break()
        return 0

    def _send_more(self) -> None:
        was_full, sent = self.is_full, self._send(self.unsent)
        del self.unsent[:sent]
        self.is_full &= len(self.unsent) > ROOMY_BYTES
        if not self.unsent:
            self._loop.remove_writer(self._number)
            if self._linger:
                self.abort()
            elif not self._takes_more:
                self._shut()
        if was_full != self.is_full or self.is_broken:
            self.on_change()

    def _break(self) -> None:
        """Nothing more can be sent. What has come may still be read."""
        if self.unsent:
            self._loop.remove_writer(self._number)
        self._pieces, self.unsent = [], bytearray()
        self.is_broken, self.is_full, self._takes_more = True, False, False

    def write_eof(self) -> None:
        self.flush()
        self._takes_more = False
        if not self.unsent:
            self._shut()

    def _shut(self) -> None:
        try:
            self.socket.shutdown(socket.SHUT_WR)
        except OSError:
            self._break()

    def close(self) -> None:
        """Once all has been sent, or the peer has had its time to take it."""
        self.flush()
        self.unwatch()
        self._takes_more = False
        if self.unsent:
            self._linger = self._loop.call_later(limits.LINGER_SECONDS, self.abort)
        else:
            self.abort()

    def abort(self) -> None:
        if self.is_closed:
            return
        self.unwatch()
        self._break()
        if self._linger:
            self._linger.cancel()
        with suppress(OSError):
            self.socket.close()
        self.is_closed = True
        self.on_change()
