"""Answers an ordinary CONNECT without the layers of HTTP. It is here for speed."""

from typing import override

from mitmproxy import flow, http
from mitmproxy.net.http import http1, validate
from mitmproxy.proxy import commands, events, layer
from mitmproxy.proxy.context import Context
from mitmproxy.proxy.layers import http as hooks

from weir_proxy.mitm_patches.handler import handler_of
from weir_proxy.mitm_patches.origin_pool import Gone


def ordinary_connect(data: bytes) -> http.Request | None:
    """None unless it is one whole and valid request, and nothing more.

    >>> ordinary_connect(b"CONNECT a.test:443 HTTP/1.1\\r\\nHost: a.test\\r\\n\\r\\n").port
    443
    >>> ordinary_connect(b"CONNECT a.test:443 HTTP/1.1\\r\\n\\r\\n\\x16\\x03")
    """
    head, _, rest = data.partition(b"\r\n\r\n")
    lines = head.split(b"\r\n")
    whole = len(head) < len(data) and not rest and head.count(b"\n") == len(lines) - 1
    if not (whole and head.startswith(b"CONNECT ")):
        return None
    try:
        request = http1.read_request_head(lines)
        validate.validate_headers(request)
        return request if request.port and http1.expected_http_body_size(request) == 0 else None
    except ValueError:
        return None


class Connect(layer.Layer):
    """It calls the hooks that mitmproxy would. After a refusal, addons choose the next layer afresh."""

    def __init__(self, context: Context, request: http.Request) -> None:
        super().__init__(context)
        self._request = request

    @override
    def _handle_event(self, event: events.Event) -> layer.CommandGenerator[None]:
        if not isinstance(event, events.DataReceived):
            return
        context, request = self.context, self._request
        asked = http.HTTPFlow(context.client, context.server, live=True)
        asked.request = request
        yield hooks.HttpConnectHook(asked)
        left = any(isinstance(each, events.ConnectionClosed) for each in self._paused_event_queue)
        if left or (asked.error and asked.error.msg == flow.Error.KILLED_MESSAGE):
            yield from self._close()
            return
        response = asked.response = asked.response or http.Response(
            request.data.http_version, 200, b"Connection established", http.Headers(), b"", None, 0.0, 0.0
        )
        if opened := 200 <= response.status_code < 300:
            context.server.address = request.host, request.port
            yield hooks.HttpConnectedHook(asked)
        else:
            yield hooks.HttpConnectErrorHook(asked)
            asked.live = False
        yield commands.SendData(context.client, http1.assemble_response(response))
        messages = (request, response)
        if not opened and any(http1.connection_close(each.http_version, each.headers) for each in messages):
            yield from self._close()
            return
        context.layers.remove(self)
        child = layer.NextLayer(context)
        self._handle_event = child.handle_event  # type: ignore[method-assign]
        if handler := handler_of(context.client):
            handler.layer = child
        yield from child.handle_event(events.Start())

    def _close(self) -> layer.CommandGenerator[None]:
        self._handle_event = Gone(self.context.fork()).handle_event  # type: ignore[method-assign]
        yield commands.CloseConnection(self.context.client)
