"""The starter's batch-trained models, and what they make of a page."""

import math

import msgspec
import numpy as np
from numpy.typing import NDArray

from weir_stream import packing
from weir_stream.features.bag import Floats
from weir_stream.features.features import Features
from weir_stream.features.lexicon import Derived
from weir_stream.features.options import TextOptions
from weir_stream.features.table import unit
from weir_stream.models.term_model import Scores, softmax

FORMAT = 3
# The most groups of telling words.
GROUPS = 24
# A page's point is this many numbers, made from its vector.
POINT_DIMENSIONS = 110
# The starter rules nothing out, so that labels can always overturn it.
LEAST_SHARE = 5e-4
# The topic models' logits are added with these weights, which also calibrate them: on an inner page, and on a
# front page.
_TERMS_SAY, _NETWORK_SAY = (0.8, 1.22), (0.58, 0.47)
# At this much substance, the evidence of a topic counts for 70%.
_FEW = 6.0
# A page that says more than this is never routine.
_ROUTINE_SUBSTANCE = 45.0
_NEAR_WORDS = 100
# Added to each term's count, so that none is impossible.
_UNSEEN = 0.5


class Card(msgspec.Struct, frozen=True, kw_only=True):
    version: int = FORMAT
    categories: list[str]
    harms: int = 0
    """In a starter from before harms had models of their own, this many of the first categories are harms."""
    options: TextOptions
    derived: Derived


class View(msgspec.Struct, frozen=True):
    shares: Scores
    """The probability of each of the starter's categories."""
    point: Floats
    """The page's place among others, for finding those like it. Of length 1, or 0."""


def reach(features: Features, terms: int) -> float:
    """Brings the weights of the first `terms` terms near length 1, however many others the page has."""
    known = float(features.weights.dot(features.weights * (features.terms < terms)))
    return 1 / math.sqrt(0.95 * known + 0.05)


def sketch(features: Features, weights: Floats, groups: NDArray[np.uint8]) -> Floats:
    """What the network reads: the vector, then how much of the page is in each group of telling words."""
    amounts = np.bincount(groups.take(features.terms, mode="clip"), weights, GROUPS + 1)[1:]
    return np.concatenate([features.vector, np.sqrt(amounts)], dtype=np.float32)


def routine_signs(features: Features) -> Floats:
    """The page's vector, and the share of it that is boilerplate."""
    share = features.boilerplate / (features.boilerplate + features.substance + 1)
    return np.append(features.vector, np.float32(share))


def term_shares(counts: Floats) -> Floats:
    return np.asarray((counts + _UNSEEN) / (counts + _UNSEEN).sum(), np.float32)


class Starter:
    """Read-only. The online models stand on it, and keep what they learn apart."""

    def __init__(self, card: Card, arrays: packing.Arrays) -> None:
        self.card, self.arrays = card, arrays
        topics = len(card.categories)
        # A last row of zeros stands for all the terms beyond it.
        self._terms = np.pad(arrays["terms"][:, :, :topics].astype(np.float32), ((0, 0), (0, 1), (0, 0)))
        self._biases = [
            _TERMS_SAY[front] * arrays["term_biases"][front, :topics]
            + _NETWORK_SAY[front] * arrays["output_biases"]
            for front in (0, 1)
        ]

    def view(self, features: Features) -> View:
        arrays, front = self.arrays, features.front
        rows = self._terms[int(front)].take(features.terms, 0, mode="clip")
        weights = features.weights * reach(features, self._terms.shape[1] - 1)
        by_terms = np.dot(weights, rows)
        layer = (
            np.dot(arrays["hidden"], sketch(features, weights, arrays["groups"])) + arrays["hidden_biases"]
        )
        by_vector = np.dot(arrays["output"], np.maximum(layer[:-POINT_DIMENSIONS], 0))
        logits = _TERMS_SAY[front] * by_terms + _NETWORK_SAY[front] * by_vector + self._biases[front]
        shares = softmax(logits.astype(np.float64) * features.sufficiency(_FEW))
        return View(shares, unit(layer[-POINT_DIMENSIONS:]) * (np.count_nonzero(features.vector) > 0))

    def is_routine(self, features: Features) -> bool:
        """Whether it is a sign-in form, a bot check, an error or the like, and no more."""
        routine, short = self.arrays["routine"], features.substance < _ROUTINE_SUBSTANCE
        return (
            short and features.readable and float(routine_signs(features).dot(routine[1:])) > -routine.item(0)
        )

    def place(self, vector: Floats) -> Floats:
        """The point of a page with this vector."""
        axes = self.arrays["hidden"][-POINT_DIMENSIONS:, :-GROUPS]
        placed: Floats = unit(np.dot(axes, vector) + self.arrays["hidden_biases"][-POINT_DIMENSIONS:])
        return placed * vector.any()

    def words_near(self, point: Floats) -> Floats:
        """The mean place of the common words that are nearest to a point."""
        # Whole numbers, whose sums are the same in any order and so on every worker.
        words = self.arrays["words"].astype(np.float32)
        nearness = np.dot(words, np.rint(point * 127))
        return unit(words[nearness >= np.partition(nearness, -_NEAR_WORDS)[-_NEAR_WORDS]].sum(0))

    def typicality(self, view: View) -> float:
        """The page's similarity to the mean page of its own topic."""
        return float(self.arrays["topic_centres"].dot(view.point).dot(view.shares))

    def familiarity(self, features: Features, view: View) -> float:
        """How far the page's terms speak for its topic. A page of an unknown kind leads only by default."""
        rows = self._terms[1].take(features.terms, 0, mode="clip")
        scale = reach(features, self._terms.shape[1] - 1) * features.sufficiency(_FEW)
        return float(features.weights.dot(rows).dot(view.shares)) * scale

    def pulls(self, features: Features, column: int) -> Floats:
        """How far each of the page's terms speaks for a category."""
        rows = self._terms[int(features.front)].take(features.terms, 0, mode="clip")
        pulls: Floats = _TERMS_SAY[features.front] * rows[:, column] * features.weights
        return pulls

    def to_bytes(self) -> bytes:
        return packing.pack(self.card, self.arrays)
