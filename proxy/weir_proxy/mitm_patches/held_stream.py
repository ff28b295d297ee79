"""Holds a request's or a response's body for as long as an `Exchange` says, and streams the rest.

mitmproxy's hooks get a body either whole, however large, or only after its head has been sent.
"""

import enum
import logging
from typing import Protocol

from mitmproxy.http import Headers, HTTPFlow, Response
from mitmproxy.proxy import commands, events, layer
from mitmproxy.proxy.context import Context
from mitmproxy.proxy.layers import http

from weir_proxy.mitm_patches.decision_check import clear
from weir_proxy.mitm_patches.failures import HungUp, StreamRefused, cause_of
from weir_proxy.mitm_patches.http2 import Refuse
from weir_proxy.mitm_patches.origin_pool import OriginPool
from weir_proxy.mitm_patches.paced_stream import FROM_ORIGIN, Commands, PacedStream

log = logging.getLogger(__name__)

_EXCHANGE = "weir_exchange"
_SAFE_METHODS = (b"GET", b"HEAD", b"OPTIONS")
_REPEATS = 3


class Step(enum.Enum):
    PASS = enum.auto()
    """Stream the body unread."""
    CUT = enum.auto()
    ASK_FOR_WHOLE = enum.auto()
    """Repeat the request without its Range."""


class Release(Protocol):
    @property
    def data(self) -> bytes: ...
    @property
    def fields(self) -> tuple[tuple[bytes, bytes], ...] | None:
        """The headers, in the first release only."""

    @property
    def reframed(self) -> bool:
        """The headers say nothing of the body's length."""


class HeldBody(Protocol):
    """It is released when `due`, after `patience` seconds, and at its end. Once `over`, the rest streams."""

    size: int
    over: bool

    def feed(self, chunk: bytes) -> None: ...
    @property
    def due(self) -> bool: ...
    @property
    def patience(self) -> float: ...
    @property
    def is_long(self) -> bool:
        """It is released early if the client holds much memory."""

    @property
    def needs_whole(self) -> bool:
        """As `Step.ASK_FOR_WHOLE`."""


class Exchange(Protocol):
    """What an addon wants of one flow. Each `Response` that it returns goes to the client instead."""

    hold: int
    """If not 0, nothing is sent to the origin before `request_body` has been called."""

    def request_body(self, body: bytes | None) -> Response | None:
        """`body` is None if it is longer than `hold`."""

    def response_head(
        self, response: Response, has_body: bool, may_repeat: bool
    ) -> Step | Response | HeldBody:
        """It may change the headers. `may_repeat`: whether it may answer `Step.ASK_FOR_WHOLE`."""

    def release(self, final: bool) -> Release | Response | None:
        """Of the `HeldBody`. None cuts the response."""

    def failure(self, error: BaseException | None) -> Response:
        """The origin gave no answer."""


def attach(flow: HTTPFlow, exchange: Exchange) -> None:
    """For each request that goes to an origin. Not in `flow.metadata`, which mitmproxy saves to files."""
    vars(flow)[_EXCHANGE] = exchange


def detach(flow: HTTPFlow) -> None:
    """Frees its page, whatever still refers to the flow."""
    vars(flow).pop(_EXCHANGE, None)


class HeldStream(PacedStream):
    def __init__(self, context: Context, stream_id: int) -> None:
        super().__init__(context, stream_id)
        self._body: HeldBody | None = None
        self._timer: commands.RequestWakeup | None = None
        self._origin_matters = True
        self._awaited = -1
        self._repeats = 0

    @property
    def _exchange(self) -> Exchange:
        return vars(self.flow)[_EXCHANGE]  # type: ignore[no-any-return]

    @property
    def _origins(self) -> OriginPool:
        parent = self.context.layers[self.context.layers.index(self) - 1]
        assert isinstance(parent, OriginPool)
        return parent

    @property
    def buffered(self) -> int:
        return super().buffered + (self._body.size if self._body else 0)

    def _handle_event(self, event: events.Event) -> Commands:
        if isinstance(event, FROM_ORIGIN):
            if not self._origin_matters or event.stream_id != self.upstream_id:
                return self.state_errored(event)
            event.stream_id = self.stream_id
        elif isinstance(event, events.Wakeup) and type(event.command) is commands.RequestWakeup:
            return self._release(final=False) if event.command is self._timer else self.state_errored(event)
        return super()._handle_event(event)

    def start_request_stream(self) -> Commands:
        if not self.flow.response and self._exchange.hold:
            self._check_request(None)
        if not self.flow.response:
            yield from super().start_request_stream()
        if self.flow.response:
            self.client_state = self.state_consume_request_body

    def state_consume_request_body(self, event: events.Event) -> Commands:
        if not self.flow.response and (hold := self._exchange.hold):
            if isinstance(event, http.RequestEndOfMessage):
                self._check_request(bytes(self.request_body_buf))
            elif isinstance(event, http.RequestData) and len(self.request_body_buf) + len(event.data) > hold:
                return self._stream_after_all(event)
        return super().state_consume_request_body(event)

    def _check_request(self, body: bytes | None) -> None:
        exchange = self._exchange
        exchange.hold = 0
        try:
            self.flow.response = exchange.request_body(body)
        except Exception:
            log.exception("A request could not be decided on, and was not sent")
            self.flow.response = Response.make(500, "The request could not be checked.\n")

    def _stream_after_all(self, event: http.RequestData) -> Commands:
        event.data = bytes(self.request_body_buf) + event.data
        self.request_body_buf.clear()
        self.flow.request.stream = True
        yield from self.start_request_stream()
        yield from self._handle_event(event)

    def state_wait_for_response_headers(self, event: http.ResponseHeaders) -> Commands:
        response = event.response
        has_body = not event.end_stream and self.flow.request.data.method != b"HEAD"
        may_repeat = response.data.status_code == 206 and self._may_ask_for_whole()
        try:
            step = self._exchange.response_head(response, has_body, may_repeat)
        except Exception:
            log.exception("A response could not be decided on, and was cut")
            step = Step.CUT
        response.stream = True
        if step is Step.PASS:
            clear(response)
        elif isinstance(step, Step):
            return self._cut() if step is Step.CUT else self._ask_for_whole()
        elif isinstance(step, Response):
            return self._show(step, origin_done=False)
        else:
            self._body = step
            length = response.headers.get("content-length", "")
            self._awaited = int(length) if length.isdecimal() and len(length) < 19 else -1
        return super().state_wait_for_response_headers(event)  # type: ignore[no-any-return]

    def check_invalid(self, request: bool) -> layer.CommandGenerator[bool]:
        # A response's head has been checked as it was read. mitmproxy's error page would quote it.
        return request and (yield from super().check_invalid(request))

    def start_response_stream(self) -> Commands:
        if self._body:
            self.server_state = self.state_hold_response
        else:
            yield from super().start_response_stream()

    def state_hold_response(self, event: events.Event) -> Commands:
        assert self._body and self.flow.response
        if isinstance(event, http.ResponseData):
            before = self._body.size
            self._body.feed(event.data)
            if self._handler:
                self._handler.took_in(self._body.size - before - len(event.data))
            self._awaited -= len(event.data)
            if self._body.needs_whole and self._may_ask_for_whole():
                yield from self._ask_for_whole()
            elif self._body.due or (self._body.is_long and self._is_crowded()):
                yield from self._release(final=False)
            elif self._awaited and not self._timer:
                self._timer = commands.RequestWakeup(self._body.patience)
                yield self._timer
        elif isinstance(event, http.ResponseTrailers):
            self.flow.response.trailers = event.trailers
        else:
            yield from self._release(final=True)
            if self._origin_matters:
                yield from self.send_response(already_streamed=True)

    def _is_crowded(self) -> bool:
        return self._handler is not None and self._handler.is_crowded

    def _release(self, final: bool) -> Commands:
        body, self._timer = self._body, None
        assert body
        try:
            outcome = self._exchange.release(final)
        except Exception:
            log.exception("A response could not be decided on, and was cut")
            outcome = None
        if outcome is None or isinstance(outcome, Response):
            yield from self._show(outcome, final) if outcome else self._cut()
            return
        if outcome.fields is not None:
            head = http.ResponseHeaders(self.stream_id, self._head(outcome, final), end_stream=False)
            yield http.SendHttp(head, self.context.client)
        if outcome.data:
            # It may be many times what the origin sent.
            self.unchecked += len(outcome.data) * (not final)
            yield http.SendHttp(http.ResponseData(self.stream_id, outcome.data), self.context.client)
        if final or body.over:
            self._body = None
            self.server_state = self.state_stream_response_body

    def _head(self, release: Release, final: bool) -> Response:
        """A new object, since the origin's connection still reads its own framing from the old one."""
        assert self.flow.response and release.fields is not None
        fields, old = release.fields, self.flow.response.data
        version = old.http_version
        if release.reframed and final:
            fields += ((b"content-length", b"%d" % len(release.data)),)
        elif release.reframed and self.flow.request.is_http11 and version != b"HTTP/1.0":
            fields += ((b"transfer-encoding", b"chunked"),)
        self.flow.response = Response(
            version,
            old.status_code,
            old.reason,
            Headers(fields),
            None,
            old.trailers,
            old.timestamp_start,
            None,
        )
        return clear(self.flow.response)

    def _show(self, answer: Response, origin_done: bool) -> Commands:
        yield from self._leave_origin(origin_done)
        self.flow.response = answer
        if self.client_state == self.state_done:
            yield from self.send_response()
        else:
            # It is sent once the rest of the upload has come, and been dropped.
            self.client_state = self.state_consume_request_body

    def send_response(self, already_streamed: bool = False) -> Commands:
        if self.flow.response and self.flow.request.data.method == b"HEAD":
            self.flow.response.data.content = b""
        return super().send_response(already_streamed)  # type: ignore[no-any-return]

    def _cut(self) -> Commands:
        yield from self._leave_origin(origin_done=False)
        self.client_state = self.server_state = self.state_errored
        self.flow.live = False
        error = http.ResponseProtocolError(self.stream_id, "blocked", http.ErrorCode.KILL)
        yield http.SendHttp(error, self.context.client)
        yield http.DropStream(self.stream_id)

    def _leave_origin(self, origin_done: bool) -> Commands:
        self._body, self._timer, self._origin_matters = None, None, False
        if not origin_done:
            yield from self._cancel()
        yield from self._drop_alias()

    def _cancel(self) -> Commands:
        if self.context.server.state:
            error = http.RequestProtocolError(self.upstream_id, "cancelled", http.ErrorCode.CANCEL)
            yield http.SendHttp(error, self.context.server)

    def _may_ask_again(self) -> bool:
        request = self.flow.request
        return (
            request.data.method in _SAFE_METHODS and request.raw_content == b"" and self._repeats < _REPEATS
        )

    def _may_ask_for_whole(self) -> bool:
        return "range" in self.flow.request.headers and self._may_ask_again()

    def _ask_for_whole(self) -> Commands:
        yield from self._cancel()
        self._body = self._timer = self.flow.response = None
        self.server_state = self.state_wait_for_response_headers
        for name in ("range", "if-range"):
            self.flow.request.headers.pop(name, None)
        yield from self._ask_again()

    def _ask_again(self) -> Commands:
        """Sends the request again, under another id so that late parts of the first answer are ignored."""
        yield from self._drop_alias()
        self._repeats += 1
        self.upstream_id = -(self.stream_id * _REPEATS + self._repeats)
        self._origins.streams[self.upstream_id] = self
        request = self.flow.request
        if (yield from self.make_server_connection()):
            yield http.SendHttp(http.RequestHeaders(self.upstream_id, request, True), self.context.server)
            yield http.SendHttp(http.RequestEndOfMessage(self.upstream_id), self.context.server)

    def _drop_alias(self) -> Commands:
        if self.upstream_id != self.stream_id:
            yield http.DropStream(self.upstream_id)

    def flow_done(self) -> Commands:
        yield from self._drop_alias()
        yield from super().flow_done()

    def handle_protocol_error(
        self, event: http.RequestProtocolError | http.ResponseProtocolError
    ) -> Commands:
        if isinstance(event, http.RequestProtocolError):
            if self.upstream_id != self.stream_id:
                yield from self._cancel()
            if self.upstream_id != self.stream_id or not self._origin_matters:
                # mitmproxy would pass the error on under the client's id.
                self.server_state = self.state_errored
        elif self._body:
            # A browser shows what came before the origin broke off.
            yield from self._release(final=False)
            if not self._origin_matters:
                return
        elif self.flow.response is None and event.code.http_status_code():
            yield from self._unanswered(cause_of(event.message))
            return
        elif self.server_state == self.state_done and self.context.client.alpn == b"h2":
            self.client_state, self._origin_matters = self.state_drop_upload, False
            return
        self._body = self._timer = None
        yield from self._drop_alias()
        yield from super().handle_protocol_error(event)

    def _unanswered(self, error: BaseException | None) -> Commands:
        # An origin may drop an idle connection just as it is used. A browser would try again.
        hung_up, refused = isinstance(error, HungUp) and not self._repeats, isinstance(error, StreamRefused)
        if (hung_up or refused) and self._may_ask_again():
            yield from self._ask_again()
        elif not self._repeats and (refused or (hung_up and self.stream_id > 1)):
            # The upload is gone, so the client must try again. It gets what it would get without Weir.
            if refused and self.context.client.alpn == b"h2":
                yield http.SendHttp(Refuse(self.stream_id), self.context.client)
            yield from self._cut()
        else:
            self._origins.forget_failures()
            yield from self._show(self._exchange.failure(error), origin_done=True)


def install() -> None:
    vars(http)["HttpStream"] = HeldStream
