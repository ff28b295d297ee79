"""Joining writes keeps each connection's order."""

from mitmproxy.connection import Server
from mitmproxy.proxy.commands import CloseConnection, SendData

from weir_proxy.mitm_patches.batching import joined_sends


def test_what_is_sent_before_a_close_goes_before_it():
    one, other = Server(address=None), Server(address=None)
    given = [SendData(one, b"a"), SendData(other, b"x"), SendData(one, b"b"), CloseConnection(one)]
    joined = joined_sends(iter([*given, SendData(other, b"y")]))
    assert [(each.connection, getattr(each, "data", None)) for each in joined] == [
        (one, b"ab"),
        (one, None),
        (other, b"xy"),
    ]
