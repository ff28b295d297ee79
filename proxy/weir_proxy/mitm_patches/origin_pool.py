"""One client connection's connections to origins. mitmproxy would keep each, and its failure, for good."""

from typing import override

from mitmproxy.connection import Connection
from mitmproxy.proxy import commands, events, layer
from mitmproxy.proxy.context import Context
from mitmproxy.proxy.layers import http

from weir_stream import limits


class Gone(layer.Layer):
    """Ignores every event."""

    @override
    def _handle_event(self, event: events.Event) -> layer.CommandGenerator[None]:
        yield from ()


class _Connections(dict[Connection, layer.Layer]):
    """What is still said to one that is forgotten, or heard of it, goes nowhere."""

    def __init__(self, context: Context) -> None:
        self._context = context

    def __missing__(self, connection: Connection) -> layer.Layer:
        return Gone(self._context.fork())


class OriginPool(http.HttpLayer):
    def __init__(self, context: Context, mode: http.HTTPMode, direct: str = "") -> None:
        """The host `direct` is never reached through an upstream proxy."""
        super().__init__(context, mode)
        self._direct = direct
        self.connections = _Connections(context)

    def forget_failures(self) -> None:
        """So that a reload tries the origin again."""
        for connection in (self.context.server, *self.connections):
            if not connection.state:
                connection.error = None

    def get_connection(
        self, event: http.GetHttpConnection, *, reuse: bool = True
    ) -> layer.CommandGenerator[None]:
        if event.address[0] == self._direct:
            event.via = None
        return super().get_connection(event, reuse=reuse)

    def register_connection(self, command: http.RegisterHttpConnection) -> layer.CommandGenerator[None]:
        if len(self.connections) > limits.IDLE_ORIGINS:
            yield from self._shed()
        yield from super().register_connection(command)

    def _shed(self) -> layer.CommandGenerator[None]:
        kept = {self.context.client, self.context.server, *self.waiting_for_establishment}
        kept.update(stream.context.server for stream in self.streams.values())
        idle = [connection for connection in self.connections if connection not in kept]
        for connection in idle[: -limits.IDLE_ORIGINS]:
            del self.connections[connection]
            if connection.state:
                yield commands.CloseConnection(connection)
