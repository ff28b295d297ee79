"""The words of many texts in one set of arrays, so that a hundred short ones cost little more than a page."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from weir_stream.features.bag import Bag, Floats, Keys, Rows, Spelling, among_highest, distinct, mixed
from weir_stream.features.letters import BREAK, BREAK_MARK, letters_of
from weir_stream.features.words import WORD_LETTERS

# For each of `FIELDS`. They are not the user's text options, so that no setting weakens the harm models.
_FIELD_WEIGHTS = np.array([2, 1.5, 1, 0.7, 1.5, 0.7, 1], np.float32)
_HALF = np.array(32, np.uint64)


class Batch(msgspec.Struct, frozen=True):
    """Each text's distinct words, text after text."""

    size: int
    spelling: Spelling
    before: Rows
    last: Rows
    keys: Keys
    counts: Floats
    owners: Rows
    """The number of each word's text."""
    lengths: Floats
    """For each text, its number of distinct words."""
    looked_up: dict[object, Any] = {}
    """As in `Bag`."""

    @classmethod
    def of_bag(cls, bag: Bag) -> "Batch":
        counts, owners = _FIELD_WEIGHTS.dot(bag.counts), np.zeros(len(bag.keys), np.intp)
        lengths = np.array([len(owners)], np.float32)
        return cls(1, bag.spelling, bag.before, bag.last, bag.keys, counts, owners, lengths, bag.looked_up)

    @classmethod
    def of_texts(cls, texts: Sequence[str]) -> "Batch":
        """
        >>> batch = Batch.of_texts(["spin spin", "", "spin"])
        >>> batch.owners.tolist(), batch.counts.tolist()
        ([0, 2], [2.0, 1.0])
        """
        spelling = Spelling(letters_of(f" {BREAK} ".join(text.replace(BREAK, " ") for text in texts)))
        kept = spelling.last - spelling.before <= WORD_LETTERS
        before, last = spelling.before[kept], spelling.last[kept]
        owners = (spelling.letters == BREAK_MARK).nonzero()[0].searchsorted(last)
        keys = spelling.keys(before, last)
        _, firsts, places = distinct(mixed(keys + owners.astype(np.uint64)))
        order = firsts.argsort()
        firsts, counts = firsts.take(order), np.bincount(places).take(order).astype(np.float32)
        before, last, keys, owners = before[firsts], last[firsts], keys[firsts], owners[firsts]
        lengths = np.bincount(owners, minlength=len(texts)).astype(np.float32)
        return cls(len(texts), spelling, before, last, keys, counts, owners, lengths)

    def word(self, place: int) -> str:
        return self.spelling.word(self.before[place], self.last[place])

    def totals(self, values: Floats) -> Floats:
        """The sum of a number for each word, by text."""
        if self.size == 1:
            return np.add.reduce(values, keepdims=True)
        return np.bincount(self.owners, values, self.size).astype(np.float32)

    def of_words(self, by_text: NDArray[Any]) -> NDArray[Any]:
        """For each word, its text's value. That of a lone text is left to be broadcast."""
        return by_text.reshape(()) if self.size == 1 else by_text.take(self.owners)

    def sums(self, places: Rows, weights: Floats, rows: Floats) -> Floats:
        """By text, the weighted sum of some rows, each of which belongs to the word at one of `places`."""
        if self.size == 1:
            return weights[None].dot(rows)  # type: ignore[no-any-return]
        owners = self.owners.take(places)
        order = owners.argsort(kind="stable")
        starts = np.diff(owners.take(order), prepend=-1).nonzero()[0]
        sums = np.zeros((self.size, rows.shape[1]), np.float32)
        sums[owners.take(order.take(starts))] = np.add.reduceat(
            (rows * weights[:, None]).take(order, 0), starts
        )
        return sums

    def weightiest(self, weights: Floats, most: int) -> Rows:
        """The places of each text's `most` weightiest words, in their order."""
        if len(weights) <= most:
            return np.arange(len(weights))
        # Positive floats rank as their bits do. Ties go to the key, so the order of the words has no say.
        merits = weights.view(np.uint32).astype(np.uint64) << _HALF | self.keys >> _HALF
        if self.size == 1:
            return among_highest(merits, most).nonzero()[0]
        order = (~merits).argsort()
        order = order.take(self.owners.take(order).argsort(kind="stable"))
        ranks = np.arange(len(order)) - self.owners.searchsorted(self.owners)
        return np.asarray(np.sort(order[ranks < most]))


def spread(sizes: Rows) -> tuple[Rows, Rows]:
    """For runs of these sizes laid end to end, each item's run and its place in it.

    >>> [each.tolist() for each in spread(np.array([2, 0, 1]))]
    [[0, 0, 2], [0, 1, 0]]
    """
    runs = np.arange(len(sizes)).repeat(sizes)
    return runs, np.arange(len(runs)) - (sizes.cumsum() - sizes).take(runs)
