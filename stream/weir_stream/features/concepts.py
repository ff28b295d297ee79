"""Finds the words and phrases of a multilingual word list, each of which stands for a concept."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from weir_stream import packing
from weir_stream.features.bag import HANGUL, Floats, Rows
from weir_stream.features.batch import Batch
from weir_stream.features.table import Meanings

__all__ = ["BEGINNINGS", "HANGUL", "Concepts"]

# The lengths that a listed beginning can have: in an alphabet, and in Korean.
BEGINNINGS = np.array([[4, 5, 6, 7, 8, 10], [2, 3, 4, 5, 6, 7]])
# Word order is not kept, so a phrase is found when all its words are. In a text of more words than this that
# is more and more by chance, but for the overlapping pairs of a script without spaces.
_PHRASE_REACH = 24
# In a text of more words than this, a phrase would count for under a hundredth, and is not looked for.
_PHRASE_LIMIT = 10 * _PHRASE_REACH
_FILTER_BITS = 18
_FILTER_SHIFT = np.array(64 - _FILTER_BITS, np.uint64)


class _Entry(NamedTuple):
    pieces: frozenset[int]
    """The keys of its words, beginnings of words, or pairs of characters."""
    first: int
    """The piece to whose word it is credited."""
    concept: int
    loose: bool
    """Whether it is a phrase of several words."""


class Concepts:
    """`arrays` are those of `starter.build.concepts`."""

    def __init__(self, count: int, arrays: packing.Arrays) -> None:
        self.count = count
        self._by_row: Rows = arrays["by_row"].astype(np.intp)
        keys, pieces = arrays["pieces"].tolist(), defaultdict[int, list[int]](list)
        for key, entry in zip(keys, arrays["entries"].tolist(), strict=True):
            pieces[entry].append(key)
        # Each entry is filed under the piece that the fewest others have, so that few are tried in vain.
        uses, concepts, loose = Counter(keys), arrays["concepts"].tolist(), arrays["loose"].tolist()
        self._entries: dict[int, list[_Entry]] = {}
        for entry, its in pieces.items():
            filed = self._entries.setdefault(min(its, key=uses.__getitem__), [])
            filed.append(_Entry(frozenset(its), its[0], concepts[entry], loose[entry]))
        # Most words are in no entry, and these tell so without a search. Common words are in phrases alone.
        cells, in_phrase = arrays["pieces"] >> _FILTER_SHIFT, arrays["loose"].take(arrays["entries"])
        self._filter, self._filter_of_long = np.zeros((2, 1 << _FILTER_BITS), np.bool)
        self._filter[cells] = self._filter_of_long[cells[~in_phrase]] = True

    def find(self, batch: Batch, meanings: Meanings) -> tuple[Rows, Rows, Floats]:
        """The place of each word that stands for a concept, the concept, and how surely.

        A word that is not listed stands for what its English translation does.
        """
        places: list[int] = []
        concepts: list[int] = []
        trust: list[float] = []
        translated, lengths = self._by_row.take(meanings.rows), batch.lengths.tolist()
        for owner, present in self._candidates(batch, meanings, min(lengths) > _PHRASE_LIMIT).items():
            keys, length = present.keys(), lengths[owner]
            for key in keys & self._entries.keys():
                for pieces, first, concept, loose in self._entries[key]:
                    if not (loose and length > _PHRASE_LIMIT) and keys >= pieces:
                        surely = min(1, _PHRASE_REACH / length) ** 2 if loose else 1
                        places.append(present[first])
                        concepts.append(concept)
                        trust.append(surely)
                        if surely == 1:
                            translated[present[first]] = 0
        others = np.logical_and(translated, meanings.trust).nonzero()[0]
        return (
            np.array(places + others.tolist(), np.intp),
            np.array(concepts + (translated.take(others) - 1).tolist(), np.intp),
            np.array(trust + np.square(meanings.trust.take(others)).tolist(), np.float32),
        )

    def _candidates(self, batch: Batch, meanings: Meanings, long: bool) -> dict[int, dict[int, int]]:
        """By text, the keys that may be pieces, each with the place of the first word that has it."""
        # An English word is never taken by its beginning, which is listed for some other language.
        foreign = (~meanings.english).nonzero()[0]
        words, begun = batch.spelling.beginnings(
            batch.before.take(foreign), batch.last.take(foreign), BEGINNINGS
        )
        keys = np.concatenate([batch.keys, begun])
        cells = (keys >> _FILTER_SHIFT).view(np.intp)
        likely = (self._filter_of_long if long else self._filter).take(cells).nonzero()[0]
        places = np.concatenate([np.arange(len(batch.keys)), foreign.take(words)]).take(likely)
        candidates: dict[int, dict[int, int]] = defaultdict(dict)
        found = batch.owners.take(places).tolist(), keys.take(likely).tolist(), places.tolist()
        for owner, key, place in zip(*found, strict=True):
            candidates[owner].setdefault(key, place)
        return candidates
