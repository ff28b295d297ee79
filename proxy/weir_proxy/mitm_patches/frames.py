"""Reads and writes the two common frames of HTTP/2 in few steps. It is here for speed.

Any frame that is out of the ordinary goes through hyperframe's own code, and h2 keeps every stream's state.
"""

import re
from struct import Struct
from typing import Any

import h2.connection
import h2.stream
import h2.utilities
from h2.frame_buffer import FrameBuffer
from hyperframe import frame as frames

type Field = tuple[bytes, bytes]

# RFC 9113, section 4.1. The first number is the length, followed by one byte for the type.
_HEADER = Struct(">IBI")
_DATA, _HEADERS = 0, 1
_END_STREAM, _END_HEADERS, _PRIORITY = 0x1, 0x4, 0x20
_PRIORITY_BYTES = 5

_PSEUDO = {b":method", b":scheme", b":authority", b":path"}
_NAMES = re.compile(rb"[-a-z0-9]*")
_CONTROL = re.compile(rb"[\0\r\n]")
# h2 has a rule of its own for each of these, and for an empty name.
_SPECIAL = h2.utilities.CONNECTION_HEADERS | {b"", b"host"}


def data_frames(stream_id: int, data: bytes, most: int) -> bytes:
    """None of them ends the stream, or holds more than `most` bytes."""
    pieces: list[bytes | memoryview] = []
    whole = memoryview(data)
    for start in range(0, len(data), most):
        piece = whole[start : start + most]
        pieces += _HEADER.pack(len(piece) << 8 | _DATA, 0, stream_id), piece
    return b"".join(pieces)


def _made[Kind: frames.Frame](kind: type[Kind], stream_id: int) -> Kind:
    frame: Any = object.__new__(kind)
    frame.stream_id, frame.flags, frame.data, frame.pad_length = stream_id, set(), b"", 0
    return frame  # type: ignore[no-any-return]


class _Buffer(FrameBuffer):
    def __next__(self) -> frames.Frame:
        data = self._data
        if len(data) < _HEADER.size:
            raise StopIteration
        first, flags, stream_id = _HEADER.unpack_from(data)
        kind, start, end = first & 0xFF, _HEADER.size, _HEADER.size + (first >> 8)
        if (
            self._headers_buffer
            or not (0 < stream_id < 2**31 and first >> 8 <= self.max_frame_size)
            or kind > _HEADERS
        ):
            return super().__next__()
        if len(data) < end:
            raise StopIteration
        has_priority = kind == _HEADERS and flags & _PRIORITY and end - start >= _PRIORITY_BYTES
        # mitmproxy ignores priorities. h2 refuses a stream that depends on itself.
        if has_priority and int.from_bytes(data[start : start + 4]) % 2**31 != stream_id:
            start, flags = start + _PRIORITY_BYTES, flags & ~_PRIORITY
        if flags & ~_END_STREAM != (_END_HEADERS if kind == _HEADERS else 0):
            return super().__next__()
        spans = [(start, end)]
        # A stream's DATA frames that follow each other are given to h2 as one.
        while kind == _DATA and not flags and len(data) >= end + _HEADER.size:
            first, next_flags, next_id = _HEADER.unpack_from(data, end)
            start, size = end + _HEADER.size, first >> 8
            alike = first & 0xFF == _DATA and next_id == stream_id and next_flags <= _END_STREAM
            if not alike or size > self.max_frame_size or len(data) < start + size:
                break
            end, flags = start + size, next_flags
            spans.append((start, end))
        frame: Any = _made(frames.HeadersFrame if kind == _HEADERS else frames.DataFrame, stream_id)
        if flags & _END_STREAM:
            frame.flags.add("END_STREAM")
        with memoryview(data) as view:
            frame.data = b"".join([view[start:end] for start, end in spans])
        del data[:end]
        return frame  # type: ignore[no-any-return]


def _is_ordinary_request(fields: list[Field]) -> bool:
    """Whether it is plain at a glance that h2 would find no fault with them."""
    names, values = zip(*fields, strict=True)
    return (
        set(names[:4]) == _PSEUDO
        and bool(_NAMES.fullmatch(b"".join(names[4:])))
        and _SPECIAL.isdisjoint(names)
        and names.count(b"te") == fields.count((b"te", b"trailers"))
        and all(values[:4])
        and b"CONNECT" not in values[:4]
        and not _CONTROL.search(b"".join(values))
        and values == tuple(map(bytes.strip, values))
    )


def _validated(fields: Any, flags: h2.utilities.HeaderValidationFlags) -> Any:
    """h2 looks at each byte in Python."""
    is_request = not (flags.is_trailer or flags.is_response_header)
    if is_request and fields and _is_ordinary_request(fields):
        return fields
    return h2.utilities.validate_headers(fields, flags)


def _in_bytes(fields: Any) -> list[Field]:
    """mitmproxy's are in bytes already, but for an authority that it has made of a Host header."""
    return [each if type(each[1]) is bytes else (each[0], each[1].encode()) for each in fields]


def _serialize(frame: Any, plain: Any = frames.Frame.serialize) -> bytes:
    flags = frame.flags
    if "PADDED" in flags or "PRIORITY" in flags:
        return plain(frame)  # type: ignore[no-any-return]
    frame.body_len = len(frame.data)
    bits = _END_STREAM * ("END_STREAM" in flags) | _END_HEADERS * ("END_HEADERS" in flags)
    return _HEADER.pack(frame.body_len << 8 | frame.type, bits, frame.stream_id) + frame.data  # type: ignore[no-any-return]


def install() -> None:
    vars(h2.connection)["FrameBuffer"] = _Buffer
    vars(h2.stream).update(
        validate_headers=_validated,
        utf8_encode_headers=_in_bytes,
        DataFrame=lambda stream_id: _made(frames.DataFrame, stream_id),
        HeadersFrame=lambda stream_id: _made(frames.HeadersFrame, stream_id),
    )
    for kind in (frames.DataFrame, frames.HeadersFrame):
        kind.serialize = _serialize  # type: ignore[method-assign, assignment]
    # A set that checks the names of its flags, in Python.
    vars(frames)["Flags"] = lambda _: set()
    # h2 describes each frame for a log that is off, and so turns all its bytes into hex.
    frames.Frame.__repr__ = object.__repr__  # type: ignore[method-assign]
    # The keys of its state machines' tables, which are otherwise hashed in Python.
    for names in (h2.stream.StreamInputs, h2.connection.ConnectionInputs, h2.connection.ConnectionState):
        names.__hash__ = object.__hash__  # type: ignore[method-assign]
    for table in (h2.stream._transitions, h2.connection.H2ConnectionStateMachine._transitions):
        entries: Any = list(table.items())
        table.clear()
        table.update(entries)
