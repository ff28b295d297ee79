"""The starter's models of the seven harms, for a search of three words as for a long page."""

from collections.abc import Sequence

import msgspec
import numpy as np
from numpy.typing import NDArray

from weir_stream import packing
from weir_stream.features.bag import Bag, Floats, Rows
from weir_stream.features.batch import Batch
from weir_stream.features.concepts import Concepts
from weir_stream.features.disguises import undisguised
from weir_stream.features.harm_features import HarmFeatures, Terms, harm_features
from weir_stream.features.table import TokenTable
from weir_stream.page.page import Page

HARM_FORMAT = 2
# A longer field is not searched for disguised words: it has plain ones enough, and the search is slow.
_DISGUISED_CHARS = 600
# A shorter vector rests on under a tenth of its text's words, which may be those of any text in the language.
_KNOWN = 0.3
_LONG, _CLEARLY_HARMLESS = 100, -4.0
# The numbers of distinct words at which calibration is fitted: a search, a post, a passage and a page.
LENGTHS = (4, 14, 40, 120)
# The linear model's share of the say at each of those. The network has the rest.
_TERMS_SAY = (0.25, 0.3, 0.4, 0.55)
# The network sees each word unit's amount in a text, and its share as in a text of this many words.
UNIT_SHARE = 8.0


class HarmCard(msgspec.Struct, frozen=True, kw_only=True):
    version: int = HARM_FORMAT
    concepts: list[str]
    telling: list[str]
    """The words that are worth disguising."""


class HarmReader:
    """From texts to features."""

    def __init__(self, card: HarmCard, arrays: packing.Arrays, table: TokenTable) -> None:
        self._table, self._telling = table, frozenset(card.telling)
        self._concepts = Concepts(len(card.concepts), packing.part("concepts", arrays))

    def texts(self, texts: Sequence[str]) -> HarmFeatures:
        plain = [" ".join([text, *self._hidden(text)]) for text in texts]
        return harm_features(Batch.of_texts(plain), self._table, self._concepts)

    def page(self, page: Page) -> HarmFeatures:
        return self.bag(Bag(self.unmasked(page)))

    def bag(self, bag: Bag) -> HarmFeatures:
        return harm_features(Batch.of_bag(bag), self._table, self._concepts)

    def unmasked(self, page: Page) -> Page:
        """The page itself, unless it hides words."""
        hidden = [*self._hidden(page.title), *self._hidden(page.body)]
        return msgspec.structs.replace(page, body=" ".join([page.body, *hidden])) if hidden else page

    def _hidden(self, text: str) -> list[str]:
        return undisguised(text, self._telling) if 0 < len(text) <= _DISGUISED_CHARS else []


class HarmModel:
    """Two read-only models.

    A linear model of terms and n-grams knows the slang of the sources that it has seen. A network on word
    vectors and concepts carries over to other sources and languages, and tells a harm from talk of it.
    """

    def __init__(self, card: HarmCard, arrays: packing.Arrays, table: TokenTable) -> None:
        self.card, self.arrays = card, arrays
        self.read = HarmReader(card, arrays, table)
        self._terms: Floats = arrays["terms"].astype(np.float32)
        shares = shares_of_lengths(np.arange(LENGTHS[-1] + 1))
        self._offsets: Floats = shares.dot(arrays["offsets"])
        self._says: Floats = shares.dot(np.array(_TERMS_SAY, np.float32))[:, None]
        self.dimensions = arrays["axes"].shape[1]

    def points(self, features: HarmFeatures) -> Floats:
        """Each text's place, for finding those like it. Of length 1, or 0 if its words are unknown."""
        known = np.linalg.norm(features.vectors, axis=1, keepdims=True)
        points = (features.vectors - known * self.arrays["centre"]).dot(self.arrays["axes"])
        return np.asarray(points / (np.linalg.norm(points, axis=1, keepdims=True) + 1e-9) * (known >= _KNOWN))

    def logits(self, features: HarmFeatures) -> Floats:
        """For each text, the log-odds of each of `HARMS`."""
        by_terms, by_network = self.opinions(features)
        offsets = self._offsets.take(features.lengths.astype(np.intp), 0, mode="clip")
        return by_network + self.terms_say(features) * (by_terms - by_network) + offsets

    def terms_say(self, features: HarmFeatures) -> Floats:
        """A row for each text: the linear model's share in its logits."""
        return self._says.take(features.lengths.astype(np.intp), 0, mode="clip")

    def opinions(self, features: HarmFeatures) -> tuple[Floats, Floats]:
        """The linear model's logits, and the network's."""
        arrays = self.arrays
        hidden = np.maximum(self._excitations(features), 0)
        by_network = hidden.dot(arrays["output"]) + arrays["output_biases"]
        by_terms = self._by_text(features, features.words) + arrays["term_biases"]
        # N-grams cost a third of the time, and add nothing to a long text that is clearly harmless.
        highest = np.maximum.reduce(np.maximum(by_network, by_terms), 1)
        doubtful = (features.lengths < _LONG) | (highest > _CLEARLY_HARMLESS)
        if np.count_nonzero(doubtful):
            by_terms += self._by_text(features, features.grams()) * doubtful[:, None]
        return by_terms, by_network

    def pulls(self, features: HarmFeatures, harm: int) -> Floats:
        """How far each word of a single text speaks for a harm."""
        size, terms = len(features.batch.keys), features.words | features.grams()
        by_terms = np.bincount(terms.places, self._terms[terms.rows, harm] * terms.weights, size)
        say = self.terms_say(features).item()
        return np.asarray(say * by_terms + (1 - say) * self._network_pulls(features, harm), np.float32)

    def to_bytes(self) -> bytes:
        return packing.pack(self.card, self.arrays)

    def _network_pulls(self, features: HarmFeatures, harm: int) -> NDArray[np.float64]:
        """The part that each concept and word unit has in the logit is shared among its words."""
        size, words, (places, concepts, surely) = len(features.batch.keys), features.words, features.concepts
        slopes = self.arrays["hidden"].dot(
            self.arrays["output"][:, harm] * (self._excitations(features)[0] > 0)
        )
        parts, count = (
            (self._inputs(features)[0] * slopes)[features.vectors.shape[1] :],
            len(self.card.concepts),
        )
        of_concepts, of_units = (
            np.add(*np.split(some, 2)) for some in (parts[: 2 * count], parts[2 * count + 1 :])
        )
        by_concepts = (of_concepts / (np.bincount(concepts, surely, count) + 1e-9)).take(concepts) * surely
        units = self._units(words) * np.square(words.weights)[:, None]
        by_units = units.dot(of_units / (units.sum(0) + 1e-9))
        return np.bincount(places, by_concepts, size) + np.bincount(words.places, by_units, size)

    def _excitations(self, features: HarmFeatures) -> Floats:
        hidden: Floats = self._inputs(features).dot(self.arrays["hidden"]) + self.arrays["hidden_biases"]
        return hidden

    def _inputs(self, features: HarmFeatures) -> Floats:
        words = features.words
        sums = features.batch.sums(words.places, np.square(words.weights), self._units(words))
        sums *= self.arrays["unit_scales"]
        amounts, shares = np.log1p(sums * (features.lengths[:, None] + 1)), np.log1p(sums * UNIT_SHARE)
        return np.concatenate([features.dense(), amounts, shares], 1)

    def _units(self, words: Terms) -> Floats:
        """The square of how far each word excites each unit."""
        units: Floats = self.arrays["word_units"].take(words.rows, 0, mode="clip").astype(np.float32)
        return np.square(units, out=units)

    def _by_text(self, features: HarmFeatures, terms: Terms) -> Floats:
        """For each text, the weighted sum of its terms' rows."""
        batch = features.batch
        return batch.sums(terms.places, terms.weights, self._terms.take(terms.rows, 0))


def shares_of_lengths(lengths: Floats | Rows) -> Floats:
    """How far a text of each length is like one of each of `LENGTHS`."""
    return np.array([np.interp(lengths, LENGTHS, one) for one in np.eye(len(LENGTHS))], np.float32).T
