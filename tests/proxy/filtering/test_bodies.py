"""Holding a body whole, or by its first bytes, in whatever pieces it comes."""

import gzip
import random

from hypothesis import given
from hypothesis import strategies as st

from weir_proxy.filtering import headers
from weir_proxy.filtering.bodies import FirstBytes, Stop, WholeBody
from weir_proxy.notices import render

GZIP = ((b"content-encoding", b"gzip"),)
NOTICE = render.unchecked()


def passed(body_filter, data, size, stalls=False):
    """What a front end would pass on, or None if the response is stopped."""
    sent = b""
    for start in range(0, len(data) + size, size):
        final = start >= len(data)
        body_filter.feed(data[start : start + size])
        if final or stalls or body_filter.due:
            if isinstance(outcome := body_filter.release(final), Stop):
                return None
            sent += outcome.data
            if body_filter.over:
                return sent + data[start + size :]
    return sent


@given(st.integers(1, 80), st.integers(0, 200))
def test_a_body_is_rewritten_only_if_it_was_held_whole(size, limit):
    data, seen = gzip.compress(b"item " * 10), []
    held = WholeBody(GZIP, headers.index(GZIP), limit, lambda body: seen.append(body) or (body and b"new"))
    assert (passed(held, data, size), *seen) in [(b"new", b"item " * 10), (data, None)]
    assert seen == [None] if limit < 50 else limit < 100 or seen != [None]


@given(st.integers(1, 40), st.booleans(), st.sampled_from([b"MZ\x90\0 a program", b"a letter", b"M"]))
def test_first_bytes_decide_wherever_the_origin_stalls(size, stalls, body):
    def check(start):
        return NOTICE if start.startswith(b"MZ\x90\0") else None

    data = gzip.compress(body)
    sent = passed(FirstBytes(GZIP, headers.index(GZIP), 4, check), data, size, stalls)
    assert sent == (None if b"program" in body else data)


def test_only_the_start_is_decompressed_so_later_damage_hides_no_signature():
    body, seen = b"MZ" + random.Random(1).randbytes(20_000), []
    damaged = gzip.compress(body) + gzip.compress(b"")[:10] + b"\xff" * 20
    assert passed(FirstBytes(GZIP, headers.index(GZIP), 8, seen.append), damaged, len(damaged)) == damaged
    assert seen == [body[:8]]
