"""A channel sends all that it is given, in order, before it ends."""

import asyncio
import random
import socket
import struct

import pytest

from tests.support.raw import read_all
from weir_proxy.mitm_patches.channel import Channel
from weir_stream import limits

DATA = random.Random(1).randbytes(2_000_000)


def run(scenario):
    """With a channel that holds more than the kernel takes, and the other end of its connection."""

    async def main():
        with (
            socket.create_server(("127.0.0.1", 0)) as server,
            socket.create_connection(server.getsockname(), timeout=30) as peer,
        ):
            channel, changed = Channel(server.accept()[0]), asyncio.Event()
            channel.socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 20_000)
            channel.on_change = changed.set
            for piece in (DATA[:1_500_000], DATA[1_500_000:]):
                channel.write(piece)
                channel.flush()
            assert channel.is_full and not channel.is_idle
            await asyncio.wait_for(scenario(channel, peer, changed), 60)
            channel.abort()

    asyncio.run(main())


@pytest.mark.parametrize("end", [Channel.close, Channel.write_eof])
def test_the_end_comes_after_the_last_byte(end):
    async def scenario(channel, peer, changed):
        end(channel)
        channel.write(b"too late")
        channel.flush()
        assert await asyncio.to_thread(read_all, peer) == DATA
        assert changed.is_set() and not channel.is_full
        assert channel.is_closed == (end is Channel.close)

    run(scenario)


def test_a_peer_that_takes_nothing_is_not_waited_for_for_ever(monkeypatch):
    async def scenario(channel, peer, changed):
        channel.close()
        await changed.wait()
        assert channel.is_closed and not channel.unsent

    monkeypatch.setattr(limits, "LINGER_SECONDS", 0.01)
    run(scenario)


@pytest.mark.parametrize("closing", [False, True])
def test_a_reset_frees_what_was_waiting(closing):
    async def scenario(channel, peer, changed):
        if closing:
            channel.close()
        peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        peer.close()
        await changed.wait()
        assert channel.is_broken and not channel.unsent and channel.is_closed == closing

    run(scenario)
