"""A client's connection that dials as an addon says, is held to a quota, and can be paused or ended.

mitmproxy dials any address, buffers without bound, and serves whichever connection is ready. This takes the
place of its loop: it gives the layers the same events, obeys their commands, and calls the same hooks.
"""

import asyncio
import logging
import socket
import time
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from typing import Any, Protocol, override

from mitmproxy.connection import Client, Connection, ConnectionState, Server
from mitmproxy.proxy import commands, events, mode_servers, server_hooks
from mitmproxy.proxy.layers.http import HttpLayer
from mitmproxy.utils import asyncio_utils

from weir_proxy.mitm_patches.buffers import buffered_in
from weir_proxy.mitm_patches.channel import Channel
from weir_proxy.mitm_patches.failures import failure
from weir_proxy.mitm_patches.reader import Reader
from weir_stream import limits

# A connection's buffers are counted again after this much has come in. Counting walks all its streams.
COUNT_BYTES = 64 * limits.KB

_HANDLER = "weir_handler"


class Queue(Protocol):
    """Where a client waits for its `turn` on the event loop, which is then `charge`d in seconds."""

    @property
    def is_free(self) -> bool: ...
    async def turn(self) -> None: ...
    def charge(self, seconds: float) -> None: ...


class Quota(Protocol):
    """One connection's part of what a process may hold. It may `abort` a handler that holds too much."""

    def queue(self, bulk: bool) -> Queue: ...
    def count_sockets(self, more: int) -> None: ...
    def measure(self) -> None:
        """Reads the handler's `buffered` afresh."""

    def is_crowded(self) -> bool: ...
    def release(self) -> None: ...


def _taken_over(writer: asyncio.StreamWriter) -> Channel:
    """Under mitmdump, which has read nothing from it yet."""
    try:
        return Channel(writer.get_extra_info("socket").dup())
    finally:
        writer.transport.abort()


class Handler(mode_servers.ProxyConnectionHandler):
    """An addon's `client_connected` hook must set `quota` and `dial`, or refuse the client."""

    quota: Quota
    dial: Callable[[str, int], Awaitable[socket.socket]]

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)  # type: ignore[no-untyped-call]
        self.http_layer: HttpLayer | None = None
        self.server_may_speak_first: Callable[[], bool] = lambda: False
        """Whether to connect for a client that opens a tunnel and says nothing."""
        self.channel: Channel
        """The client's."""
        self.readers: dict[Connection, Reader] = {}
        self._opening: dict[Connection, asyncio.Task[None]] = {}
        self._events: deque[events.Event] = deque()
        self._timers: dict[object, asyncio.TimerHandle] = {}
        self._loop = asyncio.get_running_loop()
        self._changed = asyncio.Event()
        self._busy = False
        self._uncounted = 0
        self._moved, self._bulk_until = 0, 0.0
        self.max_conns.default_factory = lambda: asyncio.Semaphore(limits.ORIGIN_CONNECTIONS)

    @override
    async def handle_client(self) -> None:
        writer: Any = self.transports.pop(self.client).writer
        try:
            self.channel = writer if isinstance(writer, Channel) else _taken_over(writer)
        except OSError:
            return  # It was reset as soon as it was made.
        vars(self.client)[_HANDLER] = self
        try:
            self.log("client connect")
            await self.handle_hook(server_hooks.ClientConnectedHook(self.client))
            if not (self.client.error or self.channel.is_closed):
                self._add(self.client, self.channel)
                self._end_if_idle()
                self.dispatch(events.Start())
            await self._until(lambda: self.client not in self.readers)
            self.log("client disconnect")
            self.client.timestamp_end = time.time()
            await self.handle_hook(server_hooks.ClientDisconnectedHook(self.client))
            for origin in (*self._opening, *self.readers):
                self.close_connection(origin)
            self.http_layer = None
            # The socket stays open, and counts, until the client has taken the rest.
            await self._until(lambda: not self.channel.unsent)
        finally:
            while self._timers:
                self._timers.popitem()[1].cancel()
            self.channel.on_change = lambda: None
            self.channel.abort()
            del vars(self.client)[_HANDLER]
            if "quota" in vars(self):
                self.quota.release()

    async def _until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            self._changed.clear()
            await self._changed.wait()

    def _end_if_idle(self) -> None:
        watchdog = self.timeout_watchdog
        # It is blocked while an addon of mitmdump's holds a flow.
        left = watchdog.timeout - (0 if watchdog.blocker else time.time() - watchdog.last_activity)
        if left > 0:
            self._timers[watchdog] = self._loop.call_later(left, self._end_if_idle)
        else:
            self.close_connection(self.client)

    def _add(self, connection: Connection, channel: Channel) -> None:
        reader = self.readers[connection] = Reader(self, connection, channel)
        channel.on_change = self._on_channel_change
        reader.resume()

    def _on_channel_change(self) -> None:
        # Not at once, since another client's layers may be at work, and have taken this one's room.
        if not self._busy:
            self._loop.call_soon(self._work)
        self._changed.set()

    @override
    async def open_connection(self, command: commands.OpenConnection) -> None:
        origin = command.connection
        about = server_hooks.ServerConnectionHookData(origin, self.client)
        try:
            await self.handle_hook(server_hooks.ServerConnectHook(about))
            if not origin.error:
                await self._connect(origin)
        except OSError as error:
            origin.error = failure(error)
        except asyncio.CancelledError:
            origin.error = "connection cancelled"
        self._opening.pop(origin, None)
        if origin.error:
            self.log(f"error establishing server connection: {origin.error}")
            self._announce(server_hooks.ServerConnectErrorHook(about))
        else:
            self._announce(server_hooks.ServerConnectedHook(about))
        self.dispatch(events.OpenConnectionCompleted(command, origin.error))

    async def _connect(self, origin: Server) -> None:
        assert origin.address
        with ExitStack() as on_failure:
            on_failure.callback(self.quota.count_sockets, -1)
            self.quota.count_sockets(1)
            await self.max_conns[origin.address].acquire()
            on_failure.callback(self.max_conns[origin.address].release)
            origin.timestamp_start = time.time()
            channel = Channel(on_failure.enter_context(await self.dial(*origin.address)))
            on_failure.pop_all()
        origin.timestamp_tcp_setup, origin.state = time.time(), ConnectionState.OPEN
        origin.peername, origin.sockname = channel.names["peername"], channel.names["sockname"]
        self._add(origin, channel)

    @override
    async def server_event(self, event: events.Event) -> None:
        # A timer can set off the reading of a page too.
        if isinstance(event, events.Wakeup):
            await self.queue.turn()
        self.dispatch(event)

    def _wake(self, command: commands.RequestWakeup) -> None:
        del self._timers[command]
        if self.client in self.readers:
            asyncio_utils.create_task(self.server_event(events.Wakeup(command)), name="wakeup", keep_ref=True)

    def dispatch(self, event: events.Event) -> None:
        """Passes an event to the layers. One that comes of their own commands waits until they are done."""
        self._events.append(event)
        self._work()

    def _work(self) -> None:
        if self._busy:
            return
        self._busy, started = True, time.perf_counter()
        try:
            while self._events or self._settle():
                if self._events:
                    self._pass_to_layers(self._events.popleft())
        finally:
            self._busy = False
        self.queue.charge(time.perf_counter() - started)
        self.count_buffers()

    def _pass_to_layers(self, event: events.Event) -> None:
        self.timeout_watchdog.register_activity()
        try:
            for command in self.layer.handle_event(event):
                self._obey(command)
        except Exception:
            self.log("mitmproxy has crashed!", logging.ERROR, exc_info=True)

    def _obey(self, command: commands.Command) -> None:
        if isinstance(command, commands.SendData):
            if reader := self.readers.get(command.connection):
                reader.channel.write(command.data)
        elif isinstance(command, commands.StartHook):
            self.start_hook(command)
        elif isinstance(command, commands.Log):
            self.log(command.message, command.level)
        elif isinstance(command, commands.OpenConnection):
            assert command.connection not in self.readers
            if not (opening := asyncio.create_task(self.open_connection(command))).done():
                self._opening[command.connection] = opening
        elif isinstance(command, commands.RequestWakeup):
            if self.client in self.readers:
                self._timers[command] = self._loop.call_later(command.delay, self._wake, command)
        else:
            assert isinstance(command, commands.CloseConnection)
            self.close_connection(command.connection, getattr(command, "half_close", False))

    def start_hook(self, hook: commands.StartHook) -> None:
        asyncio_utils.create_task(self.hook_task(hook), name=hook.name, keep_ref=True)

    def _announce(self, hook: commands.StartHook) -> None:
        """No layer waits for this hook."""
        hook.blocking = False
        self.start_hook(hook)

    def _settle(self) -> bool:
        """Sends what the layers have written. True if it has found a connection that is over."""
        for reader in self.readers.values():
            reader.channel.flush()
        for connection, reader in self.readers.items():
            # What an origin sent before it broke off is still read.
            broken = reader.channel.is_broken and (
                reader.ended or reader.channel.is_closed or connection is self.client
            )
            if broken or connection.state is ConnectionState.CLOSED:
                self._remove(reader)
                return True
            if reader.blocked:
                reader.resume()
        return False

    def _remove(self, reader: Reader) -> None:
        """The layers hear of its end first, and may still write to it then."""
        connection = reader.connection
        connection.state = ConnectionState.CLOSED
        if not reader.ended:
            reader.end()
            self._events.append(events.ConnectionClosed(connection))
            return
        del self.readers[connection]
        if reader.peer:
            reader.peer.peer = None
        reader.channel.close()
        self._changed.set()
        if isinstance(connection, Server) and connection.address:
            self.quota.count_sockets(-1)
            self.max_conns[connection.address].release()
            connection.timestamp_end = time.time()
            about = server_hooks.ServerConnectionHookData(connection, self.client)
            self._announce(server_hooks.ServerDisconnectedHook(about))

    @override
    def close_connection(self, connection: Connection, half_close: bool = False) -> None:
        if opening := self._opening.get(connection):
            opening.cancel()
        elif reader := self.readers.get(connection):
            if not half_close:
                connection.state = ConnectionState.CLOSED
            elif connection.state & ConnectionState.CAN_WRITE:
                connection.state &= ~ConnectionState.CAN_WRITE
                reader.channel.write_eof()
            self._work()

    def took_in(self, size: int) -> None:
        """Of bytes that were read, or came of decompressing."""
        self._uncounted += size
        self._moved += size
        if self._moved >= limits.BULK_BYTES:
            self._moved, self._bulk_until = 0, time.monotonic() + limits.BULK_SECONDS

    def count_buffers(self) -> None:
        if self._uncounted >= COUNT_BYTES:
            self._uncounted = 0
            self.quota.measure()

    def has_full_channel(self) -> bool:
        return any(reader.channel.is_full for reader in self.readers.values())

    @property
    def queue(self) -> Queue:
        return self.quota.queue(time.monotonic() < self._bulk_until)

    @property
    def last_active(self) -> float:
        return self.timeout_watchdog.last_activity

    @property
    def is_crowded(self) -> bool:
        return self.quota.is_crowded()

    def buffered(self) -> int:
        unsent = sum(len(channel.unsent) for channel in self._channels())
        queued = sum(len(reader.queued) for reader in self.readers.values())
        return unsent + queued + (buffered_in(self.http_layer) if self.http_layer else 0)

    def _channels(self) -> set[Channel]:
        return {self.channel, *(reader.channel for reader in self.readers.values())}

    def abort(self) -> None:
        """Drops the client's connection and those to origins, with all that waits for them."""
        for channel in self._channels():
            channel.abort()

    def pause(self, connection: Connection, paused: bool) -> None:
        if reader := self.readers.get(connection):
            reader.paused = paused
            reader.resume()

    def end_handshake(self, origin: Connection) -> None:
        """Gives up on an origin, unless it has finished its TLS handshake."""
        if not origin.tls_established:
            self.close_connection(origin)

    def hang_up(self) -> None:
        """Ends the client's connection, without sending what is still waiting for it."""
        self.client.state = ConnectionState.CLOSED
        self.channel.abort()


def handler_of(client: Client) -> Handler | None:
    """None once the client has gone."""
    return vars(client).get(_HANDLER)


def install() -> None:
    vars(mode_servers)["ProxyConnectionHandler"] = Handler
