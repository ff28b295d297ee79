"""Figures from the label log. They are the same on every node, and a replay changes none of them."""

from collections import Counter

import msgspec

from weir_proxy.policy_store.category_history import CategoryHistory
from weir_stream.store.ledger import Label, Ledger
from weir_stream.store.log import Log

SOURCES = ("hotkey", "console", "review", "random", "suggestion", "description", "api", "import", "other")


class Labelling(msgspec.Struct, frozen=True):
    given: dict[str, int]
    """By source, whether they still stand or not."""
    undos: int
    standing: dict[str, int]
    """By category."""
    sample: list[tuple[int, bool]]
    """For each random page that was labelled: how many labels had been learned, and if Weir was right."""
    renamed: dict[str, str]
    """The present name of each category that has had another."""


def _source(label: Label) -> str:
    """An import's own source is the name of a file."""
    return "import" if label.batch else label.source if label.source in SOURCES else "other"


def labelling_of(ledger: Ledger) -> Labelling:
    sample: list[tuple[int, bool]] = []
    learned = 0
    for step in ledger.steps:
        if isinstance(step, Label):
            learned += 1
            if step.source == "random" and not step.batch:
                sample.append((learned, step.category == step.was))
    renamed = {old: new for old, new in CategoryHistory(ledger.outline).retired.items() if new}
    given = dict.fromkeys(SOURCES, 0) | Counter(map(_source, ledger.labels.values()))
    standing = ledger.overrides.categories.copy()
    return Labelling(given, len(ledger.undone), standing, sample, renamed)


class LabellingReader:
    """Goes through the labels again only when the log has changed."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._held: tuple[tuple[int, bytes], Labelling] | None = None

    def __call__(self) -> Labelling:
        with self._log.current() as ledger:
            version = self._log.entries_read, ledger.chain[-1]
            if not self._held or self._held[0] != version:
                self._held = version, labelling_of(ledger)
            return self._held[1]
