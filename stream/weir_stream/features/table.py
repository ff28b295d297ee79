"""The token table: a dictionary from words in many languages to English words, and those words' vectors."""

from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from weir_stream.features.bag import Bag, Floats, Keys, Rows, Spelling
from weir_stream.features.batch import Batch

# An entry is 32 bits: some more bits of the key as a check, the entry's kind, and a row.
BUCKET_BITS, BUCKET_ENTRIES = 18, 8
CHECK_BITS, KIND_BITS, ROW_BITS = 12, 4, 16
# The kinds are an English word, one that means something else abroad (Swedish "slut", Dutch "slot"),
# and translations in steps of trust.
ENGLISH, FALSE_FRIEND, FIRST_TRANSLATION = 1, 2, 3
TRUST: Floats = np.array([0, 1, 1, *np.linspace(0, 1, 13)], np.float32)
_TRUST_ABROAD: Floats = np.where(np.arange(len(TRUST)) == FALSE_FRIEND, np.float32(0), TRUST)
# For each kind abroad, then for each in an English text.
_TRUST_BY_PLACE: Floats = np.concatenate([_TRUST_ABROAD, TRUST])
# A text is English if its words' kinds sum to 0 or more here: if half of them are.
_AT_HOME = np.array([-1, 1, 0] + [-1] * (len(TRUST) - FIRST_TRANSLATION), np.float32)

# An unknown word is taken for the known ones that start as it does.
_STEM_LETTERS = np.array([[4, 6, 8], [2, 3, 4]])
# Arrays, because NumPy would convert a plain number at each use.
_BUCKET_SHIFT = np.array(64 - BUCKET_BITS, np.uint64)
_CHECK_SHIFT, _LEAST_CHECK = np.array(32 - CHECK_BITS, np.uint32), np.array(1, np.uint32)
_ROW_MASK, _ROW_SHIFT, _KIND_MASK = map(np.array, ((1 << ROW_BITS) - 1, ROW_BITS, (1 << KIND_BITS) - 1))


class Meanings(msgspec.Struct, frozen=True):
    """For each word of a bag or a batch."""

    rows: Rows
    trust: Floats
    """How well the row's word stands for it, from 0 to 1."""
    english: NDArray[np.bool]
    """Whether it is the row's own word."""
    listed: NDArray[np.bool]
    """Whether the table has the whole word."""
    stemmed: bool
    """Whether any were tried by their first letters."""

    def rarities(self, by_row: Floats, unlisted: float) -> Floats:
        rarities = by_row.take(self.rows)
        rarities[~self.listed] = unlisted
        return rarities


def place_of(keys: Keys) -> tuple[Rows, NDArray[np.uint32]]:
    """The bucket and the check of each key. No check is 0, which marks an empty entry."""
    checks = np.maximum(keys.astype(np.uint32) >> _CHECK_SHIFT, _LEAST_CHECK)
    return (keys >> _BUCKET_SHIFT).view(np.intp), checks


def stems_of(spelling: Spelling, before: Rows, last: Rows) -> tuple[Rows, Keys]:
    """The keys of the words' beginnings, each with its word's number. A word's longest comes last."""
    return spelling.beginnings(before, last, _STEM_LETTERS)


class TokenTable:
    """Read-only, so that any number of models and threads can share one."""

    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self.entries: NDArray[np.uint32] = arrays["entries"]
        self.vectors: NDArray[np.int8] = arrays["vectors"]
        self.scales: Floats = arrays["scales"]
        self.rarities: Floats = arrays["rarities"]

    def meanings(self, words: Bag | Batch) -> Meanings:
        """Each text's language is judged on its own.

        What an English text leaves unlisted is mostly names, and "Clitheroe" must not be taken by its stem.
        """
        if self not in words.looked_up:
            words.looked_up[self] = self._meanings(words, False)
        found: Meanings = words.looked_up[self]
        return found

    def with_stems(self, bag: Bag) -> Meanings:
        """As `meanings`, but an English text's unlisted words are tried by their first letters too."""
        found = self.meanings(bag)
        return found if found.stemmed else self._meanings(bag, True)

    def _meanings(self, words: Bag | Batch, stem_english: bool) -> Meanings:
        entries = np.zeros(len(words.keys), np.intp)
        places, found = self._find(words.keys)
        entries[places] = found
        kinds = _kinds(entries)
        listed, votes = kinds.astype(np.bool), _AT_HOME.take(kinds)
        at_home: bool | NDArray[np.bool]
        if isinstance(words, Bag):
            at_home = float(np.add.reduce(votes)) >= 0
        else:
            at_home = words.of_words(words.totals(votes) >= 0)
        unknown = (~listed if stem_english else ~(listed | at_home)).nonzero()[0]
        if len(unknown):
            stemmed, keys = stems_of(words.spelling, words.before.take(unknown), words.last.take(unknown))
            places, found = self._find(keys)
            entries[unknown.take(stemmed.take(places))] = found
            kinds = _kinds(entries)
        english = listed & (kinds <= ENGLISH + at_home * (FALSE_FRIEND - ENGLISH))
        trust = _TRUST_BY_PLACE.take(kinds + at_home * len(TRUST))
        return Meanings(entries & _ROW_MASK, trust, english, listed, len(unknown) > 0)

    def english_rows(self, keys: Keys) -> tuple[Rows, Rows]:
        """The places of the keys that are English words, and their rows."""
        places, entries = self._find(keys)
        english = _kinds(entries) < FIRST_TRANSLATION
        return places[english], entries[english] & _ROW_MASK

    def _find(self, keys: Keys) -> tuple[Rows, Rows]:
        """The places of the keys that have an entry, and their entries."""
        buckets, checks = place_of(keys)
        entries = self.entries.take(buckets, 0).ravel()
        hits = (entries >> _CHECK_SHIFT == checks.repeat(BUCKET_ENTRIES)).nonzero()[0]
        return hits // BUCKET_ENTRIES, entries.take(hits).astype(np.intp)

    def vector(self, rows: Rows, weights: Floats) -> Floats:
        """The weighted mean of the rows' vectors, of length 1, or 0 if none has any weight."""
        return unit((weights * self.scales.take(rows)).dot(self.vectors.take(rows, 0).astype(np.float32)))


def _kinds(entries: Rows) -> Rows:
    return entries >> _ROW_SHIFT & _KIND_MASK


def unit(values: Floats) -> Floats:
    length = float(values.dot(values)) ** 0.5
    return values / length if length else values
