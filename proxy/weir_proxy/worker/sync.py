"""A worker's side of Redis, on threads of its own so that no page waits for it."""

import logging
import os
import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import msgspec

from weir_proxy.filtering.filter import ContentFilter
from weir_proxy.net.egress import Egress
from weir_proxy.policy_store.category_history import CategoryHistory
from weir_proxy.worker import rpc
from weir_proxy.worker.rejudging import rejudge
from weir_proxy.worker.rpc import Found, Lookup, Seen, Text, WorkerState
from weir_stream.errors import Unavailable, WeirError
from weir_stream.features.words import words_of
from weir_stream.page.reader import read_page
from weir_stream.store.activity import Activity
from weir_stream.store.bus import SETTLE, Question
from weir_stream.store.purge import purge_daily
from weir_stream.store.store import Store
from weir_stream.verdict import Verdict

log = logging.getLogger(__name__)

RETRY_SECONDS = 0.2
FLUSH_SECONDS = 0.5
# With no traffic there is nothing to write, and what other workers have written can wait.
IDLE_SECONDS = 4.0
# Whoever changes something tells us. Looking anyway covers one who died in between.
LOOK_SECONDS = 5.0
EXPIRE_SECONDS = 60.0


class Sync:
    def __init__(self, name: str, store: Store, content_filter: ContentFilter, egress: Egress) -> None:
        self._name, self._store, self._filter, self._egress = name, store, content_filter, egress
        self.ready = threading.Event()
        """Set once the stored labels and policy are in force. No page may pass before."""
        self._listening = threading.Event()
        self._flushing = threading.Lock()
        self._stopping = threading.Event()
        self._asked: queue.SimpleQueue[Question | None] = queue.SimpleQueue()
        self._unanswered: set[Question] = set()
        self._to_rejudge: queue.SimpleQueue[Question] = queue.SimpleQueue()
        self._rejudging: set[Question] = set()
        self._followed = threading.Event()
        self._entries = self._named = 0
        self._expired = -EXPIRE_SECONDS
        self._expired_once = threading.Event()
        self._complaints: dict[str, str] = {}
        self._methods = (
            rpc.JUDGE.served_by(self._judge)
            | rpc.RECENT.served_by(self._recent)
            | rpc.REJUDGE.served_by(partial(rejudge, content_filter.recent, content_filter.models))
            | rpc.STATE.served_by(self._state)
            | rpc.FLUSH.served_by(lambda _: self._flush())
        )

    def start(self) -> None:
        for job in (self._listen, self._follow, self._replay, self._rejudge, self._tidy, self._purge):
            threading.Thread(target=self._repeat, args=(job,), name=job.__name__, daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()
        with suppress(Unavailable):
            self._store.bus.leave(self._name)
            self._flush()

    def _repeat(self, job: Callable[[], None]) -> None:
        while not self._stopping.is_set():
            try:
                job()
                self._complaints.pop(job.__name__, None)
            except Exception as error:
                if not self._complaints and not self._stopping.is_set():
                    known = isinstance(error, WeirError)
                    log.warning("Going on with what is loaded: %s", error, exc_info=not known)
                if job != self._listen:
                    self._complaints[job.__name__] = str(error)
                time.sleep(RETRY_SECONDS)

    def _listen(self) -> None:
        for count, question in enumerate(self._store.bus.listen(self._name)):
            if not count:
                self._listening.set()
                self._asked.put(None)
            if question and question.kind == SETTLE:
                self._asked.put(question)
                if not self._complaints.keys() & {"_follow", "_replay"}:
                    self._store.bus.reply(self._name, question, None, done=False)
            elif question and question.kind == rpc.REJUDGE.name and self.ready.is_set():
                # A question is repeated until it is answered.
                if question not in self._rejudging:
                    self._rejudging.add(question)
                    self._to_rejudge.put(question)
                if "_rejudge" not in self._complaints:
                    self._store.bus.reply(self._name, question, None, done=False)
            elif question and (question.kind == rpc.STATE.name or self.ready.is_set()):
                self._store.bus.reply(self._name, question, self._methods[question.kind](question.body))

    def _rejudge(self) -> None:
        """On a thread of its own, since the one that listens must be free to hear of the next label."""
        question = self._to_rejudge.get()
        try:
            self._store.bus.reply(self._name, question, self._methods[question.kind](question.body))
        finally:
            self._rejudging.remove(question)

    def _judge(self, text: Text) -> Verdict:
        return self._filter.models.verdict(text.words, text.url, explain=True, key=text.page)

    def _recent(self, lookup: Lookup) -> Found:
        if not (found := self._filter.recent.find(lookup.pages, lookup.client)):
            return Found()
        rank, at, page = found
        verdict = self._filter.models.verdict(page, page.url, explain=True)
        return Found(rank, Seen(at, page.url, page.title, words_of(page), verdict))

    def _state(self, _: None) -> WorkerState:
        models = self._filter.models
        if not self.ready.is_set():
            return WorkerState(os.getpid(), False, 0, "", 0, [], None)
        with models.lock:
            categories, standing = list(models.classifier.categories), models.classifier.standing()
        steps, digest = models.position or (0, b"")
        return WorkerState(os.getpid(), True, steps, digest.hex(), self._entries, categories, standing)

    def _follow(self) -> None:
        # Listening comes first, so that no change can fall between what we load and what we hear of.
        self._listening.wait()
        asked = []
        with suppress(queue.Empty):
            asked.append(self._asked.get(timeout=LOOK_SECONDS))
            while True:
                asked.append(self._asked.get_nowait())
        models = self._filter.models
        models.follow()
        if (entries := self._store.log.entries_read) != self._named:
            self._filter.alerting.follow_names(CategoryHistory.read(self._store).now)
            self._named = entries
        if models.position:
            self._entries = self._filter.recent.version = self._store.log.entries_read
        if self._filter.live_policy.follow():
            self._filter.recorder.retention = self._filter.live_policy.retention
            self._expired = -EXPIRE_SECONDS
            self._filter.live_policy.used.set()
        if not self.ready.is_set():
            self._egress.close_off(self._store.link.addresses())
            # The first verdict is slow, and should not be anyone's page.
            models.verdict(read_page(b"<title>Weir</title><p>A first page to read"), "")
            self.ready.set()
        self._unanswered.update(filter(None, asked))
        try:
            self._acknowledge()
        finally:
            self._followed.set()

    def _acknowledge(self) -> None:
        """Each question says how long a replay it will wait for, in steps. None means any."""
        behind = self._filter.models.behind() if self._unanswered else 0
        for question in list(self._unanswered):
            patience = msgspec.msgpack.decode(question.body, type=int | None)
            if not behind or (patience is not None and behind > patience):
                self._unanswered.remove(question)
                self._store.bus.reply(self._name, question, None)

    def _replay(self) -> None:
        """On a thread of its own, since it can take minutes, and no rule or label may wait for it."""
        self._followed.wait()
        self._followed.clear()
        models = self._filter.models
        if not models.position:
            models.replay()
            self._asked.put(None)
        models.save()

    def _flush(self) -> None:
        with self._flushing:
            self._filter.alerting.recorder.flush(self._filter.recorder.retention)
            self._filter.live_policy.tick()
            self._filter.recorder.flush()

    def _tidy(self) -> None:
        self.ready.wait()
        content_filter = self._filter
        if self._expired_once.is_set():
            content_filter.live_policy.used.wait(IDLE_SECONDS)
        time.sleep(FLUSH_SECONDS)
        content_filter.live_policy.used.clear()
        # Early, since a Redis that hangs can keep us from coming round in time.
        content_filter.recent.expire(time.time() + EXPIRE_SECONDS)
        self._flush()
        if time.monotonic() - self._expired > EXPIRE_SECONDS:
            self._expired = time.monotonic()
            Activity(self._store.link).expire(content_filter.recorder.retention)
            self._expired_once.set()
            self._egress.close_off(self._store.link.addresses())

    def _purge(self) -> None:
        """Apart from `_tidy`, since it waits for Redis to rewrite its files."""
        self._expired_once.wait()
        # A hosted Redis may forbid this, and rewrites its files by its own schedule.
        with suppress(Unavailable):
            purge_daily(self._store)
        self._stopping.wait(EXPIRE_SECONDS)
