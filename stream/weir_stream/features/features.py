"""What the models see of a page: weighted terms, and one dense vector."""

import math
import re
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from weir_stream.address import host_of
from weir_stream.features.bag import Bag, Floats, Rows, among_highest, keys_of, mixed
from weir_stream.features.host_words import with_host_words
from weir_stream.features.lexicon import Lexicon
from weir_stream.features.options import TextOptions
from weir_stream.features.table import Meanings, TokenTable, unit
from weir_stream.features.words import FIELDS, Words, words_of
from weir_stream.page.page import Page

# The table's English words are the first terms. All others are hashed into the rest.
TERMS = 1 << 16
# A page with less substance than this is small: its site starts to matter.
SMALL = 12.0

# The words of sign-in forms, bot checks, cookie notices and errors. They say nothing of a page's topic.
BOILERPLATE = Path(__file__).with_name("boilerplate.txt")
# A word in one of these fields is a further term of its own: "home" in a title is not "home" in a menu.
_MARKED = ("title", "headings", "address")
# Below this, the words that are run together in the host's name are looked for.
BY_NAME = 2 * SMALL
ADDRESS, _WORD = FIELDS.index("address"), re.compile(r"[^\W\d_]+")
_UNLISTED_RARITY = 7.0
# A word this rare, once in 16,000 running words or less, is fully telling.
_TELLING_RARITY = 4.0
# A word that the table does not understand still tells this much.
_LEAST_BELIEF = 0.3
# Only a page's weightiest words are heard. Further ones cost time, and change few verdicts.
_WORDS = 250
# The table knows about nine words in ten of a page in one of its languages.
_COVERED = 0.55
# With fewer of its words listed, even an English page has others than names among the rest.
_MOSTLY_LISTED = 0.8
# In Chinese or Japanese, most unknown pairs straddle two words, and no table could list them.
_PAIRED_SCRIPTS, _UNKNOWN_PAIR = 0x2E80, 0.25


class Features(msgspec.Struct, frozen=True, kw_only=True):
    terms: Rows
    """A term may be listed twice, when two words have one translation."""
    counts: Floats
    weights: Floats
    """Of length 1, or 0."""
    vector: Floats
    """Of length 1, or 0."""
    substance: float
    """How much the page says: about one for each distinct telling word."""
    boilerplate: int
    """How many of its distinct words were dropped as boilerplate."""
    readable: bool
    """Whether it is in a language that the table covers."""
    host: str
    front: bool
    """Whether its address is that of a site's front page: the host, and one more word at most."""
    rated_adult: bool
    bag: Bag
    places: Rows
    """The place in the bag of each term's word."""

    def sufficiency(self, few: float) -> float:
        """How far its evidence counts, from 0 to 1: for 70% if its substance is `few`."""
        return math.sqrt(self.substance / (self.substance + few))


class _Reading(msgspec.Struct, frozen=True):
    bag: Bag
    meanings: Meanings
    strengths: Floats
    rarities: Floats
    heard: NDArray[np.bool]
    """Whether each word counts at all."""
    known: Rows
    """The places of those that count and have a meaning."""
    substance: float
    boilerplate: int


class Featuriser:
    def __init__(self, table: TokenTable, options: TextOptions, lexicon: Lexicon) -> None:
        self._table, self._options, self._lexicon = table, options, lexicon
        self._field_weights = np.array(msgspec.structs.astuple(options.fields), np.float32)
        self._marked = np.array([FIELDS.index(f) for f in _MARKED if getattr(options.fields, f)], np.intp)
        self._hashed_terms = np.array(TERMS - len(table.rarities), np.uint64)
        # Negative for boilerplate, which saves every page a second look-up.
        self._rarities = table.rarities.copy()
        self._rarities[table.english_rows(keys_of(BOILERPLATE.read_text(encoding="utf-8").split()))[1]] *= -1

    def __call__(self, page: Page | Words) -> Features:
        host = host_of(page.url) if isinstance(page, Page) else page.host
        reading = self._read(page)
        front = 0 < np.add.reduce(reading.bag.counts[ADDRESS]).item() <= len(_WORD.findall(host)) + 1
        if reading.substance < BY_NAME and host:
            words = _as_words(page)
            page = with_host_words(words, self._table)
            if page.address != words.address:
                reading = self._read(page)
        known, substance, readable = reading.known, reading.substance, _coverage(reading) >= _COVERED
        loudness = (reading.strengths * reading.meanings.trust).take(known)
        vector = self._table.vector(reading.meanings.rows.take(known), loudness)
        if self._options.rewrites:
            reading = self._read(self._lexicon.rewrite(_as_words(page)))
        terms, places, shares = self._terms(reading)
        counts = reading.strengths.take(places) * shares
        weights = counts * reading.rarities.take(places) if self._options.weighting == "tfidf" else counts
        return Features(
            terms=terms,
            counts=counts,
            weights=unit(weights),
            vector=vector,
            substance=substance,
            boilerplate=reading.boilerplate,
            readable=readable,
            host=host.removeprefix("www."),
            front=bool(front),
            rated_adult=page.rated_adult,
            bag=reading.bag,
            places=places,
        )

    def _read(self, page: Page | Words) -> _Reading:
        bag = Bag(page)
        meanings = self._table.meanings(bag)
        if np.count_nonzero(meanings.listed) < _MOSTLY_LISTED * len(bag.keys):
            meanings = self._table.with_stems(bag)
        strengths = np.log1p(self._field_weights.dot(bag.counts))
        rarities = meanings.rarities(self._rarities, _UNLISTED_RARITY)
        present = strengths.astype(np.bool)
        heard = present & ((rarities > 0) | (meanings.trust < 0.5))
        rarities = np.abs(rarities)
        belief = np.maximum(meanings.trust, _LEAST_BELIEF) * heard
        substance = float(np.minimum(rarities, _TELLING_RARITY).dot(belief)) / _TELLING_RARITY
        boilerplate = int(np.count_nonzero(present) - np.count_nonzero(heard))
        if len(heard) > _WORDS:
            heard &= among_highest(strengths * rarities * belief, _WORDS)
        known = (heard & (meanings.trust > 0)).nonzero()[0]
        return _Reading(bag, meanings, strengths, rarities, heard, known, substance, boilerplate)

    def _terms(self, reading: _Reading) -> tuple[Rows, Rows, Floats]:
        """Each word counts as its translation. Other than English words count as themselves too."""
        bag, meanings = reading.bag, reading.meanings
        known, foreign = reading.known, (reading.heard & ~meanings.english).nonzero()[0]
        cells = ((bag.counts.take(self._marked, 0) > 0) & reading.heard).ravel().nonzero()[0]
        fields, marked = np.divmod(cells, len(bag.keys))
        salted = bag.keys.take(marked) + self._marked.take(fields).view(np.uint64)
        keys = np.concatenate([bag.keys.take(foreign), mixed(salted)])
        hashed = len(self._table.rarities) + (keys % self._hashed_terms).view(np.intp)
        places = np.concatenate([known, foreign, marked])
        shares = meanings.trust.take(places)
        shares[len(known) :] = 1
        return np.concatenate([meanings.rows.take(known), hashed]), places, shares


def _coverage(reading: _Reading) -> float:
    bag, known = reading.bag, np.maximum(reading.meanings.trust, reading.meanings.listed)
    understood = float(np.add.reduce(known))
    unknown = len(known) - understood
    if unknown > understood / 4:
        paired = bag.spelling.letters.take(bag.last) >= _PAIRED_SCRIPTS
        unknown -= (1 - _UNKNOWN_PAIR) * float((1 - known)[paired].sum())
    return 1 - unknown / (unknown + understood or 1)


def _as_words(page: Page | Words) -> Words:
    return words_of(page) if isinstance(page, Page) else page
