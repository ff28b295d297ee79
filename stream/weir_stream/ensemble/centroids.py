"""A first guess at the categories that the starter does not know, from the mean of their pages."""

from collections.abc import Callable, Mapping
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from weir_stream.features.bag import Floats
from weir_stream.features.features import Features
from weir_stream.features.table import unit
from weir_stream.models.term_model import Scores
from weir_stream.starter.fitted import Signs
from weir_stream.starter.starter import LEAST_SHARE, POINT_DIMENSIONS, Starter, View

# From a few words to their vector.
type Meaning = Callable[[str], Floats]

# Without a starter there is nothing to fit on: the logits for each unit of cosine similarity.
_BLANK_SLOPE = 16.0
# A category's name counts as up to this many pages, as its similarity to them rises over this range. So
# "knitting" helps, and "blocked" does little harm.
_NAME_PAGES, _NAME_FITS = 1.5, (0.1, 0.25)
# A profile ends in its typicality, whether it is a front page, and 1.
_OWN_SIGNS = 3


def profile(starter: Starter, features: Features, view: View) -> Floats:
    """The page's point, the starter's logits and probabilities, and the signs that no category changes."""
    logits = np.log(view.shares + LEAST_SHARE).astype(np.float32)
    own = np.array([starter.typicality(view), features.front, 1])
    return np.concatenate([view.point, unit(logits - logits.mean()), view.shares, own], dtype=np.float32)


def patterns(starter: Starter, centre: Floats, mean: Floats) -> Floats:
    """A row for each field of `Signs`, whose product with a page's profile is that sign.

    `mean` is that of the profiles of the category's pages.
    """
    rows = np.zeros((len(Signs.__struct_fields__), len(mean)), np.float32)
    shares = POINT_DIMENSIONS + len(starter.card.categories)
    rows[:2, :POINT_DIMENSIONS] = centre, starter.words_near(centre)
    rows[2, POINT_DIMENSIONS:shares] = unit(mean[POINT_DIMENSIONS:shares])
    rows[3, shares:-_OWN_SIGNS] = mean[shares:-_OWN_SIGNS]
    rows[-_OWN_SIGNS:, -_OWN_SIGNS:] = np.eye(_OWN_SIGNS)
    return rows


def traits(mean: Floats, familiarity: float, pages: float) -> Scores:
    """What the `Slopes` of a sign are multiplied by."""
    front = mean.item(-2)
    return np.array([1, front, 1 / pages, front / pages, familiarity])


class Centroids:
    """Each category is a linear model of a page's profile, made from the sums of its own pages."""

    def __init__(self, starter: Starter | None, meaning: Meaning, signs: Signs) -> None:
        self._starter, self._meaning = starter, meaning
        self._slopes = np.array(msgspec.structs.astuple(signs))
        self.categories: list[str] = []
        self.urls: list[str] = []
        """Of each category's first page."""
        size = POINT_DIMENSIONS + (2 * len(starter.card.categories) + _OWN_SIGNS if starter else 0)
        self._state: dict[str, NDArray[Any]] = {
            **{name: np.zeros(0) for name in ("pages", "familiarity")},
            **{name: np.zeros((0, size), np.float32) for name in ("sums", "weights")},
            "names": np.zeros((0, POINT_DIMENSIONS), np.float32),
        }

    def scores(self, features: Features, view: View) -> Scores:
        """A logit for each of `categories`. 0 is level with the starter's leading category."""
        return np.asarray(self._state["weights"].dot(self._profile(features, view)), np.float64)

    def learn(self, features: Features, view: View, category: str, url: str) -> None:
        """A category keeps the meaning of the name under which it got its first page."""
        if category not in self.categories:
            self.categories.append(category)
            self.urls.append(url)
            for key, array in self._state.items():
                self._state[key] = np.concatenate([array, np.zeros_like(array, shape=(1, *array.shape[1:]))])
            if self._starter:
                self._state["names"][-1] = self._starter.place(self._meaning(category))
        familiarity = self._starter.familiarity(features, view) if self._starter else 0
        self._add(category, {"pages": 1, "familiarity": familiarity, "sums": self._profile(features, view)})

    def rename(self, old: str, new: str | None) -> None:
        """Merges the two if `new` exists. None removes the category."""
        if old not in self.categories:
            return
        row = self.categories.index(old)
        if new is not None and new not in self.categories:
            self.categories[row] = new
            return
        if new is not None:
            self._add(new, {key: self._state[key][row] for key in ("pages", "familiarity", "sums")})
        del self.categories[row], self.urls[row]
        self._state = {key: np.delete(array, row, 0) for key, array in self._state.items()}

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return self._state

    def load_arrays(self, arrays: Mapping[str, NDArray[Any]], categories: list[str], urls: list[str]) -> None:
        self.categories, self.urls = list(categories), list(urls)
        self._state = {key: arrays[key].copy() for key in self._state}

    def _profile(self, features: Features, view: View) -> Floats:
        return profile(self._starter, features, view) if self._starter else view.point

    def _add(self, category: str, amounts: Mapping[str, Any]) -> None:
        state, row = self._state, self.categories.index(category)
        for key, amount in amounts.items():
            state[key][row] += amount
        sums, name, pages = state["sums"][row], state["names"][row], state["pages"].item(row)
        total = sums[:POINT_DIMENSIONS]
        centre = unit(total + name * float(np.interp(unit(total).dot(name), _NAME_FITS, (0, _NAME_PAGES))))
        if not self._starter:
            state["weights"][row] = _BLANK_SLOPE * centre
            return
        weights = self._slopes.dot(traits(sums / pages, state["familiarity"].item(row) / pages, pages))
        state["weights"][row] = weights.dot(patterns(self._starter, centre, sums / pages))
