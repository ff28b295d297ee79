"""A tunnel that is not decrypted carries every byte in order, however slowly either side reads."""

import random
import socket
import sys
import threading

import pytest

from tests.support import needs
from tests.support.altered import in_workers
from tests.support.raw import raw_origin, read_all, tunnel
from tests.support.weir import Weir, eventually

DATA = b"\0" + random.Random(1).randbytes(24_000_000)
NOTE_SPLICES = """
import os
def splice(*given, plain=getattr(os, "splice", None), **named):
    size = plain(*given, **named)
    with open(os.environ["WEIR_DATA_DIR"] + "/spliced.txt", "a") as file:
        print(size, file=file)
    return size
os.splice = splice
"""


@pytest.fixture(scope="module")
def weir(tmp_path_factory):
    home = tmp_path_factory.mktemp("weir")
    with Weir(home, env=in_workers(home / "site", NOTE_SPLICES)) as running:
        running.api("POST", "/policy/exemptions", {"host": "exempt.test"}).raise_for_status()
        yield running
    assert "Traceback" not in running.output, running.output


def echo(line):
    while data := line.recv(3000):
        line.sendall(data)


def send_all(line):
    line.sendall(DATA)
    line.shutdown(socket.SHUT_WR)


def test_both_ways_at_once_and_each_way_ends_by_itself(weir):
    with raw_origin(echo) as port, tunnel(weir, "exempt.test", port) as line:
        threading.Thread(target=send_all, args=(line,), daemon=True).start()
        assert read_all(line) == DATA


def test_the_kernel_moves_the_bytes_and_a_block_still_ends_them(weir):
    if sys.platform != "linux":
        needs.missing("splice(2)")
    with raw_origin(echo) as port, tunnel(weir, "exempt.test", port) as line:
        line.sendall(b"\0ping")
        assert line.recv(9) == b"\0ping"
        (spliced := weir.data_dir / "spliced.txt").write_text("")
        line.sendall(b"\0seven!")
        assert line.recv(9) == b"\0seven!"
        # Into the pipe and out of it, each way.
        eventually(lambda: spliced.read_text().split().count("7") == 4)
        weir.api("POST", "/rules", {"profile": "default", "site": "exempt.test", "action": "block"})
        assert read_all(line) == b""
