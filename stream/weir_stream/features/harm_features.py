"""What the harm models see of a batch of texts."""

from typing import NamedTuple

import msgspec
import numpy as np

from weir_stream.features.bag import Floats, Keys, Rows
from weir_stream.features.batch import Batch, spread
from weir_stream.features.concepts import Concepts
from weir_stream.features.table import TokenTable

# The table's English words are the first terms. Other words and all n-grams are hashed into the rest.
HARM_TERMS = 1 << 18
# Only a text's weightiest words are read, and fewer still are cut into n-grams.
_WORDS, _WORDS_CUT = 160, 48
# The lengths of n-grams: in an alphabet, and where a character is a syllable or a word.
_GRAMS, _SYLLABIC = np.array([[3, 4, 5], [1, 2, 3]]), 0x2E80
_UNLISTED_RARITY, _TELLING_RARITY = 6.0, 4.0
# Added to the squared length of a text's weights, so that a single word does not speak like a whole text.
_DAMPING = 12.0


class Terms(NamedTuple):
    rows: Rows
    weights: Floats
    places: Rows
    """The place in the batch of each term's word."""

    def __or__(self, other: "Terms") -> "Terms":
        return Terms(
            np.concatenate([self.rows, other.rows]),
            np.concatenate([self.weights, other.weights]),
            np.concatenate([self.places, other.places]),
        )


class HarmFeatures(msgspec.Struct, frozen=True):
    batch: Batch
    words: Terms
    """Each word as its English translation, and as itself if it is not English."""
    weights: Floats
    """Of each word of the batch."""
    rarities: Floats
    """Of each word of the batch."""
    english: int
    """This many of the first terms are the table's English words."""
    vectors: Floats
    """For each text. Of length 1, or less as far as the table does not know its words."""
    amounts: Floats
    """For each text, how much it has of each concept."""
    lengths: Floats
    """For each text, its number of distinct words."""
    concepts: tuple[Rows, Rows, Floats]
    """As `Concepts.find` gives them."""

    def grams(self) -> Terms:
        """The character n-grams of each text's weightiest words."""
        batch = self.batch
        places = batch.weightiest(self.weights, _WORDS_CUT)
        before, last = batch.before.take(places), batch.last.take(places)
        sizes = _GRAMS.take(batch.spelling.letters.take(last) >= _SYLLABIC, 0)
        counts = np.maximum((last - before + 1)[:, None] - sizes, 0)
        runs, offsets = spread(counts.ravel())
        words = runs // sizes.shape[1]
        starts = before.take(words) + offsets
        keys = batch.spelling.keys(starts, starts + sizes.take(runs))
        weights = self.weights.take(places) * (counts.sum(1, dtype=np.float32) + 1) ** -0.5
        return Terms(_hashed(keys, self.english), weights.take(words), places.take(words))

    def telling(self) -> Terms:
        """The `words` that are not common ones."""
        kept = self.rarities.take(self.words.places) >= _TELLING_RARITY
        return Terms(self.words.rows[kept], self.words.weights[kept], self.words.places[kept])

    def dense(self) -> Floats:
        """For each text: its vector, each concept's amount and share, and its length."""
        lengths = self.lengths[:, None]
        shares = np.sqrt(np.minimum(self.amounts * 4 / (lengths + 4), 2))
        columns = self.vectors, np.log1p(self.amounts), shares, np.log1p(lengths) / 3
        return np.concatenate(columns, 1, dtype=np.float32)


def harm_features(batch: Batch, table: TokenTable, concepts: Concepts) -> HarmFeatures:
    meanings = table.meanings(batch)
    strengths = np.log2(1 + batch.counts)
    roots, rarities = np.sqrt(strengths), meanings.rarities(table.rarities, _UNLISTED_RARITY)
    merits = roots * rarities
    read = batch.weightiest(merits, _WORDS)
    squares = np.zeros(len(merits), np.float32)
    squares[read] = np.square(merits.take(read))
    weights = merits / batch.of_words(np.sqrt(batch.totals(squares) + _DAMPING))

    known = read.take((meanings.trust.take(read) > 0).nonzero()[0])
    foreign = read.take((~meanings.english.take(read)).nonzero()[0])
    rows, trust, english = meanings.rows.take(known), meanings.trust.take(known), len(table.rarities)
    places = np.concatenate([known, foreign])
    words = Terms(
        np.concatenate([rows, _hashed(batch.keys.take(foreign), english)]), weights.take(places), places
    )
    words.weights[: len(known)] *= trust

    loudness = strengths.take(known) * trust * table.scales.take(rows)
    vectors = batch.sums(known, loudness, table.vectors.take(rows, 0).astype(np.float32))
    covered = batch.totals(meanings.trust) / np.maximum(batch.lengths, 1)
    vectors *= np.sqrt(covered / (np.vecdot(vectors, vectors) + 1e-18))[:, None]

    found = where, which, surely = concepts.find(batch, meanings)
    cells = batch.owners.take(where) * concepts.count + which
    amounts = np.bincount(cells, surely * roots.take(where), batch.size * concepts.count)
    return HarmFeatures(
        batch,
        words=words,
        weights=weights,
        rarities=rarities,
        english=english,
        vectors=vectors,
        amounts=amounts.reshape(batch.size, concepts.count).astype(np.float32),
        lengths=batch.lengths,
        concepts=found,
    )


def _hashed(keys: Keys, english: int) -> Rows:
    return english + (keys % (HARM_TERMS - english)).view(np.intp)
