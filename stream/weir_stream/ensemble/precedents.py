"""Lets one label settle the pages that are like its own, which no cautious linear step can do.

The k-NN finds labelled pages that mean the same, in any words. Naive Bayes tells which of those share rare
words with the page, as the parts of one story do. A host's own labels need neither.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from weir_stream.ensemble.host_labels import HostLabel
from weir_stream.ensemble.prior import Guess
from weir_stream.features.bag import Floats
from weir_stream.features.features import Features
from weir_stream.models.term_model import Scores
from weir_stream.starter.fitted import Fitted
from weir_stream.verdict import Neighbour

# While labels are a fair sample, the perceptron takes full steps, and only a near copy is a precedent.
_NEAR_COPY = 0.95
# The more labels there are, the likelier one is like a page by chance. So a label must be this much more
# similar for each doubling of those that came before it. Earlier ones keep their reach.
_CROWDING = 0.025
# A label's share of the verdict rises from a quarter to three quarters over about twice this much similarity.
_SOFTNESS = 0.02
_STRONGEST = 0.97
# With a margin this far below 0, a labelled page would have under 0.0001 of the say.
OUT_OF_REACH = -0.2
# The similarity lost for each logit by which the starter is surer, than it was of the labelled page, that
# the label's category is wrong.
SURER = 0.05
# Naive Bayes takes a page's words to be the labelled page's, mixed with this many times as many usual ones.
_USUAL = 10
# Added to the length of each text, so that a word or two in common prove nothing.
_PADDING = 20.0
# The evidence shows so many labelled pages, if they are this similar.
_SHOWN, _WORTH_SHOWING = 5, 0.25


def strength(margin: Scores | float) -> Scores:
    """A label's share of the verdict on a page that is more similar to it than need be by `margin`."""
    return np.asarray(_STRONGEST * (0.5 + 0.5 * np.tanh(margin / _SOFTNESS / 2)))


def crowding(earlier: int) -> float:
    return _CROWDING * math.log2(1 + earlier)


def nearest(labels: Iterable[Neighbour]) -> list[Neighbour]:
    """Those for the evidence."""
    like = (label for label in labels if label.similarity > _WORTH_SHOWING)
    return sorted(like, key=lambda label: -label.similarity)[:_SHOWN]


def term_rates(features: Features, usual: Floats) -> Floats:
    """Each term's share of the text, if it has a `usual` one. The others are common in some language."""
    known = features.terms < len(usual)
    counts, rates = features.counts[known], np.zeros(len(usual), np.float32)
    np.add.at(rates, features.terms[known], counts / (np.add.reduce(counts) + _PADDING))
    return rates


def term_gains(rates: Floats, usual: Floats) -> Floats:
    """For each term, the log of how much likelier it is in a text like this one than in any other.

    Their product with a page's rates is naive Bayes's evidence per term: its lift.
    """
    return np.log1p(rates / (_USUAL * usual))


def with_lift(similarity: Scores, lift: Scores) -> Scores:
    """Shared words can raise a similarity, and their lack cannot lower it: a translation has few."""
    return np.asarray(np.maximum(similarity, (similarity + np.minimum(lift, 1)) / 2))


class Precedent(NamedTuple):
    category: str
    url: str
    host: str
    gap: float
    """By how many logits the starter preferred another category."""
    earlier: int
    """How many labelled pages there were before it."""
    terms: bytes
    gains: bytes

    @classmethod
    def of(
        cls, features: Features, usual: Floats, category: str, url: str, gap: float, earlier: int
    ) -> "Precedent":
        rates = term_rates(features, usual)
        terms = np.unique(features.terms[features.terms < len(usual)]).astype(np.uint16)
        gains = term_gains(rates.take(terms), usual.take(terms)).astype(np.float16)
        return cls(category, url, features.host, gap, earlier, terms.tobytes(), gains.tobytes())

    def lift(self, rates: Floats) -> float:
        return float(
            rates.take(np.frombuffer(self.terms, np.uint16)).dot(np.frombuffer(self.gains, np.float16))
        )


class Precedents(msgspec.Struct):
    """The pages in the k-NN's window, by their tags there."""

    pages: dict[str, Precedent] = {}
    added: int = 0

    def add(self, page: Precedent, window: int) -> str:
        """Gives its tag."""
        self.added += 1
        self.pages[str(self.added)] = page
        if len(self.pages) > window:
            del self.pages[next(iter(self.pages))]
        return str(self.added)

    def rename(self, old: str, new: str | None) -> None:
        """None removes the category."""
        self.pages = {
            tag: page._replace(category=name)
            for tag, page in self.pages.items()
            if (name := new if page.category == old else page.category) is not None
        }


class _Candidate(NamedTuple):
    label: Neighbour
    similarity: float
    """The label's own, and what shared words add."""
    gap: float
    bar: float

    def margin(self, guess: Guess, fairness: float) -> float:
        surer = max(guess.gap(self.label.category) - self.gap, 0)
        return self.similarity - SURER * surer - (self.bar + (_NEAR_COPY - self.bar) * fairness)


class Reach:
    """Which labelled page, if any, a page follows."""

    def __init__(self, fitted: Fitted, usual: Floats) -> None:
        self._fitted, self._usual = fitted, usual

    def followed(
        self,
        features: Features,
        guess: Guess,
        neighbours: Sequence[tuple[Precedent, float]],
        on_host: Sequence[HostLabel],
        fairness: float,
    ) -> tuple[Neighbour, float] | None:
        """The labelled page that is most nearly this one, and the share of the verdict that it takes.

        Of those that reach it the nearest wins, so a second label can take a page back from the first.
        """
        candidates = (*self._on_host(guess, on_host), *self._elsewhere(features, neighbours))
        margins = [
            (each.label, each.margin(guess, fairness))
            for each in candidates
            if each.similarity - each.bar > OUT_OF_REACH
        ]
        if not margins:
            return None
        label, margin = max(margins, key=lambda each: each[0].similarity if each[1] > 0 else each[1] - 2)
        return label, float(strength(margin))

    def _on_host(self, guess: Guess, labels: Sequence[HostLabel]) -> Iterator[_Candidate]:
        for label in labels:
            similarity, same = label.similarity(guess.point), label.topic == guess.topic
            bar = self._fitted.alike_on_host if same else self._fitted.alike
            yield _Candidate(Neighbour(label.category, similarity, label.url), similarity, label.gap, bar)

    def _elsewhere(
        self, features: Features, neighbours: Sequence[tuple[Precedent, float]]
    ) -> Iterator[_Candidate]:
        rates = term_rates(features, self._usual)
        # The pages of one site share its menus, whatever their subjects.
        lifts = [
            0 if page.host and page.host == features.host else page.lift(rates) for page, _ in neighbours
        ]
        raised = with_lift(np.array([each[1] for each in neighbours]), self._fitted.lift * np.array(lifts))
        for (page, similarity), with_words in zip(neighbours, raised.tolist(), strict=True):
            label = Neighbour(page.category, similarity, page.url)
            yield _Candidate(label, with_words, page.gap, self._fitted.alike + crowding(page.earlier))
