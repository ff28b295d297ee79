"""A process's own copy of the models, kept equal to the starter plus the labels that stand.

New labels are learned on top. Any other change needs a replay, which can take minutes. It is done on a
second copy, while labelled pages are settled already and provisional models judge the rest.
"""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import batched
from typing import NamedTuple

from weir_stream.address import page_key
from weir_stream.ensemble.classifier import Classifier
from weir_stream.ensemble.settings import ModelSettings
from weir_stream.errors import WeirError
from weir_stream.features.words import Words
from weir_stream.labelled import WordsMissing, apply_step, with_labels
from weir_stream.page.page import Page
from weir_stream.store import snapshots
from weir_stream.store.ledger import Label, Overrides, Step
from weir_stream.store.log import intact_words
from weir_stream.store.store import Store
from weir_stream.verdict import Verdict

# This many steps are learned by the live models. More are learned aside, and swapped in.
LIVE_STEPS = 16
# The most labels that a starting process gives its provisional models. Each takes 1 to 3 ms.
PROVISIONAL_LABELS = 256
WORDS_AT_ONCE = 100
# After this many steps the thread that serves pages gets its turn. Giving way costs a tenth of a step.
STEPS_A_TURN = 4

type Position = tuple[int, bytes]
"""A number of steps, and their digest."""


class _Target(NamedTuple):
    """The ledger's steps and chain at one moment."""

    steps: list[Step]
    chain: list[bytes]

    @property
    def end(self) -> Position:
        return len(self.steps), self.chain[-1]

    def passes(self, position: Position) -> bool:
        count, digest = position
        return count < len(self.chain) and self.chain[count] == digest


class Follower:
    """Call `follow` or `catch_up` first. One other thread may `replay`, and any may ask for verdicts."""

    classifier: Classifier
    """Hold `lock` to use it while another thread may be learning."""

    def __init__(self, store: Store, settings: ModelSettings) -> None:
        self._store = store
        self._settings = settings
        self._snapshots = snapshots.Snapshots(store.link, Classifier.fingerprint(settings))
        self.lock = threading.Lock()
        self.overrides = Overrides()
        self.position: Position | None = None
        """What the models have learned. None while they are provisional."""
        # Held to move the target or to swap the models, and never for the length of a replay.
        self._following = threading.RLock()
        self._target: _Target | None = None
        self._replayed: Position = (0, b"")
        self._unsaved: dict[str, bytes] = {}
        self._saved: Position | None = None

    def verdict(self, page: Page | Words, url: str, explain: bool = False, key: str = "") -> Verdict:
        """What the models say, unless a person has labelled this page or its site.

        `key` is the page's key, where `url` has lost its query.
        """
        with self.lock:
            verdict = self.classifier.verdict(page, explain)
        return with_labels(verdict, self.overrides, url, key)

    def harms_of(self, texts: Sequence[str]) -> list[dict[str, float]]:
        """The probability of each harm in each of some short texts, such as searches or a feed's items."""
        with self.lock:
            return self.classifier.harms_of(texts)

    def harms_of_host(self, host: str) -> dict[str, float]:
        """The probability of each harm by the host's name alone. It does not wait for the lock."""
        return self.classifier.harms_of_host(host)

    def known_category(self, host: str) -> str:
        """What labels say of a whole site: one that covers it, or else the one on its front page."""
        if not self.overrides:
            return ""
        label = self.overrides.for_site(host) or self.overrides.pages.get(page_key(f"https://{host}/"))
        return label.category if label else ""

    def catch_up(self, progress: Callable[[int, int], None] | None = None) -> None:
        """Applies all that is in the log, however long that takes."""
        self.follow()
        self.replay(progress)

    def follow(self) -> None:
        """Puts the log in force in a second or two. If the models are left provisional, `replay` is due."""
        with self._following:
            with self._store.log.current() as ledger:
                old, overrides = self._target, ledger.overrides
                if old and old.end == (len(ledger.steps), ledger.chain[-1]):
                    self.overrides = overrides
                    return
                target = _Target(list(ledger.steps), list(ledger.chain))
            # Until this is through, the models match no known place in the log, and a retry starts afresh.
            self._target = None
            if old and (new := _added(old, target)) is not None:
                classifier, most = self.classifier, LIVE_STEPS
                exact = self.position is not None and target.passes(self.position)
            else:
                classifier, count = self._restore(target)
                new, exact = target.steps[count:], True
                most = snapshots.SHORT_REPLAY if len(new) <= snapshots.SHORT_REPLAY else PROVISIONAL_LABELS
            if len(new) > most:
                # The log's lock keeps other threads from adding to `overrides` meanwhile.
                with self._store.log.current():
                    standing = list(overrides.pages.values())
                new, exact = _sample(new, standing, most), False
            count = len(target.steps) - len(new)
            for step, words in self._with_words(new):
                count += 1
                try:
                    with self.lock:
                        apply_step(classifier, step, words)
                except WordsMissing:
                    exact = False
                if exact:
                    self._snapshot(classifier, count, target)
            self.classifier, self.overrides, self._target = classifier, overrides, target
            self.position = target.end if exact else None

    def behind(self) -> int:
        """About how many steps `replay` has still to learn. 0 only if the models are exact."""
        with self._following:
            if self.position or not (target := self._target):
                return 0
            replayed = self._replayed
            done = replayed[0] if target.passes(replayed) else 0
            return max(1, len(target.steps) - max([done, *self._snapshots.counts(target.chain)]))

    def replay(self, progress: Callable[[int, int], None] | None = None) -> None:
        """Makes the models exact. `progress` hears how many steps are done, and of how many."""
        classifier, missed = None, None
        while True:
            with self._following:
                if self.position or not (target := self._target):
                    return
                if classifier and self._replayed == target.end:
                    self.classifier, self.position, self._replayed = classifier, target.end, (0, b"")
                    return
            # The log moves on meanwhile. Only a change to what is learned already sends us back.
            if not classifier or not target.passes(self._replayed):
                classifier, count = self._restore(target)
                self._replayed = count, target.chain[count]
            try:
                self._replay_some(classifier, target)
            except WordsMissing as error:
                if error.args == missed:
                    raise WeirError(
                        f"the words of label {missed[0]} are missing or damaged: undo it"
                    ) from None
                missed = error.args
                self.follow()
            if progress:
                progress(self._replayed[0], len(target.steps))

    def save(self) -> None:
        """Stores the snapshots that learning made. It is apart so that no acknowledgement waits for it."""
        with self._following:
            if not self._target or self.position in (None, self._saved):
                return
            steps, chain = self._target
            unsaved, self._unsaved, self._saved = self._unsaved, {}, self.position
            wanted = {snapshots.name(mark, chain) for mark in snapshots.marks(len(steps))}
            self._snapshots.keep(wanted, unsaved)

    def _replay_some(self, classifier: Classifier, target: _Target) -> None:
        count = self._replayed[0]
        for step, words in self._with_words(target.steps[count : count + WORDS_AT_ONCE]):
            apply_step(classifier, step, words)
            count += 1
            self._replayed = count, target.chain[count]
            self._snapshot(classifier, count, target)

    def _with_words(self, steps: Sequence[Step]) -> Iterator[tuple[Step, Words | None]]:
        for some in batched(steps, WORDS_AT_ONCE):
            packed = self._store.log.packed_words([step.id for step in some if isinstance(step, Label)])
            for number, step in enumerate(some, 1):
                yield step, intact_words(packed.get(step.id, b"")) if isinstance(step, Label) else None
                if not number % STEPS_A_TURN:
                    time.sleep(0)

    def _snapshot(self, classifier: Classifier, count: int, target: _Target) -> None:
        if count in snapshots.marks(len(target.steps)) and (data := classifier.to_bytes()):
            self._unsaved[snapshots.name(count, target.chain)] = data

    def _restore(self, target: _Target) -> tuple[Classifier, int]:
        for count, data in self._snapshots.usable(target.chain):
            return Classifier.from_bytes(data, self._settings), count
        return Classifier.starter(self._settings), 0


def _added(old: _Target, new: _Target) -> list[Step] | None:
    """The steps that are new. None if a change of categories is gone, as after a restore or a failover.

    Models that keep such a change would give verdicts under names that the policy no longer has.
    """
    if new.passes(old.end):
        return new.steps[len(old.steps) :]
    had = set(old.steps)
    if any(not isinstance(step, Label) for step in had.difference(new.steps)):
        return None
    return [step for step in new.steps if step not in had]


def _sample(steps: Sequence[Step], standing: Sequence[Label], most: int) -> list[Step]:
    """Each change of categories, and each category's latest labels: `most` in all, and at least one each."""
    ids = {step.id for step in steps if isinstance(step, Label)}
    labels = [label for label in standing if label.id in ids]
    share = max(1, most // max(1, len({label.category for label in labels})))
    taken, chosen = Counter[str](), set()
    for label in reversed(labels):
        if taken[label.category] < share:
            taken[label.category] += 1
            chosen.add(label.id)
    return [step for step in steps if not isinstance(step, Label) or step.id in chosen]
