"""A page's words as arrays of keys. No word becomes a Python string, which is what makes a verdict cheap."""

from collections.abc import Iterable
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from weir_stream.features.letters import BREAK, BREAK_MARK, SPACE, Letters, highest, letters_of, text_of
from weir_stream.features.words import FIELDS, WORD_LETTERS, Words, texts_of
from weir_stream.page.page import Page

type Keys = NDArray[np.uint64]
type Rows = NDArray[np.intp]
type Floats = NDArray[np.float32]

_BASE = 0x9E3779B97F4A7C15
# Arrays, because NumPy would convert a plain number at each use.
_MIXER, _FIRST_SHIFT, _SECOND_SHIFT = (np.array(each, np.uint64) for each in (0xD6E8FEB86659FD93, 32, 29))
# Korean writes a syllable as one letter.
HANGUL = 0xAC00

# Capitals drop Greek accents, Turkish has two kinds of i, and Persian and Arabic keyboards differ.
_ALIKE = np.arange(0x700, dtype=np.uint32)
_ALIKE[[ord(c) for c in "άέήίόύώϊϋΐΰςёıيكى"]] = [ord(c) for c in "αεηιουωιυιυσеiیکی"]


@cache
def _powers(bits: int) -> tuple[Keys, Keys]:
    """The powers of the base, and their inverses, modulo 2**64."""
    size, inverse = 1 << bits, pow(_BASE, -1, 1 << 64)
    return np.full(size, _BASE, np.uint64).cumprod(dtype=np.uint64), np.full(
        size, inverse, np.uint64
    ).cumprod(dtype=np.uint64)


def mixed(keys: Keys) -> Keys:
    keys = (keys ^ (keys >> _FIRST_SHIFT)) * _MIXER
    return keys ^ (keys >> _SECOND_SHIFT)


class Spelling:
    """Running sums over a text, from which the key of any stretch of it takes one subtraction."""

    def __init__(self, letters: Letters) -> None:
        self.letters = letters
        if highest(letters) > 0x130:
            letters = np.where(letters < len(_ALIKE), _ALIKE.take(letters, mode="clip"), letters)
        powers, self._inverses = _powers(max(len(letters).bit_length(), 14))
        self._sums = (powers[: len(letters)] * letters).cumsum()
        lettered = letters > SPACE
        edges = (lettered[1:] != lettered[:-1]).nonzero()[0]
        # A word is letters[before + 1 : last + 1].
        self.before, self.last = edges[::2], edges[1::2]

    def keys(self, before: Rows, last: Rows) -> Keys:
        return mixed((self._sums.take(last) - self._sums.take(before)) * self._inverses.take(before))

    def beginnings(self, before: Rows, last: Rows, lengths: Rows) -> tuple[Rows, Keys]:
        """The keys of the words' first letters, each with its word's number, and unlike those of whole words.

        `lengths` has a rising row for alphabets, and one for Korean.
        """
        each = lengths.take(self.letters.take(last) >= HANGUL, 0)
        fitting = (each <= (last - before)[:, None]).ravel().nonzero()[0]
        words = fitting // lengths.shape[1]
        before = before.take(words)
        return words, mixed(self.keys(before, before + each.take(fitting)))

    def word(self, before: int, last: int) -> str:
        return text_of(self.letters[before + 1 : last + 1])


def spelling_of(words: Iterable[str]) -> Spelling:
    """Of words that `letters_of` has already folded and cut."""
    return Spelling(np.frombuffer(f" {' '.join(words)} ".encode("utf-32-le"), np.uint32))


def keys_of(words: Iterable[str]) -> Keys:
    spelling = spelling_of(words)
    return spelling.keys(spelling.before, spelling.last)


class Bag:
    """The distinct words of a page, in the order of their keys, and their counts in each of `FIELDS`.

    A page and its `Words` give the same bag.

    >>> bag = Bag(Page(title="Spin", body="Spin, spin!"))
    >>> bag.word(0), bag.counts.tolist()
    ('spin', [[1.0], [0.0], [2.0], [0.0], [0.0], [0.0], [0.0]])
    """

    def __init__(self, page: Page | Words) -> None:
        if isinstance(page, Page):
            spelling = Spelling(letters_of(BREAK.join(texts_of(page))))
            fields = (spelling.letters == BREAK_MARK).nonzero()[0].searchsorted(spelling.last)
            times = None
        else:
            counts: list[dict[str, int]] = [getattr(page, field) for field in FIELDS]
            spelling = spelling_of(chain.from_iterable(counts))
            fields = np.arange(len(FIELDS)).repeat([len(field) for field in counts])
            times = np.fromiter(chain.from_iterable(map(dict.values, counts)), np.float64, len(fields))
        before, last = spelling.before, spelling.last
        if len(last) and highest(lengths := last - before) > WORD_LETTERS:
            kept = lengths <= WORD_LETTERS
            before, last, fields = before[kept], last[kept], fields[kept]
            times = None if times is None else times[kept]
        self.keys, first, places = distinct(spelling.keys(before, last))
        size = len(self.keys)
        tally = np.bincount(fields * size + places, times, len(FIELDS) * size)
        self.counts: Floats = tally.astype(np.float32).reshape(len(FIELDS), size)
        self.spelling, self.before, self.last = spelling, before.take(first), last.take(first)
        # What each token table made of these words. The topics and the harms both ask.
        self.looked_up: dict[object, Any] = {}

    def word(self, place: int) -> str:
        return self.spelling.word(self.before[place], self.last[place])


def distinct(keys: Keys) -> tuple[Keys, Rows, Rows]:
    """As `np.unique` with its index and inverse, but quicker.

    Sorting is far quicker than ranking, so each key carries its place in its lowest bits.
    """
    size = len(keys)
    bits = max(size.bit_length(), 16)
    low = np.array((1 << bits) - 1, np.uint64)
    packed = keys & ~low | np.arange(size, dtype=np.uint64)
    packed.sort()
    order = (packed & low).view(np.intp)
    edges = np.empty(size + 1, np.bool)
    edges[0] = edges[-1] = True
    np.greater(packed[1:] ^ packed[:-1], low, edges[1:-1])
    starts = edges.nonzero()[0]
    firsts = order.take(starts[:-1])
    places = np.empty(size, np.intp)
    places[order] = np.arange(len(firsts)).repeat(starts[1:] - starts[:-1])
    return keys.take(firsts), firsts, places


def among_highest(values: NDArray[Any], count: int) -> NDArray[np.bool]:
    """Whether each value is as high as the `count`th highest."""
    ranked = values.copy()
    ranked.partition(-count)
    return values >= ranked[-count, ...]
