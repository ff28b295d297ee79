"""The classifier for programs: the proxy's models and labels, kept in memory and in one file."""

import gzip
import os
import tempfile
import threading
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self

import msgspec

from weir_stream.ensemble.classifier import Classifier
from weir_stream.ensemble.settings import ModelSettings
from weir_stream.errors import BadValue, NotFound, WeirError
from weir_stream.features.words import Words, words_of
from weir_stream.host_verdict import host_verdict
from weir_stream.labelled import apply_step, with_labels
from weir_stream.page.given import given_page
from weir_stream.store.ledger import Label, Ledger, Undo
from weir_stream.store.lessons import Lesson, check_categories, label_of, same_label
from weir_stream.verdict import Verdict

_FORMAT = 1
# A snapshot takes as long as learning a dozen labels, and a few megabytes. The last two are kept.
SNAPSHOT_STEPS = 64


class _Versioned(msgspec.Struct):
    format: int


class _File(_Versioned):
    """Labels and words, and no weights: those would fit only the starter that they were learned on."""

    blank: bool
    labels: list[tuple[Label, Words]]


class PageClassifier:
    """The shipped starter, plus the labels that it is given. Threads may share one.

    >>> model = PageClassifier()
    >>> model.classify(text="Roulette, slots and poker. Bet now for a bonus.").category
    'gambling'
    >>> _ = model.learn(text="knitting yarn wool needles crochet", label="crafts")
    >>> model.classify(text="How to knit a scarf from soft merino wool").category
    'crafts'
    """

    def __init__(self, settings: Mapping[str, Any] | None = None, *, blank: bool = False) -> None:
        """`settings` is the `[models]` table of weir.toml. With `blank`, there are no categories at first."""
        try:
            self._settings = msgspec.convert(settings or {}, ModelSettings)
        except msgspec.ValidationError as error:
            raise BadValue(f"settings: {error}") from None
        self._blank = blank
        self._lock = threading.Lock()
        self._ledger = Ledger()
        self._words: dict[str, Words] = {}
        self._snapshots: list[tuple[int, bytes, bytes]] = []
        """Each with the number and the digest of the steps that it has learned."""
        self._start()

    @property
    def categories(self) -> list[str]:
        """Topics and harms together."""
        with self._lock:
            return self._current().categories

    def classify(
        self,
        *,
        html: str | bytes | None = None,
        text: str | None = None,
        title: str | None = None,
        url: str | None = None,
        evidence: bool = True,
    ) -> Verdict:
        """Fetches nothing: a `url` alone is judged by its host name."""
        page = given_page(html=html, text=text, title=title, url=url)
        with self._lock:
            classifier, overrides = self._current(), self._ledger.overrides
            if html is None and text is None and title is None:
                return with_labels(host_verdict(classifier, page, evidence), overrides, page.url)
            verdict = classifier.verdict(page, evidence)
            key = Lesson(words_of(page), "").key if overrides and not url else ""
            return with_labels(verdict, overrides, (url or "").strip(), key)

    def classify_many(
        self, pages: Iterable[str | Mapping[str, Any]], *, evidence: bool = False
    ) -> list[Verdict]:
        """A verdict for each page, in order. A page is a text, or a mapping like a line of a corpus."""
        return [self.classify(**given, evidence=evidence) for given, _ in _records(pages)]

    def learn(
        self,
        *,
        label: str,
        html: str | bytes | None = None,
        text: str | None = None,
        title: str | None = None,
        url: str | None = None,
    ) -> str:
        """Gives the label's id, for `undo`. A later label for the same page replaces it."""
        return self.learn_many([{"label": label, "html": html, "text": text, "title": title, "url": url}])[0]

    def learn_many(self, pages: Iterable[Mapping[str, Any]]) -> list[str]:
        """Learns all of them, in order, or none if one is not valid."""
        lessons = []
        for given, category in _records(pages):
            if not isinstance(category, str):
                raise BadValue(f"a page to learn needs a label that is a string, not {category!r}")
            page = given_page(**given)
            lessons.append(Lesson(words_of(page), category, (given["url"] or "").strip()))
        labels = [label_of(lesson) for lesson in lessons]
        ids = []
        with self._lock:
            check_categories(self._ledger, labels)
            for label, lesson in zip(labels, lessons, strict=True):
                if not (known := same_label(self._ledger, label)):
                    self._add([(label, lesson.words)])
                ids.append((known or label).id)
        return ids

    def undo(self, label_id: str) -> None:
        """Afterwards the verdicts are exactly what they would be had the label never been given."""
        with self._lock:
            if self._words.pop(label_id, None) is None:
                raise NotFound(f"there is no label with the id {label_id!r}")
            self._ledger.extend([Undo(label_id, time.time())])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the labels, with their pages' word counts. An earlier file stays whole if that fails."""
        with self._lock:
            labels = [(self._ledger.labels[id], words) for id, words in self._words.items()]
        data = gzip.compress(msgspec.json.encode(_File(_FORMAT, self._blank, labels)), 6)
        with tempfile.NamedTemporaryFile(dir=Path(path).parent, delete_on_close=False) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
            os.replace(file.name, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str], settings: Mapping[str, Any] | None = None) -> Self:
        """Learns the labels of a saved file again, on top of this version's starter."""
        try:
            data = gzip.decompress(Path(path).read_bytes())
            if (found := msgspec.json.decode(data, type=_Versioned).format) != _FORMAT:
                raise WeirError(f"{path} is in format {found}, and this Weir reads {_FORMAT}: upgrade Weir")
            saved = msgspec.json.decode(data, type=_File)
        except (gzip.BadGzipFile, EOFError, zlib.error, msgspec.DecodeError):
            raise WeirError(f"{path} is damaged, or is not a file that PageClassifier saved") from None
        model = cls(settings, blank=saved.blank)
        model._add(saved.labels)
        model._current()
        return model

    def _add(self, labels: list[tuple[Label, Words]]) -> None:
        self._words |= {label.id: words for label, words in labels}
        self._ledger.extend(label for label, _ in labels)

    def _start(self) -> None:
        """From the latest snapshot whose labels all still stand."""
        chain = self._ledger.chain
        self._snapshots = [each for each in self._snapshots if chain[each[0] : each[0] + 1] == [each[1]]]
        if self._snapshots:
            self._learned, self._digest, data = self._snapshots[-1]
            self._classifier = Classifier.from_bytes(data, self._settings)
        else:
            self._classifier = (Classifier.blank if self._blank else Classifier.starter)(self._settings)
            self._learned, self._digest = 0, b""

    def _current(self) -> Classifier:
        """Learns the new labels. After an undo or a relabelling, it learns those since a snapshot again."""
        steps, chain = self._ledger.steps, self._ledger.chain
        if chain[self._learned : self._learned + 1] != [self._digest]:
            self._start()
        for step in steps[self._learned :]:
            apply_step(self._classifier, step, self._words[step.id] if isinstance(step, Label) else None)
            self._learned += 1
            self._digest = chain[self._learned]
            due = self._learned % SNAPSHOT_STEPS == 0 and len(steps) - self._learned < 2 * SNAPSHOT_STEPS
            if due and (data := self._classifier.to_bytes()):
                self._snapshots = [*self._snapshots[-1:], (self._learned, self._digest, data)]
        return self._classifier


def _records(pages: Iterable[str | Mapping[str, Any]]) -> Iterator[tuple[dict[str, Any], object]]:
    if isinstance(pages, str | bytes | Mapping):
        raise BadValue("give a list of pages, not one page")
    for page in pages:
        record = {"text": page} if isinstance(page, str) else page
        if not isinstance(record, Mapping):
            raise BadValue(f"a page is a text or a mapping, not {type(page).__name__}")
        yield {name: record.get(name) for name in ("html", "text", "title", "url")}, record.get("label")
