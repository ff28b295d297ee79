"""What mitmproxy's HTTP/2 lacks: back-pressure, a browser's leniency, and an orderly end to a connection."""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import h2.config
import h2.events
import h2.stream
from h2.connection import ConnectionInputs
from h2.errors import ErrorCodes
from mitmproxy.connection import ConnectionState
from mitmproxy.proxy import commands, events, layer
from mitmproxy.proxy.layers import http
from mitmproxy.proxy.layers.http import _http2
from mitmproxy.proxy.layers.http._base import HttpEvent
from mitmproxy.proxy.layers.http._http_h2 import BufferedH2Connection

from weir_proxy.mitm_patches.failures import HungUp, StreamRefused, failure
from weir_proxy.mitm_patches.frames import data_frames
from weir_proxy.mitm_patches.header_compression import Decoder, Encoder
from weir_proxy.mitm_patches.heads import http2_fields, http2_head
from weir_proxy.mitm_patches.origin_tls import report_refusal
from weir_stream import limits


@dataclass
class Backlog(HttpEvent):
    """Asks whether much of a stream still waits to be sent. One that is not even open yet lags too."""

    lagging: bool = True


@dataclass
class Pause(HttpEvent):
    """A stream's window stays shut while its receiver lags."""

    paused: bool


class Refuse(HttpEvent):
    """Tells the client that it may safely send its request again."""


# `format` takes any arguments, and runs no Python.
_NO_LOG = SimpleNamespace(debug="".format, trace="".format)
_PACING = (Backlog, Pause, Refuse)


@dataclass
class _Leaving(h2.events.Event):
    last_stream_id: int


class _Connection(BufferedH2Connection):
    def __init__(self, config: h2.config.H2Configuration) -> None:
        # h2 reads its settings and calls its log some ten times for each frame, so both are plain and quick.
        plain: Any = SimpleNamespace(**{name.lstrip("_"): value for name, value in vars(config).items()})
        if type(config.logger) is h2.config.DummyLogger:
            plain.logger = _NO_LOG
        # h2 is stricter than a browser, and ends every stream for the fault of one. `Client` checks.
        plain.validate_inbound_headers &= not config.client_side
        super().__init__(plain)
        vars(self).update(encoder=Encoder(), decoder=Decoder(limits.HEADER_BYTES))
        self.local_settings.max_header_list_size = limits.HEADER_BYTES
        self.local_settings.initial_window_size = limits.WINDOW_BYTES
        self.local_settings.acknowledge()
        self.withheld: dict[int, int] = {}

    def _begin_new_stream(self, *arguments: Any, **named: Any) -> h2.stream.H2Stream:
        stream = super()._begin_new_stream(*arguments, **named)
        if self.config.client_side:
            # Chromium takes a body whatever length its head gave.
            vars(stream)["_initialize_content_length"] = lambda _: None
        return stream

    def send_data(self, stream_id: int, data: Any, end_stream: bool = False, pad_length: None = None) -> None:
        """h2 would check its windows and states anew for each frame."""
        size = len(data)
        if end_stream or stream_id in self.stream_buffers or size > self.local_flow_control_window(stream_id):
            super().send_data(stream_id, data, end_stream)
            return
        stream = self.streams[stream_id]
        self.state_machine.process_input(ConnectionInputs.SEND_DATA)
        stream.state_machine.process_input(h2.stream.StreamInputs.SEND_DATA)
        self.outbound_flow_control_window -= size
        stream.outbound_flow_control_window -= size
        self._data_to_send += data_frames(stream_id, data, self.max_outbound_frame_size)

    def acknowledge_received_data(self, acknowledged_size: int, stream_id: int) -> None:
        if stream_id not in self.withheld:
            super().acknowledge_received_data(acknowledged_size, stream_id)
        elif acknowledged_size:
            self.withheld[stream_id] += acknowledged_size
            # The other streams of this connection go on.
            self.increment_flow_control_window(acknowledged_size)

    def _receive_goaway_frame(self, frame: Any) -> Any:
        if frame.error_code or not self.config.client_side:
            return super()._receive_goaway_frame(frame)
        # h2 would take no further frame, though the origin goes on with the requests that it has accepted.
        return [], [_Leaving(frame.last_stream_id)]


class _Paced(_http2.Http2Connection):
    h2_conn: _Connection

    def _handle_event(self, event: events.Event) -> layer.CommandGenerator[None]:
        return self._pace(event) if isinstance(event, _PACING) else super()._handle_event(event)

    def _pace(self, event: Backlog | Pause | Refuse) -> layer.CommandGenerator[None]:
        if isinstance(event, Backlog):
            buffers = self.h2_conn.stream_buffers
            waiting = sum(len(chunk.data) for chunk in buffers.get(event.stream_id, ()))
            event.lagging = waiting * len(buffers) > limits.WINDOW_BYTES
        elif isinstance(event, Refuse):
            if not self.is_closed(event.stream_id):
                self.h2_conn.reset_stream(event.stream_id, ErrorCodes.REFUSED_STREAM)
                yield commands.SendData(self.conn, self.h2_conn.data_to_send())
        elif event.paused:
            self.h2_conn.withheld.setdefault(event.stream_id, 0)
        elif (owed := self.h2_conn.withheld.pop(event.stream_id, 0)) and not self.is_closed(event.stream_id):
            self.h2_conn.increment_flow_control_window(owed, event.stream_id)
            yield commands.SendData(self.conn, self.h2_conn.data_to_send())


class Server(_http2.Http2Server, _Paced):
    pass


class Client(_http2.Http2Client, _Paced):
    def handle_h2_event(self, event: h2.events.Event) -> layer.CommandGenerator[bool]:
        if type(event) is _Leaving:
            return self._wind_down(event)
        if isinstance(event, h2.events.ResponseReceived | h2.events.TrailersReceived):
            return self._read_fields(event)
        if type(event) is h2.events.StreamReset and event.error_code == ErrorCodes.REFUSED_STREAM:
            return self._refused(event.stream_id)
        return super().handle_h2_event(event)

    def _handle_event2(self, event: events.Event) -> layer.CommandGenerator[None]:
        if isinstance(event, events.ConnectionClosed):
            return self.close_connection(failure(HungUp()))
        return super()._handle_event2(event)

    def _refused(self, stream_id: int) -> layer.CommandGenerator[bool]:
        if self.streams.pop(stream_id, None):
            yield _refusal(stream_id)
        return False

    def _read_fields(self, event: Any) -> layer.CommandGenerator[bool]:
        is_head = isinstance(event, h2.events.ResponseReceived)
        try:
            event.headers = (http2_head if is_head else http2_fields)(event.headers)
        except ValueError as error:
            return (yield from self._reject(event.stream_id, f"HTTP/2 protocol error: {error}"))
        if is_head:
            yield from report_refusal(self.context, int(event.headers[0][1]))
        return (yield from super().handle_h2_event(event))

    def _reject(self, stream_id: int, error: str) -> layer.CommandGenerator[bool]:
        if not self.is_closed(stream_id):
            self.h2_conn.reset_stream(stream_id, ErrorCodes.PROTOCOL_ERROR)
        if self.streams.pop(stream_id, None):
            yield http.ReceiveHttp(
                http.ResponseProtocolError(stream_id, error, http.ErrorCode.GENERIC_SERVER_ERROR)
            )
        return False

    def _wind_down(self, event: _Leaving) -> layer.CommandGenerator[bool]:
        # mitmproxy gives no new request to a connection that is half closed.
        self.conn.state &= ~ConnectionState.CAN_WRITE
        yield from self._refuse_queued()
        for stream_id in [each for each in self.streams if each > event.last_stream_id]:
            del self.streams[stream_id]
            yield _refusal(stream_id)
        return False

    def close_connection(self, msg: str) -> layer.CommandGenerator[None]:
        yield from super().close_connection(self.conn.error or msg)
        yield from self._refuse_queued()

    def _refuse_queued(self) -> layer.CommandGenerator[None]:
        queued = list(self.stream_queue)
        self.stream_queue.clear()
        for stream_id in queued:
            # It has no id on this connection yet, and no stream has 0.
            self.their_stream_id[0] = stream_id
            yield _refusal(0)


def _refusal(stream_id: int) -> http.ReceiveHttp:
    error = http.ResponseProtocolError(
        stream_id, failure(StreamRefused()), http.ErrorCode.GENERIC_SERVER_ERROR
    )
    return http.ReceiveHttp(error)


def install() -> None:
    vars(_http2)["BufferedH2Connection"] = _Connection
    vars(http).update(Http2Server=Server, Http2Client=Client)
