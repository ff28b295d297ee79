"""A CONNECT gets the same answer, however its bytes arrive."""

from http.client import HTTPResponse

import pytest

from tests.support import pages
from tests.support.raw import dial, raw_origin, read_all, read_head
from tests.support.weir import Weir
from weir_proxy.mitm_patches.connect import ordinary_connect


@pytest.fixture(scope="module")
def weir(tmp_path_factory):
    with Weir(tmp_path_factory.mktemp("weir")) as running:
        for host in ("exempt.test", "closed.test"):
            running.api("POST", "/policy/exemptions", {"host": host}).raise_for_status()
        rule = {"profile": "default", "site": "closed.test", "action": "block"}
        running.api("POST", "/rules", rule).raise_for_status()
        yield running
    assert "Traceback" not in running.output, running.output


def status_of(line, request):
    line.sendall(request.encode())
    answer = HTTPResponse(line)
    answer.begin()
    answer.read()
    return answer.status


@pytest.mark.parametrize("early", [b"", b"\0ping"])
@pytest.mark.parametrize("end", ["\r\n", "\n"])
def test_a_tunnel_opens_and_loses_nothing_that_came_with_the_request(weir, end, early):
    with raw_origin(lambda line: line.sendall(line.recv(9))) as port, dial(weir) as line:
        line.sendall(f"CONNECT exempt.test:{port} HTTP/1.1{end}Host: exempt.test{end}{end}".encode() + early)
        assert read_head(line) == b"HTTP/1.1 200 Connection established\r\n\r\n"
        line.sendall(b"" if early else b"\0ping")
        assert read_all(line) == b"\0ping"


def test_after_a_refusal_the_connection_takes_other_requests(weir, origin):
    url = origin.add("http://heron.test/", pages.CASINO)
    with dial(weir) as line:
        for _ in range(2):
            assert status_of(line, "CONNECT closed.test:443 HTTP/1.1\r\n\r\n") == 403
        assert status_of(line, f"GET {url} HTTP/1.1\r\nHost: heron.test\r\n\r\n") == 403


@pytest.mark.parametrize("rest", ["HTTP/1.0", "HTTP/1.1\r\nConnection: close"])
def test_a_refusal_ends_a_connection_that_is_not_to_be_kept(weir, rest):
    with dial(weir) as line:
        line.sendall(f"CONNECT closed.test:443 {rest}\r\n\r\n".encode())
        assert b" 403 " in read_all(line)[:15]


@pytest.mark.parametrize(
    "head",
    [
        b"CONNECT a.test:443 HTTP/1.1\r\n",
        b"CONNECT a.test HTTP/1.1\r\n\r\n",
        b"CONNECT / HTTP/1.1\r\n\r\n",
        b"CONNECT a.test:443 HTTP/1.1\r\nContent-Length: 5\r\n\r\n",
        b"CONNECT a.test:443 HTTP/1.1\r\nBad name: 1\r\n\r\n",
        b"CONNECT a.test:443 HTTP/1.1\r\nA: 1\n\nB: 2\r\n\r\n",
    ],
)
def test_an_unusual_one_is_left_to_mitmproxy(head):
    assert ordinary_connect(head) is None
