"""Lays out the space of points, in which pages are compared with each other."""

import numpy as np
from numpy.typing import NDArray

from weir_stream.features.bag import Floats
from weir_stream.features.table import TokenTable
from weir_stream.starter.starter import POINT_DIMENSIONS

# 0 would leave the page vectors as they are, and 0.5 make every axis equally loud. The second is added to
# each axis's variance, in units of their mean.
_WHITENING, _DAMPING = 0.45, 0.7
_COMMON_WORDS = 10_000


def whitening(vectors: Floats, members: NDArray[np.bool], weights: Floats | None = None) -> Floats:
    """Axes that play down the ways in which pages of one kind differ. `members` has a row for each kind."""
    kinds = [rows for rows in members if rows.any()]
    spread = np.vstack([vectors[rows] - vectors[rows].mean(0) for rows in kinds])
    says = None if weights is None else np.concatenate([weights[rows] for rows in kinds])
    variances, axes = np.linalg.eigh(np.cov(spread, rowvar=False, aweights=says))
    scaled: NDArray[np.float64] = axes / (variances + _DAMPING * variances.mean()) ** _WHITENING
    return scaled[:, -POINT_DIMENSIONS:].astype(np.float32)


def word_places(table: TokenTable, axes: Floats) -> NDArray[np.int8]:
    vectors = table.vectors * table.scales[:, None]
    places = (vectors - vectors.mean(0))[:_COMMON_WORDS] @ axes
    scaled: Floats = np.rint(127 * places / np.linalg.norm(places, axis=1, keepdims=True))
    return scaled.astype(np.int8)
