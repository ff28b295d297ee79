"""Tells a handler when its connection has become a plain relay, whose bytes need pass through no layer."""

from typing import override

from mitmproxy.proxy import events, layer
from mitmproxy.proxy.layers import tcp

from weir_proxy.mitm_patches.handler import handler_of
from weir_proxy.mitm_patches.splice import pipe


class Relay(tcp.TCPLayer):
    @override
    def _handle_event(self, event: events.Event) -> layer.CommandGenerator[None]:
        """Of the first event only: mitmproxy then puts its next state in this method's place."""
        yield from self.start(event)
        client, server = self.context.client, self.context.server
        plain = not (self.flow or server.via or client.tls_established)
        if plain and server.connected and (handler := handler_of(client)):
            one, other = handler.readers.get(client), handler.readers.get(server)
            if one and other:
                one.peer, other.peer = other, one


def install() -> None:
    # Now, since there may be no descriptors for it later.
    pipe()
    vars(tcp)["TCPLayer"] = Relay
