"""Searches, feeds, host names, the library, reports and sign-in, each on a small and a large input."""

import gzip
import json
import re
import time
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import count
from urllib.parse import quote_plus

from benchmarks import archive
from benchmarks.labels import admin_client
from benchmarks.speed import feeds, rig
from benchmarks.speed.commands import seconds
from benchmarks.speed.library import topics
from tests.support.weir import Weir
from weir_console.activity.archive import Archive
from weir_console.web.accounts import Accounts
from weir_proxy.filtering.caller import Caller
from weir_proxy.filtering.filter import ContentFilter
from weir_proxy.filtering.request_filter import RequestFilter
from weir_proxy.filtering.visit import Visit
from weir_proxy.policy.people import Person, Roster, SignedIn
from weir_proxy.policy_store.directory import DIRECTORY, DirectoryState, DirectoryStore
from weir_proxy.policy_store.editor import PolicyEditor
from weir_proxy.policy_store.live_policy import LivePolicy
from weir_proxy.settings import Settings
from weir_stream import PageClassifier, limits
from weir_stream.store.activity import RETENTION, Activity, Retention
from weir_stream.store.store import open_store
from weir_stream.verdict import HARMS

PASSWORD = "a long enough password"


def show(title, work, times=9):
    """`work` is given a new number each time, so that no cache answers for it."""
    numbers = count()
    print(f"{title:64}{seconds(lambda: work(next(numbers)), times) * 1000:9.2f} ms", flush=True)


def _requests(texts):
    def use(mode):
        PolicyEditor(store).patch({"profiles": {"default": rig.EVERY_FEATURE | {"mode": mode}}})
        content.live_policy.refresh()

    def visit(host, path=None):
        client, url = content.identify(caller), f"https://{host}{path or '/'}"
        return Visit(caller=caller, client=client, host=host, path=path, url=url, reads=bool(path))

    def search(size):
        visits = [visit("www.google.com", f"/search?q={quote_plus(text[:size])}") for text in texts]
        show(f"A search of {size:,} characters", lambda n: requests.head(visits[n], ()))

    def name(labels, size):
        letters = [re.sub("[^a-z]", "", text) for text in texts]
        hosts = ["".join(f"{each[n * size :][:size]}." for n in range(labels)) + "com" for each in letters]
        show(
            f"A new host name of {len(hosts[0])} characters",
            lambda n: content.decide_request(visit(hosts[n])),
        )

    with rig.scratch() as home, open_store(home) as store:
        content, caller = ContentFilter(Settings(data=str(home)), store), Caller("127.0.0.1")
        content.models.catch_up()
        requests = RequestFilter(content)
        use("decrypt")
        search(30)
        search(limits.SEARCH_CHARS)
        use("name")
        name(1, 12)
        name(4, 60)


def _feed(data, size):
    """A recorded listing of Reddit's, with posts from all of them."""
    answers = (
        (row["url"], json.loads(row["body"])) for row in feeds.recorded(data) if row["site"] == "reddit"
    )
    listings = [
        (url, each) for url, each in answers if isinstance(each, dict) and each.get("kind") == "Listing"
    ]
    url, whole = next(each for each in listings if feeds.items_of(each[0], json.dumps(each[1]).encode()))
    posts = [post for _, each in listings for post in each["data"]["children"]]
    body = json.dumps(whole | {"data": {"children": (posts * size)[:size]}}).encode()
    assert len(body) < limits.FEED_BYTES
    packed = gzip.compress(body)
    with feeds.filtering(HARMS) as filtered:
        show(f"A feed of {size:,} posts, {len(body) // 1000:,} KB", lambda _: filtered(url, packed), 3)


def _learning(texts, known):
    """`inputs` times `classify` itself."""

    def learn(number):
        labels.append(model.learn(text=texts[number], label="food"))
        model.classify(text=texts[50 + number])

    def undo(number):
        model.undo(labels.pop())
        model.classify(text=texts[70 + number])

    model, labels = PageClassifier(), []
    for text in texts[100 : 100 + known]:
        model.learn(text=text, label="news")
    show(f"PageClassifier: learn and classify, after {known:,} labels", learn)
    show(f"PageClassifier: undo and classify, after {known:,} labels", undo, 3)


def _reports(rows):
    def report(who, query):
        path = f"/reports?first={first.date()}&by=site{query}"
        show(f"A report on {who} by site, of {rows:,} rows", lambda _: admin.get(path).raise_for_status(), 3)

    first = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(archive.DAYS)
    with rig.scratch() as home:
        weir = Weir(home)
        with weir.store() as store:
            store.change(RETENTION, Retention, lambda _: Retention(90))
            archive.fill(Archive(Settings(data=str(home)), Activity(store.link)), first, rows)
        with weir, admin_client(weir) as admin:
            report("one person", "&person=pupil7")
            report("everyone", "")


def _staff_sign_in(size):
    def sign_in(_):
        browser.post("/session", json={"password": PASSWORD}).raise_for_status()

    with rig.scratch() as home, Weir(home) as weir, weir.store() as store:
        accounts = Accounts(store)
        accounts.set_password(PASSWORD)
        for number in range(1, size):
            accounts.put(f"teacher{number}", "teacher")
        with admin_client(weir) as browser:
            show(f"Staff sign-in, among {size} accounts", sign_in, 5)


def _device_sign_in(size):
    """Without the directory's own check of the password: storing it, and one process's following it."""

    def on_device(number):
        address = f"10.1.{number // 250}.{number % 250}"
        return SignedIn(user=f"pupil{number}", address=address, ends=time.time() + 3600)

    def sign_in(number):
        directory.sign_in(on_device(size + number))
        policy.follow()

    people = {f"pupil{n}": Person(name=f"Pupil {n}", dn=f"cn=pupil{n}") for n in range(size + 9)}
    rules = {f"site{n}.example": "block" for n in range(size // 5)}
    with rig.scratch() as home, open_store(home) as store:
        PolicyEditor(store).patch({"profiles": {"default": {"rules": rules}}})
        directory, policy = DirectoryStore(store), LivePolicy(store)
        directory.set_roster(Roster(people))
        state = DirectoryState(directory.state().digest, tuple(map(on_device, range(size))))
        store.change(DIRECTORY, DirectoryState, lambda _: state)
        policy.follow()
        show(f"A device's sign-in, among {size:,} and with {len(rules):,} rules", sign_in)


def interfaces(data, tuning):
    """The median wall time of each, on a small and a large input."""
    texts = [record.page.body for record in topics(data)]
    _requests([" ".join(texts[n::100]) for n in range(9)])
    for part, sizes in (
        (partial(_feed, data), (1, 1000)),
        (partial(_learning, texts), (0, 1000)),
        (_reports, (5000, 500_000)),
        (_staff_sign_in, (1, 500)),
        (_device_sign_in, (10, 5000)),
    ):
        for size in sizes:
            part(size)
