"""The quick ways through HTTP/2's frames and headers give what h2's and hyperframe's own would."""

import struct

import h2.utilities
from h2.exceptions import ProtocolError
from h2.frame_buffer import FrameBuffer
from hyperframe.exceptions import HyperframeError
from hypothesis import example, given, settings
from hypothesis import strategies as st

from weir_proxy.mitm_patches import frames

MOST_BYTES = 12
REQUEST = h2.utilities.HeaderValidationFlags(False, False, False, False)
GET = [(b":method", b"GET"), (b":scheme", b"https"), (b":authority", b"a.test"), (b":path", b"/")]


def packed(kind, flags, stream, body):
    return struct.pack(">IBI", len(body) << 8 | kind, flags, stream) + body


FRAME = st.builds(
    packed,
    st.sampled_from([0, 0, 0, 0, 1, 1, 9, 99]),
    st.sampled_from([0, 0, 0, 1, 4, 5, 8, 0x24, 0x25, 0x2C, 0x80]),
    st.sampled_from([1, 1, 1, 1, 3, 0, 2**31 + 1]),
    st.binary(max_size=MOST_BYTES + 1) | st.just(b"\0\0\0\1\0abc"),
)


def read(kind, data, step):
    """What matters of each frame, with DATA byte by byte, since frames may be joined."""
    buffer, found = kind(), []
    buffer.max_frame_size = MOST_BYTES
    try:
        for start in range(0, len(data), step):
            buffer.add_data(data[start : start + step])
            for frame in buffer:
                if frame.type == 0:
                    padding = frame.flow_controlled_length - len(frame.data)
                    found += [(frame.stream_id, byte) for byte in (*frame.data, *[None] * padding)]
                else:
                    loops = "PRIORITY" in frame.flags and frame.depends_on == frame.stream_id
                    found.append((frame.stream_id, frame.type, getattr(frame, "data", None), loops))
                found += [(frame.stream_id, "end")] * ("END_STREAM" in frame.flags)
    except (ProtocolError, HyperframeError) as error:
        found.append(type(error))
    return found


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(FRAME, max_size=6), st.sampled_from([1, 14, 1000]))
def test_frames_are_read_as_h2_reads_them(sent, step):
    assert read(frames._Buffer, b"".join(sent), step) == read(FrameBuffer, b"".join(sent), step)


def test_data_is_cut_into_frames_that_h2_reads():
    data = bytes(range(2 * MOST_BYTES + 5))
    assert read(FrameBuffer, frames.data_frames(3, data, MOST_BYTES), 1000) == [(3, byte) for byte in data]


NAME = st.sampled_from(
    [b"accept", b"te", b"host", b"connection", b"Accept", b"", b"a b", b"a:b", b":status", *dict(GET)]
)
VALUE = st.sampled_from(
    [b"x", b"", b"trailers", b"CONNECT", b" x", b"x\t", b"x\ny", b"x\ry", b"x\0", b"a.test"]
)


def outcome(validate, fields):
    try:
        return list(validate(fields, REQUEST))
    except (ProtocolError, IndexError):
        return "refused"


@settings(derandomize=True, max_examples=600, deadline=None)
@given(st.permutations(GET), st.lists(st.tuples(st.integers(0, 5), st.none() | NAME, VALUE), max_size=2))
@example(GET, [(0, None, b"CONNECT")])
@example(GET, [(3, None, b"")])
@example(GET, [(4, b"te", b"trailers"), (5, b"te", b"x")])
def test_a_request_is_refused_exactly_if_h2_refuses_it(pseudo, changes):
    fields = [*pseudo, (b"user-agent", b"a browser"), (b"accept", b"*/*")]
    for place, name, value in changes:
        fields[place] = fields[place][0] if name is None else name, value
    assert outcome(frames._validated, fields) == outcome(h2.utilities.validate_headers, fields)


def test_a_browsers_request_takes_the_quick_way():
    assert frames._is_ordinary_request([*GET, (b"te", b"trailers"), (b"cookie", b"a=1; b=2")])
