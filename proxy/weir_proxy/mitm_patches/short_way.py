"""Takes an ordinary request, and a body that is decided on, through a stream in few steps.

It is here for speed. It leaves out hooks that no addon of a worker listens to, so it does not apply under
`mitmdump -s`. Whatever is out of the ordinary goes the long way, at any step.
"""

import re
from typing import Any

from mitmproxy.http import HTTPFlow, Request
from mitmproxy.proxy import commands, events
from mitmproxy.proxy.layers import http

from weir_proxy.mitm_patches.held_stream import HeldStream, detach
from weir_proxy.mitm_patches.paced_stream import CHECK_BYTES, Commands

type Steps = tuple[commands.Command, ...]


_PLAIN_NAMES = re.compile(rb"[-a-z0-9]*")


def _is_plain(fields: tuple[tuple[bytes, bytes], ...]) -> bool:
    names = [name for name, _ in fields]
    return bool(_PLAIN_NAMES.fullmatch(b"".join(names))) and {b"content-length", b"expect"}.isdisjoint(names)


def _ignore(_: events.Event) -> Steps:
    return ()


class _Unhooked(http.HttpStream):
    """Comes after Weir's own streams, in the place of mitmproxy's."""

    def state_wait_for_request_headers(self, event: http.RequestHeaders) -> Commands:
        """A plain GET of HTTP/2 inside TLS gives mitmproxy's checks nothing to find."""
        request, server = event.request.data, self.context.server
        ordinary = event.end_stream and request.method == b"GET" and request.scheme == b"https"
        if not (
            ordinary
            and request.http_version == b"HTTP/2.0"
            and server.tls
            and server.address
            and _is_plain(request.headers.fields)
        ):
            return super().state_wait_for_request_headers(event)  # type: ignore[no-any-return]
        return self._decide(event.request)

    def _decide(self, request: Request) -> Commands:
        assert self.context.server.address
        self.flow = HTTPFlow(self.context.client, self.context.server, live=True)
        self.flow.request = request
        request.data.host, request.data.port = self.context.server.address[:2]
        yield http.HttpRequestHeadersHook(self.flow)
        if (self.flow.error or self._paused_event_queue) and (yield from self.check_killed(True)):
            return
        self.client_state = self.state_consume_request_body
        self.server_state = self.state_wait_for_response_headers

    def state_wait_for_response_headers(self, event: http.ResponseHeaders) -> Commands:
        if event.end_stream or self.flow.error or self._paused_event_queue:
            return super().state_wait_for_response_headers(event)  # type: ignore[no-any-return]
        self.flow.response = event.response
        return self.start_response_stream()


class ShortStream(HeldStream, _Unhooked):
    def handle_event(self, event: events.Event) -> Any:
        step = _STEPS.get(type(event))
        if step and not self._paused and (steps := step(self, event)) is not None:
            return steps
        return super().handle_event(event)

    def _begin(self, _: events.Start) -> Steps:
        self.client_state = self.state_wait_for_request_headers
        return ()

    def _send_request(self, event: http.RequestEndOfMessage) -> Steps | None:
        """One without a body, to an origin that has an HTTP/2 connection ready."""
        if self.client_state != self.state_consume_request_body or self.request_body_buf:
            return None
        flow, server, pool = self.flow, self.context.server, self._origins
        request = flow.request.data
        if flow.response or flow.error or request.trailers or self._exchange.hold:
            return None
        ready = server.alpn == b"h2" and server.connected and not (server.error or server.via)
        known = server in pool.connections and server not in pool.waiting_for_establishment
        if not (
            ready and known and request.scheme == b"https" and server.address == (request.host, request.port)
        ):
            return None
        request.content, self.client_state = b"", self.state_done
        return (http.SendHttp(http.RequestHeaders(self.stream_id, flow.request, True), server),)

    def _is_passing(self) -> bool:
        return (
            self.server_state == self.state_stream_response_body
            and self.client_state == self.state_done
            and self._deferred is None
            and self.upstream_id == self.stream_id
            and self._origin_matters
        )

    def _pass_data(self, event: http.ResponseData) -> Steps | None:
        if not self._is_passing() or self.unchecked + len(event.data) >= CHECK_BYTES:
            return None
        self.unchecked += len(event.data)
        return (http.SendHttp(event, self.context.client),)

    def _pass_end(self, event: http.ResponseEndOfMessage) -> Steps | None:
        if not self._is_passing() or not (response := self.flow.response) or response.data.trailers:
            return None
        if response.data.status_code == 101:
            return None
        self.flow.live = False
        self._let_go()
        return http.DropStream(self.stream_id), http.SendHttp(event, self.context.client)

    def flow_done(self) -> Commands:
        yield from super().flow_done()
        if not self.child_layer:
            self._let_go()

    def _let_go(self) -> None:
        """Ends its references to itself, so that it and its page are freed now, and not by the collector."""
        vars(self).update(client_state=_ignore, server_state=_ignore)
        self.context.layers.pop()
        detach(self.flow)


_STEPS: dict[type, Any] = {
    events.Start: ShortStream._begin,
    http.RequestEndOfMessage: ShortStream._send_request,
    http.ResponseData: ShortStream._pass_data,
    http.ResponseEndOfMessage: ShortStream._pass_end,
}


def install() -> None:
    vars(http)["HttpStream"] = ShortStream
