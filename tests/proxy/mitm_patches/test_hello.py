"""A shortened ClientHello names the same host and protocols."""

import ssl
from contextlib import suppress

import pytest
from mitmproxy.proxy.layers.tls import get_client_hello
from mitmproxy.tls import ClientHello

from weir_proxy.mitm_patches.hello import shortened


def hello_of(host, protocols):
    context, sent = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), ssl.MemoryBIO()
    context.check_hostname = False
    context.set_alpn_protocols(protocols)
    with suppress(ssl.SSLWantReadError):
        context.wrap_bio(ssl.MemoryBIO(), sent, server_hostname=host).do_handshake()
    return get_client_hello(sent.read())[4:]


@pytest.mark.parametrize("host", ["a.test", None])
@pytest.mark.parametrize("protocols", [["h2", "http/1.1"], []])
def test_it_keeps_the_name_and_the_protocols(host, protocols):
    short = shortened(hello_of(host, protocols))
    assert len(short) < 100
    assert ClientHello(short).sni == host
    assert ClientHello(short).alpn_protocols == [each.encode() for each in protocols]


def test_one_that_is_cut_short_or_runs_on_is_left_to_mitmproxy():
    whole = hello_of("a.test", ["h2"])
    for hello in (*(whole[:size] for size in range(len(whole))), whole + b"\0"):
        assert shortened(hello) == hello
