"""Pages through the proxy. Each run starts every proxy afresh, so each sees each page once."""

import gzip
import re
import time
from contextlib import ExitStack, contextmanager
from itertools import batched

import httpx
import numpy as np

from benchmarks.speed import rig
from benchmarks.speed.load import fetch
from tests.support.altered import in_workers
from tests.support.pages import NEWS
from tests.support.weir import Weir

SMALL = 100_000
TURN = 100
NO_HARMS = "from weir_stream.ensemble import classifier\nclassifier.page_harms = lambda *given: None"


@contextmanager
def served(data, tuning):
    """The origin's port, the pages' sizes by name, and other names to warm up on."""
    pages, others = rig.real_pages(data, tuning), rig.real_pages(data, not tuning)[:30]
    files = {f"{n}.html": page for n, page in enumerate(pages + others)}
    with rig.origin(files | {f"{name}.gz": gzip.compress(page, 6) for name, page in files.items()}) as ports:
        names = list(files)
        yield ports[0], {name: len(files[name]) for name in names[: len(pages)]}, names[len(pages) :]


def race(starts, port, groups, warm_up, connections=1, coding="identity"):
    """For each group of names and each proxy: CPU ms a page, and every latency. The proxies take turns."""
    with ExitStack() as stack:
        proxies = [stack.enter_context(start) for start in starts]
        for proxy in proxies:
            fetch(proxy.port, port, warm_up)
        for names in groups:
            time.sleep(1)
            before = [proxy.cpu() for proxy in proxies]
            seconds = [[] for _ in proxies]
            for turn in batched(names, TURN * (1 if connections == 1 else 4)):
                for proxy, its in zip(proxies, seconds, strict=True):
                    its += fetch(proxy.port, port, turn, connections, coding)
            time.sleep(0.6)  # Weir writes the last of its activity.
            spent = [
                (proxy.cpu() - then) * 1000 / len(names) for proxy, then in zip(proxies, before, strict=True)
            ]
            yield spent, seconds


def cpu(data, tuning):
    """CPU a page."""
    with served(data, tuning) as (port, sizes, warm_up):
        small = [name for name in sizes if sizes[name] < SMALL]
        large = [name for name in sizes if sizes[name] >= SMALL]
        mean = np.mean(list(sizes.values())) / 1000
        print(f"{len(sizes)} pages, mean {mean:.0f} KB; {len(small)} under 100 KB")
        for coding in ("identity", "gzip"):
            starts = rig.weir(), rig.e2guardian(data), rig.mitmdump()
            (of_small, _), (of_large, _) = race(starts, port, [small, large], warm_up, coding=coding)
            of_all = np.average([of_small, of_large], axis=0, weights=[len(small), len(large)])
            for name, (ours, theirs, bare) in {"all": of_all, "small": of_small}.items():
                print(
                    f"{coding:9}{name:6} Weir {ours:.2f} ms, e2guardian {theirs:.2f} ms:"
                    f" {theirs / ours:.1f}x less (mitmdump -q alone: {bare:.2f} ms)"
                )


def harms(data, tuning):
    """What the harm models add to a page's CPU, against a Weir that is made to skip them. Three starts."""
    with served(data, tuning) as (port, sizes, warm_up), rig.scratch() as home:
        groups = [[name for name in sizes if (sizes[name] < SMALL) == small] for small in (True, False)]
        runs = []
        for _ in range(3):
            starts = rig.weir(), rig.weir(env=in_workers(home, NO_HARMS))
            runs.append([spent for spent, _ in race(starts, port, groups, warm_up)])
    of_small, of_large = np.mean(runs, axis=0)
    of_all = np.average([of_small, of_large], axis=0, weights=list(map(len, groups)))
    for name, (ours, without) in {"all": of_all, "small": of_small}.items():
        print(f"{name:6} {ours:.2f} ms, without harms {without:.2f} ms: {ours / without - 1:+.0%}")


def articles(data, tuning):
    """CPU a page on the 181 articles alone, some of which were profiled on. The median of three starts."""
    files = {f"{n}.html": page for n, page in enumerate(rig.articles(data))}
    with rig.origin(files | {"warm.html": NEWS.encode()}) as (port, _):
        runs = []
        for _ in range(3):
            ((spent, _),) = race((rig.weir(), rig.e2guardian(data)), port, [list(files)], ["warm.html"])
            runs.append(spent)
    ours, theirs = np.median(runs, axis=0)
    print(f"Weir {ours:.2f} ms, e2guardian {theirs:.2f} ms: {theirs / ours:.1f}x less")


def stages(data, tuning):
    """Where a page's CPU goes, by Weir's own metrics."""
    with served(data, tuning) as (port, sizes, warm_up), rig.scratch() as home, Weir(home) as running:

        def so_far():
            text = httpx.get(f"{running.console}/metrics", trust_env=False).text
            found = re.findall(r'weir_stage_duration_seconds_sum\{stage="(\w+)"\} (.+)', text)
            return {stage: float(seconds) for stage, seconds in found}

        proxy = rig.as_contender(running)
        fetch(proxy.port, port, warm_up)
        for title, small in (("under 100 KB", True), ("larger", False)):
            names = [name for name in sizes if (sizes[name] < SMALL) == small]
            before, began = so_far(), proxy.cpu()
            fetch(proxy.port, port, names)
            total = proxy.cpu() - began
            spent = {stage: seconds - before[stage] for stage, seconds in so_far().items()}
            spent["the rest"] = total - sum(spent.values())
            print(
                title,
                ", ".join(f"{stage} {each * 1000 / len(names):.2f}" for stage, each in spent.items()),
                "ms",
            )


def latency(data, tuning):
    """Latency, with 1 and with 32 connections."""
    with served(data, tuning) as (port, sizes, warm_up):
        for connections, workers in ((1, 1), (32, 1), (32, 2)):
            starts = rig.weir(workers=workers), rig.e2guardian(data)
            ((_, seconds),) = race(starts, port, [list(sizes)], warm_up, connections)
            for share in (50, 99):
                ours, theirs = (np.percentile(each, share) * 1000 for each in seconds)
                print(
                    f"{connections:2} connections, {workers} workers, p{share}: Weir {ours:.1f} ms,"
                    f" e2guardian {theirs:.1f} ms: {theirs / ours:.1f}x less"
                )


def workers(data, tuning):
    """Pages a second with a second worker. The client and the origin need some of a core too."""
    with served(data, tuning) as (port, sizes, warm_up):
        rates = {1: [], 2: []}
        for count in (1, 2) * 3:
            with rig.weir(workers=count) as proxy:
                fetch(proxy.port, port, warm_up, 8)
                began = time.perf_counter()
                fetch(proxy.port, port, list(sizes), 32)
                rates[count].append(len(sizes) / (time.perf_counter() - began))
        one, two = np.median(rates[1]), np.median(rates[2])
        print(f"one worker {one:.0f} pages/s, two {two:.0f}: {two / one:.2f}x")
