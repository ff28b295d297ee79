"""The first guess at a page, which the perceptron improves on: the starter's, in today's categories."""

import msgspec
import numpy as np

from weir_stream import packing
from weir_stream.ensemble.centroids import Centroids, Meaning
from weir_stream.features.bag import Floats
from weir_stream.features.features import Features
from weir_stream.features.table import unit
from weir_stream.models.term_model import Scores
from weir_stream.starter.fitted import Signs
from weir_stream.starter.starter import LEAST_SHARE, POINT_DIMENSIONS, Starter, View

_UNREAD_SAY = 0.2


class Names(msgspec.Struct, frozen=True):
    categories: list[str]
    heirs: list[str | None]
    novel: list[str]
    urls: list[str]


class Guess(msgspec.Struct, frozen=True):
    by_starter: Scores
    """A logit for each category."""
    scores: Scores
    """The same, once new categories have made their claims."""
    view: View
    categories: list[str]

    @property
    def point(self) -> Floats:
        return self.view.point

    @property
    def topic(self) -> int:
        """The starter's own number for its leading topic, which no renaming changes. -1 without a starter."""
        return int(self.view.shares.argmax()) if len(self.view.shares) else -1

    def gap(self, category: str) -> float:
        """By how many logits the starter prefers another category."""
        return float(self.by_starter.max() - self.by_starter[self.categories.index(category)])


class Prior:
    def __init__(self, starter: Starter | None, meaning: Meaning, signs: Signs) -> None:
        self._starter = starter
        self.categories = list(starter.card.categories) if starter else []
        # What each of the starter's categories is now called, or None if it was removed.
        self.heirs: list[str | None] = list(self.categories)
        self.centroids = Centroids(starter, meaning, signs)
        self._line_up()

    def guess(self, features: Features, view: View | None = None) -> Guess:
        """`view` is that of an earlier guess at the same page, which no label changes."""
        if starter := self._starter:
            view = view or starter.view(features)
            shares = np.dot(view.shares, self._inheritance)
        else:
            shares = np.zeros(len(self.categories))
            view = View(np.zeros(0), unit(features.vector[:POINT_DIMENSIONS]))
        scores = np.log(shares + LEAST_SHARE)
        if not features.readable:
            # The few words that seem known are the same in every page of the language.
            scores *= _UNREAD_SAY
            return Guess(scores, scores, View(view.shares, view.point * 0), self.categories)
        claimed = scores
        if self.centroids.categories and view.point.any():
            claims = self.centroids.scores(features, view) + (scores.max() if starter else 0)
            claimed = scores.copy()
            claimed[self.novel] = np.logaddexp(scores[self.novel], claims)
        return Guess(scores, claimed, view, self.categories)

    def pulls(self, features: Features, category: str) -> Floats | int:
        """How far each of the page's terms speaks for the category."""
        starter, columns = self._starter, (at for at, heir in enumerate(self.heirs) if heir == category)
        return sum(starter.pulls(features, column) for column in columns) if starter else 0

    def add(self, category: str) -> None:
        self.categories.append(category)
        self._line_up()

    def learn(self, features: Features, view: View, category: str, url: str) -> None:
        """For a category that is not the starter's."""
        self.centroids.learn(features, view, category, url)
        if len(self.novel) < len(self.centroids.categories):
            self._line_up()

    def rename(self, old: str, new: str | None) -> None:
        """Merges the two if `new` exists. None removes the category."""
        column = self.categories.index(old)
        if new is None or new in self.categories:
            del self.categories[column]
        else:
            self.categories[column] = new
        self.heirs = [new if heir == old else heir for heir in self.heirs]
        self.centroids.rename(old, new)
        self._line_up()

    def names(self) -> Names:
        return Names(self.categories, self.heirs, self.centroids.categories, self.centroids.urls)

    def load_arrays(self, arrays: packing.Arrays, names: Names) -> None:
        self.categories, self.heirs = names.categories, names.heirs
        self.centroids.load_arrays(arrays, names.novel, names.urls)
        self._line_up()

    def _line_up(self) -> None:
        column = {category: at for at, category in enumerate(self.categories)}
        self.novel = np.array([column[category] for category in self.centroids.categories], np.intp)
        self._inheritance = np.zeros((len(self.heirs), len(column)))
        for row, heir in zip(self._inheritance, self.heirs, strict=True):
            if heir is None:
                # A page of a removed category is left unsure: its runner-up might be one that is blocked.
                row += 1 / max(len(column), 1)
            else:
                row[column[heir]] = 1
