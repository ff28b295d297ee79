"""Fits how like a labelled page another must be to follow it, on pairs of pages of different topics."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from weir_stream.ensemble.precedents import SURER, term_gains, term_rates, with_lift
from weir_stream.features.bag import Rows
from weir_stream.features.features import Features
from weir_stream.models.term_model import Scores
from weir_stream.starter.build.sources import Lesson
from weir_stream.starter.starter import LEAST_SHARE, Starter

# The share of rightly judged pages of other topics that a correction may take: elsewhere, and on its host.
_BROKEN, _BROKEN_ON_HOST = 0.0003, 0.06
# With fewer hosts than this that have such pages, the shipped bar is the better guess.
_HOSTS = 30


class Pairs(NamedTuple):
    """Each is a page that the starter has wrong, and one of another topic that it has right."""

    similarity: Scores
    lift: Scores
    handicap: Scores
    """What the starter's sureness takes from the similarity."""
    same_topic: Scores
    """Whether the starter gives both the same."""
    host: Rows
    """A number for the host, if they share it, or else 0."""

    def where(self, wanted: NDArray[np.bool]) -> "Pairs":
        return Pairs._make(column[wanted] for column in self)


def compare(starter: Starter, seen: Sequence[tuple[Lesson, Features]]) -> Pairs:
    topics, usual = starter.card.categories, starter.arrays["usual"]
    certain = [
        (each, page) for each, page in seen if len(each.categories) == 1 and each.categories[0] in topics
    ]
    truth = np.array([topics.index(each.categories[0]) for each, _ in certain])
    views = [starter.view(page) for _, page in certain]
    points, logits = (
        np.array([view.point for view in views]),
        np.log([view.shares + LEAST_SHARE for view in views]),
    )
    gaps, said = logits.max(1, keepdims=True) - logits, logits.argmax(1)
    hosts = np.unique(["", *(page.host for _, page in certain)], return_inverse=True)[1][1:]
    wrong, right = (said != truth).nonzero()[0], (said == truth).nonzero()[0]
    gains = sparse.vstack(
        [sparse.csr_array(term_gains(term_rates(certain[at][1], usual), usual)[None]) for at in wrong]
    )
    rates = sparse.vstack([sparse.csr_array(term_rates(certain[at][1], usual)[None]) for at in right])
    surer = gaps[right][:, truth[wrong]].T - gaps[wrong, truth[wrong]][:, None]
    grids = (
        points[wrong].dot(points[right].T),
        (gains @ rates.T).toarray(),
        SURER * np.maximum(surer, 0),
        said[wrong, None] == said[right],
        (hosts[wrong, None] == hosts[right]) * hosts[right],
    )
    return Pairs(*(grid[truth[wrong, None] != truth[right]] for grid in grids))


def bars(folds: Sequence[Pairs], on_host: float) -> tuple[float, float, float]:
    """`Fitted.lift`, `alike` and `alike_on_host`. The last is `on_host` if too few hosts recur."""
    pairs = Pairs(*map(np.concatenate, zip(*folds, strict=True)))
    apart = pairs.where(pairs.host == 0)
    # Equally rare values of the two count the same.
    lift = np.quantile(apart.similarity, 1 - _BROKEN) / np.quantile(apart.lift, 1 - _BROKEN)
    alike = np.quantile(with_lift(apart.similarity, lift * apart.lift) - apart.handicap, 1 - _BROKEN)
    own = pairs.where(pairs.host > 0)
    _, which, sizes = np.unique(own.host, return_inverse=True, return_counts=True)
    if len(sizes) >= _HOSTS:
        # Each host counts the same: a few have most of the pairs.
        reached = np.where(own.same_topic, own.similarity - own.handicap, -1)
        on_host = np.quantile(reached, 1 - _BROKEN_ON_HOST, weights=1 / sizes[which], method="inverted_cdf")
    return round(float(lift), 2), round(float(alike), 3), round(min(float(on_host), float(alike)), 3)
