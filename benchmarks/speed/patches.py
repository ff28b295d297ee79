"""What each patch of mitmproxy that is there for speed saves."""

import random
from contextlib import ExitStack
from pathlib import Path

from benchmarks.speed import rig, sites
from benchmarks.speed.visits import WARM_UP, replay
from tests.support.altered import in_workers
from tests.support.origin import CA

REPLAYS = 40
IMPORT = "from weir_proxy.mitm_patches import {0}\n"
NOT_INSTALLED = IMPORT + "{0}.install = lambda *_: None\n"
WITHOUT = {
    **{
        name: NOT_INSTALLED.format(name)
        for name in ("direct_hooks", "fast_paths", "frames", "short_way", "relay")
    },
    "connect": IMPORT.format("connect") + "connect.ordinary_connect = lambda _: None\n",
    "header_compression": IMPORT.format("http2")
    + "import hpack\nhttp2.Encoder, http2.Decoder = hpack.Encoder, hpack.Decoder\n",
}
# These matter most where nothing is decrypted.
OF_TUNNELS = ("connect", "relay")


def _seconds(proxy):
    """Of the worker's event loop, and finer than the clock's tick."""
    worker = next(each for each in proxy.processes() if "weir.child 1" in " ".join(each.cmdline()))
    return int(Path(f"/proc/{worker.pid}/schedstat").read_text().split()[0]) / 1e9


def _race(served, names, decrypt):
    with rig.scratch() as home, ExitStack() as stack:
        CA.cert_pem.write_to_path(home / "origin.pem")
        starts = (rig.weir(decrypt, env=in_workers(home / name, WITHOUT.get(name, "pass"))) for name in names)
        proxies = [stack.enter_context(start) for start in starts]
        for number, site in enumerate(served):
            if number == WARM_UP:
                before = [_seconds(proxy) for proxy in proxies]
            for proxy in random.Random(number).sample(proxies, len(proxies)):
                replay(proxy, site, home / "origin.pem")
        return [_seconds(proxy) - then for proxy, then in zip(proxies, before, strict=True)]


def patches(data, tuning):
    """The worker's CPU for replayed visits with one patch left out, against all of them in the same run."""
    with sites.served(data, WARM_UP + REPLAYS, tuning) as served:
        for decrypt in (True, False):
            names = [name for name in WITHOUT if (name in OF_TUNNELS) != decrypt]
            whole, *others = _race(served, ["none", *names], decrypt)
            print(f"{'Decrypted' if decrypt else 'Not decrypted'}: {whole * 1000 / REPLAYS:.0f} ms a visit")
            for name, spent in zip(names, others, strict=True):
                print(f"  without {name:20}{spent / whole - 1:+5.0%}")
