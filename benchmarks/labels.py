"""How soon a label and an undo are in force on every worker, with many labels stored and pages flowing.

The API answers only once every worker has applied a change, so the time of the call is the time to that.
"""

import html
import multiprocessing
import os
import tempfile
import time
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

import click
import httpx
import numpy as np

from tests.support import pages
from tests.support.origin import Origin
from tests.support.weir import Weir
from weir_proxy.worker.rpc import worker_states
from weir_stream.features.words import words_of
from weir_stream.page.corpus import read_corpus
from weir_stream.store.labels import Lesson, import_labels

PAGES_A_SECOND = 20


def admin_client(weir):
    headers = {"Authorization": f"Bearer {weir.token}"}
    return httpx.Client(base_url=f"{weir.console}/api/v1", headers=headers, trust_env=False, timeout=None)


def timed(call, *arguments, **options):
    """The milliseconds that a call took, and its answer."""
    began = time.perf_counter()
    response = call(*arguments, **options).raise_for_status()
    return (time.perf_counter() - began) * 1000, response


def spread(times):
    return f"p50 {np.median(times):6.1f} ms   p99 {np.percentile(times, 99):6.1f} ms   ({len(times)} times)"


def import_records(weir, records):
    lessons = (
        Lesson(words_of(each.page), each.label.lower(), f"https://stored.test/{n}")
        for n, each in enumerate(records)
    )
    with weir.store() as store:
        import_labels(store, lessons, "benchmark")


def _browse(proxy, url, stop, results):
    times = []
    with httpx.Client(proxy=proxy, trust_env=False) as client:
        while not stop.wait(1 / PAGES_A_SECOND):
            times.append(timed(client.get, url)[0])
            if len(times) == 1:
                results.put(None)
    results.put(times)


@contextmanager
def pages_flowing(weir, url):
    """In a process of its own, so that it delays no measurement here."""
    context = multiprocessing.get_context("spawn")
    stop, results = context.Event(), context.Queue()
    process = context.Process(target=_browse, args=(weir.proxy, url, stop, results), daemon=True)
    process.start()
    results.get(timeout=60)
    try:
        yield
    finally:
        stop.set()
    times = results.get(timeout=60)
    print(f"{'  pages meanwhile':26}{spread(times)}, the slowest {max(times):.0f} ms")


@click.command()
@click.option("--data", type=click.Path(path_type=Path), default="../shared/data")
@click.option("--stored", default=10_000, show_default=True, help="Labels stored before the timing starts.")
@click.option("--labels", default=500, show_default=True, help="Timed labels of each kind.")
@click.option("--workers", default=2, show_default=True)
def main(data, stored, labels, workers):
    records = cycle(read_corpus(data / "topics.jsonl.xz"))
    with (
        tempfile.TemporaryDirectory() as home,
        Origin() as origin,
        Weir(Path(home), workers=workers) as weir,
        weir.client() as browser,
        admin_client(weir) as admin,
    ):

        def label(number, shown=False):
            """A page that the labeller has `shown` need not be found and judged again."""
            record = next(records)
            body = pages.html(html.escape(record.page.title), html.escape(record.page.body))
            browser.get(url := origin.add(f"http://site{number}.test/page", body))
            asked = {"url": url, "category": record.label}
            if shown:
                asked["look"] = timed(admin.post, "/look", json={"url": url})[1].json()["look"]
            took, response = timed(admin.post, "/labels", json=asked)
            return took, response.json()["id"]

        def undo(id):
            return timed(admin.delete, f"/labels/{id}")[0]

        oldest = label(0)[1]
        import_records(weir, islice(records, stored))
        news = origin.add("http://courier.test/", pages.NEWS)
        print(f"{workers} workers, {stored:,} labels stored, load average {os.getloadavg()[0]:.1f}")
        with pages_flowing(weir, news):
            times, ids = zip(*(label(n, shown=n % 2) for n in range(1, 2 * labels + 1)), strict=True)
            print(f"{'A label, by keypress':26}{spread(times[::2])}")
            print(f"{'A label, by address':26}{spread(times[1::2])}")
        with pages_flowing(weir, news):
            print(f"{'Undo of the latest':26}{spread([undo(id) for id in ids[:-11:-1]])}")
            print(f"{'Undo of the 100th latest':26}    {undo(ids[max(-110, -len(ids))]):6.0f} ms")
            worker = weir.children()["1"]
            began = sum(worker.cpu_times()[:2])
            took = undo(oldest)
            used = sum(worker.cpu_times()[:2]) - began
            print(f"{'Undo of the oldest':26}    {took:6.0f} ms   ({used:.1f} s of one worker's CPU)")
        with weir.store() as store:
            states = worker_states(store)
        if len(states) != workers or len({state.digest for state in states.values()}) != 1:
            raise click.ClickException("the workers do not agree")


if __name__ == "__main__":
    main()
