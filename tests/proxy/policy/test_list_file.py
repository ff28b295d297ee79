import gzip

import pytest

from tests.support import needs
from weir_proxy.policy.domains import DomainSet, keys_of
from weir_proxy.policy.list_file import read_list
from weir_stream.errors import WeirError

MIXED = """\
[Adblock Plus 2.0]
! Title: a list
# a comment
127.0.0.1 localhost
::1 ip6-localhost ip6-loopback
0.0.0.0 0.0.0.0
0.0.0.0\thosts.example second.example # why
plain.example
  UPPER.Example.
*.wild.example
https://url.example/
bücher.example
||adblock.example^
||important.example^$important
@@||kids.adblock.example^
||narrow.example^$third-party
||path.example/ads
cosmetic.example##.banner
deep.example/page
com
"""
LISTED = ["hosts", "second", "plain", "upper", "a.wild", "url", "xn--bcher-kva", "www.adblock", "important"]
NOT_LISTED = ["kids.adblock", "narrow", "path", "cosmetic", "deep", "xplain"]


@pytest.mark.parametrize(
    "data",
    [
        MIXED.encode(),
        MIXED.replace("\n", "\r\n").encode("utf-8-sig"),
        MIXED.replace("\n", "\r").encode("utf-16"),
        gzip.compress(MIXED.encode()),
    ],
    ids=["plain", "windows", "utf-16", "gzip"],
)
def test_every_form_of_line(data):
    reading = read_list(data)
    domains = DomainSet(reading.domains.data)
    assert [name for name in LISTED + NOT_LISTED if domains.covers(keys_of(f"{name}.example"))] == LISTED
    assert (len(domains), reading.skipped) == (len(LISTED), 5)


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"Not Found",
        b"\n<!doctype html>\nexample.com\n",
        gzip.compress(b"example.com\n" * 99, mtime=0)[:-9],
    ],
)
def test_what_is_no_list_is_refused(data):
    with pytest.raises(WeirError):
        read_list(data)


def test_a_real_list():
    data = needs.data("lists/gambling.txt.gz").read_bytes()
    lines = gzip.decompress(data).decode().split()
    domains = read_list(data).domains
    assert all(domains.covers(keys_of(line.lower())) for line in lines)
    assert not domains.covers(keys_of("en.wikipedia.org"))
