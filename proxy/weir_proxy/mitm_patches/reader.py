"""Reads one of a handler's connections: in the client's turn, and no faster than data can be passed on."""

import asyncio
from typing import TYPE_CHECKING

from mitmproxy.connection import Connection, ConnectionState
from mitmproxy.proxy import events

from weir_proxy.mitm_patches.channel import READ_BYTES, Channel
from weir_proxy.mitm_patches.splice import splice
from weir_stream import limits

if TYPE_CHECKING:
    from weir_proxy.mitm_patches.handler import Handler

# Where what is read may have to wait in this process, the kernel can as well keep most of it.
SHORT_READ_BYTES = 128 * limits.KB


class Reader:
    def __init__(self, handler: "Handler", connection: Connection, channel: Channel) -> None:
        self._handler, self.connection, self.channel = handler, connection, channel
        self.peer: Reader | None = None
        """The other side, once bytes pass between the two unchanged."""
        self.paused = self.ended = False
        self.blocked = False
        """What it last read has found a channel full."""
        self.queued = b""
        """What waits for the client's turn."""
        self._waiting: asyncio.Task[None] | None = None

    def resume(self) -> None:
        """Unless something still holds it up."""
        self.blocked = self.blocked and self._is_backed_up()
        if not (self.paused or self.blocked or self.queued or self.ended):
            self.channel.watch(self._read)

    def end(self) -> None:
        self.ended, self.queued = True, b""
        self.channel.unwatch()
        if self._waiting:
            self._waiting.cancel()

    def _is_backed_up(self) -> bool:
        # A relay's two directions are independent. Were they not, each could wait for the other.
        return self.peer.channel.is_full if self.peer else self._handler.has_full_channel()

    def _read(self) -> None:
        handler, channel = self._handler, self.channel
        if self.paused or self.blocked or self.queued:
            channel.unwatch()
            return
        if self.peer and self.peer.channel.is_idle and splice(channel, self.peer.channel):
            handler.timeout_watchdog.register_activity()
            self.blocked = self._is_backed_up()
            return
        free = handler.queue.is_free
        data = channel.read(READ_BYTES if free and not handler.is_crowded else SHORT_READ_BYTES)
        if data is None:
            return
        if not data:
            # The end frees what the connection holds, so it waits for no turn.
            self.end()
            self.connection.state &= ~ConnectionState.CAN_READ
            handler.dispatch(events.ConnectionClosed(self.connection))
            return
        handler.took_in(len(data))
        if free:
            self._pass_on(data)
        else:
            self.queued = data
            self._waiting = asyncio.create_task(self._pass_on_in_turn())

    async def _pass_on_in_turn(self) -> None:
        self._handler.count_buffers()
        await self._handler.queue.turn()
        data, self.queued, self._waiting = self.queued, b"", None
        if data:
            self._pass_on(data)
            self.resume()

    def _pass_on(self, data: bytes) -> None:
        self._handler.dispatch(events.DataReceived(self.connection, data))
        self.blocked = self._is_backed_up()
