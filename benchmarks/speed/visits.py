"""Whole HTTPS visits: a page and all its parts, over new connections, with both filters decrypting."""

import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.speed import rig, sites
from tests.support import needs, pages
from tests.support.browser import QUIET
from tests.support.origin import CA

VISITS, WARM_UP = 15, 2
REPLAYS = 100
# The console's background tasks take half a minute to slow down.
SETTLE_SECONDS, IDLE_SECONDS = 30, 60
# What the browser sends with each part of a page. Header compression is a good share of the work.
HEADERS = {
    "User-Agent": "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 Chrome/156.0.0.0 Safari/537.36",
    "Accept-Encoding": "gzip, deflate, br, zstd",
    "Accept-Language": "en-US,en;q=0.9",
    "Sec-CH-UA": '"Chromium";v="156", "Not?A_Brand";v="24"',
    "Sec-CH-UA-Mobile": "?0",
    "Sec-CH-UA-Platform": '"Linux"',
    "Sec-Fetch-Site": "same-site",
}
LOADED = """() => [
    performance.getEntriesByType("navigation")[0].loadEventEnd,
    performance.getEntriesByType("resource").filter(each => each.encodedBodySize).length,
]"""


@contextmanager
def chromium(proxies):
    """It trusts each authority. If it only ignored errors, it would make most handshakes twice."""
    with rig.scratch() as home, sync_playwright() as playwright:
        (database := home / ".pki" / "nssdb").mkdir(parents=True)
        CA.cert_pem.write_to_path(home / "origin.pem")
        certutil = [needs.program("certutil"), "-d", f"sql:{database}"]
        subprocess.run([*certutil, "-N", "--empty-password"], check=True)
        for path in filter(None, (home / "origin.pem", *(proxy.ca_file for proxy in proxies))):
            subprocess.run([*certutil, "-A", "-n", path, "-t", "C,,", "-i", path], check=True)
        yield playwright.chromium.launch(
            executable_path=needs.program("chromium"), args=QUIET, env=os.environ | {"HOME": str(home)}
        )


@contextmanager
def _tab(browser, proxy):
    """In a context of its own, which has no cache, no open connection and no TLS session."""
    way = {"proxy": {"server": f"http://127.0.0.1:{proxy.port}"}} if proxy else {}
    with browser.new_context(**way) as context:
        yield context.new_page()


def _check(browser, proxy, site):
    """A filter that decrypts must show its own certificate, and block a page for its words alone."""
    url = site.page.rpartition("/")[0] + "/blocked.html"
    with _tab(browser, None) as tab:
        origins_issuer = tab.goto(url).security_details()["issuer"]
    with _tab(browser, proxy) as tab:
        by_origin = tab.goto(url).security_details()["issuer"] == origins_issuer
        shown = pages.CASINO_TEXT[:40] in tab.content()
        assert by_origin == (proxy.ca_file is None), f"{proxy.name}: {by_origin=}"
        assert shown == (by_origin or not proxy.reads), f"{proxy.name}: {shown=}"


def _load_ms(browser, proxy, site):
    """None unless every part arrived."""
    with _tab(browser, proxy) as tab:
        tab.goto(site.page)
        tab.wait_for_function('performance.getEntriesByType("navigation")[0].loadEventEnd')
        milliseconds, parts = tab.evaluate(LOADED)
        return milliseconds if parts >= len(site.parts) else None


def in_chromium(data, tuning, starts):
    """Prints, and returns for each proxy, its CPU and the load time that it adds. They take turns."""
    with sites.served(data, WARM_UP + VISITS, tuning) as served, ExitStack() as stack:
        proxies = [stack.enter_context(start) for start in starts]
        browser = stack.enter_context(chromium(proxies))
        for proxy in proxies:
            _check(browser, proxy, served[0])
        rounds = []
        for number, site in enumerate(served):
            if number == WARM_UP:
                before = [proxy.cpu() for proxy in proxies]
            rounds.append([_load_ms(browser, proxy, site) for proxy in (None, *proxies)])
        time.sleep(1)  # Weir writes the last of its activity.
        # With what they spend while they wait for their turn.
        spent = [(proxy.cpu() - then) * 1000 / VISITS for proxy, then in zip(proxies, before, strict=True)]
    times = np.array(rounds[WARM_UP:], float)
    # e2guardian drops a part now and then, which only lowers its CPU.
    for name, failed in zip(
        ("No proxy", *(each.name for each in proxies)), np.isnan(times).sum(0), strict=True
    ):
        assert not failed or (name.startswith("e2guardian") and failed <= 2), (
            f"{name}: {failed} visits failed"
        )
        if failed:
            print(f"{name} lost a part of {failed} visits, whose times are left out")
    direct, *loads = np.nanmedian(times, axis=0)
    print(f"{'No proxy':28}{'':12} {direct:5.0f} ms to load")
    for proxy, cpu, load in zip(proxies, spent, loads, strict=True):
        print(f"{proxy.name:28}{cpu:5.0f} ms CPU {load:5.0f} ms to load ({load - direct:+.0f})")
    return spent, [load - direct for load in loads]


def visits(data, tuning):
    """CPU a visit in Chromium, and the median time to load."""
    (ours, theirs), added = in_chromium(data, tuning, (rig.weir(), rig.e2guardian(data, decrypt=True)))
    print(
        f"Weir takes {ours / theirs:.2f} of e2guardian's CPU, and adds {added[0] / added[1]:.2f} of its delay"
    )


def tunnels(data, tuning):
    """The same visits, not decrypted."""
    in_chromium(data, tuning, (rig.weir(decrypt=False), rig.e2guardian(data)))


def idle(data, tuning):
    """CPU for each second without traffic."""
    with rig.weir() as proxy:
        time.sleep(SETTLE_SECONDS)
        before = proxy.cpu()
        time.sleep(IDLE_SECONDS)
        print(f"{(proxy.cpu() - before) * 1000 / IDLE_SECONDS:.1f} ms")


def replay(proxy, site, trusted=None):
    """The same requests from curl, which costs far less than a browser, over one connection a host."""
    line = [
        "curl",
        "-q",
        "--no-progress-meter",
        "--parallel",
        "--proxy",
        f"127.0.0.1:{proxy.port}",
        "--noproxy",
        "",
    ]
    line += ["--cacert", proxy.ca_file or trusted, *(f"-H{name}: {value}" for name, value in HEADERS.items())]
    for urls, purpose in ([site.page], "document"), (site.parts, "image"):
        asked = [f"-HSec-Fetch-Dest: {purpose}", f"-HReferer: {site.page}", *urls]
        # A few of the real articles are blocked, and that costs as much as passing them.
        asked += ["--fail"] * (purpose != "document")
        subprocess.run([*line, *asked], stdout=subprocess.DEVNULL, check=True, timeout=60)


def capacity(data, tuning):
    """Replayed visits a second, four at a time. curl and nginx need some of the cores too."""
    with sites.served(data, WARM_UP + REPLAYS, tuning) as served:
        for workers in (1, 2):
            with rig.weir(workers=workers) as proxy, ThreadPoolExecutor(4) as pool:
                list(pool.map(replay, [proxy] * WARM_UP, served))
                began, before = time.perf_counter(), proxy.cpu()
                list(pool.map(replay, [proxy] * REPLAYS, served[WARM_UP:]))
                rate, spent = REPLAYS / (time.perf_counter() - began), (proxy.cpu() - before) * 1000 / REPLAYS
                print(f"{workers} workers: {rate:.1f} visits a second, {spent:.0f} ms CPU each")
