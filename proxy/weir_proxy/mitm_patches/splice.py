"""Has Linux's kernel move the bytes of a tunnel that is not decrypted (splice(2)). It is here for speed."""

import fcntl
import os
from contextlib import suppress
from functools import cache

from weir_proxy.mitm_patches.channel import Channel
from weir_stream import limits

# The largest pipe that Linux gives a process without privileges.
PIPE_BYTES = limits.MB


@cache
def pipe() -> tuple[int, int]:
    """One serves every tunnel, since each step leaves it empty."""
    out, into = os.pipe()
    with suppress(PermissionError):
        fcntl.fcntl(into, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
    return out, into


def splice(source: Channel, sink: Channel) -> bool:
    """Passes on what has come, to a sink that is idle. False if nothing could be read, as at the end."""
    out, into = pipe()
    try:
        size = os.splice(source.socket.fileno(), into, PIPE_BYTES, flags=os.SPLICE_F_NONBLOCK)
    except OSError:
        return False
    try:
        left = size and size - os.splice(out, sink.socket.fileno(), size, flags=os.SPLICE_F_NONBLOCK)
    except OSError:
        left = size
    if left:
        sink.write(os.read(out, left))
        sink.flush()
    return size > 0
