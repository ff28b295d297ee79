"""Trains the harm models."""

import random
from collections import Counter
from collections.abc import Sequence
from itertools import batched
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from tqdm import tqdm

from weir_stream.features.bag import Floats
from weir_stream.features.harm_features import HARM_TERMS, HarmFeatures
from weir_stream.features.table import TokenTable
from weir_stream.page.page import Page
from weir_stream.starter.build import fitting, projection
from weir_stream.starter.build.combinations import COMBINED, combinations
from weir_stream.starter.build.concepts import compile_concepts
from weir_stream.starter.build.harm_augmentation import (
    EXCERPTS,
    MADE_PAGES,
    excerpts,
    made_pages,
    with_routine,
)
from weir_stream.starter.build.harm_network import fit_network
from weir_stream.starter.build.harm_sources import HarmLesson, harm_examples
from weir_stream.starter.build.sources import EXAMPLES
from weir_stream.starter.harm_model import HarmModel, HarmReader
from weir_stream.verdict import HARMS

_PENALTY, _STEPS = 0.2, 45
# See `_ratios`.
_SMOOTHING, _LEAST_SCALE, _RATIO_SCALE = 2.0, 0.6, 0.45
# A source's texts of one harm are weighted towards this many, and each as this many at most. So a large
# source does not make its style the harm's.
_FULL_SOURCE, _MOST_WEIGHT = 600, 3.0
_MADE_WEIGHTS = {COMBINED: 0.3, EXCERPTS: 0.4, MADE_PAGES: 0.5}
_ABOUT_WEIGHT, _EXAMPLE_WEIGHT, _EXAMPLE_PAGE_WEIGHT = 2.0, 1.5, 4.0
# An advert for one harm often names another, which its label leaves out.
_OTHER_HARMS = 0.3
_FILLERS_A_PAGE, _TEXTS_AT_ONCE = 30, 500


class _Matrices(NamedTuple):
    terms: Any
    squares: Any
    """The squared weights of the English words."""
    dense: Floats
    lengths: Floats


class HarmTraining:
    """Reads some lessons and the model-written examples once, and trains on any of them."""

    def __init__(self, lessons: Sequence[HarmLesson], table: TokenTable, seed: int = 0) -> None:
        self._table, self._seed = table, seed
        self._card, self._concepts = compile_concepts(table)
        self.lessons = _with_made([*lessons, *harm_examples()], random.Random(seed))
        self._read = _read(
            [each.page for each in self.lessons], HarmReader(self._card, self._concepts, table)
        )

    def train(self, offsets: Floats, without: Sequence[int] = ()) -> HarmModel:
        """On all but some parts. `offsets` are a calibration, which takes no part in training."""
        rows = [at for at, each in enumerate(self.lessons) if each.part not in without]
        lessons, read = [self.lessons[at] for at in rows], _Matrices(*(each[rows] for each in self._read))
        present = np.array([[harm == each.harm for harm in HARMS] for each in lessons])
        cells = np.where(present.any(1, keepdims=True) & ~present, _OTHER_HARMS, 1).astype(np.float32)
        weights = _weights(lessons)
        arrays = {
            **self._concepts,
            **_fit_linear(read.terms, present, cells * weights[:, None]),
            **fit_network(
                read.dense, read.squares, read.lengths, present, cells, weights, self._table, self._seed
            ),
            **_point_space(read.dense[:, : self._table.vectors.shape[1]]),
            "offsets": offsets,
        }
        return HarmModel(self._card, arrays, self._table)


def _with_made(lessons: list[HarmLesson], chance: random.Random) -> list[HarmLesson]:
    pages, short = ([each for each in lessons if each.whole == whole] for whole in (True, False))
    ordinary = [each for each in pages if not (each.harm or each.about) and each.page.body.isascii()] or pages
    fillers = [word for each in ordinary for word in each.page.body.split()[:_FILLERS_A_PAGE]]
    made = [*combinations(fillers, chance), *excerpts(pages, chance), *made_pages(short, ordinary, chance)]
    return [*pages, *short, *made, *with_routine(short, chance)]


def _read(pages: Sequence[Page], reader: HarmReader) -> _Matrices:
    read: list[_Matrices] = []
    for some in batched(tqdm(pages, "Reading for harms", unit=" texts", disable=None), _TEXTS_AT_ONCE):
        if all(page == Page(body=page.body) for page in some):
            read.append(_matrices(reader.texts([page.body for page in some])))
        else:
            read.append(_stacked([_matrices(reader.page(page)) for page in some]))
    return _stacked(read)


def _matrices(features: HarmFeatures) -> _Matrices:
    def matrix(terms: Any) -> Any:
        cells = features.batch.owners[terms.places].astype(np.int32), terms.rows.astype(np.int32)
        return sparse.csr_array((terms.weights, cells), (features.batch.size, HARM_TERMS))

    words = features.words
    squares = matrix(words._replace(weights=np.square(words.weights)))[:, : features.english]
    return _Matrices(matrix(words | features.grams()), squares, features.dense(), features.lengths)


def _stacked(parts: Sequence[_Matrices]) -> _Matrices:
    terms, squares, dense, lengths = zip(*parts, strict=True)
    return _Matrices(
        sparse.vstack(terms, "csr"), sparse.vstack(squares, "csr"), np.vstack(dense), np.concatenate(lengths)
    )


def _fit_linear(terms: Any, present: fitting.Allowed, cells: Floats) -> dict[str, Any]:
    scales, loss = _ratios(terms, present), fitting.logistic_loss(present, cells)
    rows, biases = fitting.linear(terms @ sparse.diags_array(scales), len(HARMS), loss, _PENALTY, _STEPS)
    return {"terms": (rows * scales[:, None]).astype(np.float16), "term_biases": biases}


def _ratios(terms: Any, present: fitting.Allowed) -> Floats:
    """Each term's scale: how much commoner it is in some harm than elsewhere, as in NB-SVM.

    A scaled-up term is penalised less, so a rare and telling word can decide a text alone.
    """
    has = sparse.csr_array((np.ones_like(terms.data), terms.indices, terms.indptr), terms.shape)
    within = has.T @ present.astype(np.float32)
    elsewhere = has.sum(0)[:, None] - within
    ratios = np.log((within + _SMOOTHING) / (elsewhere + _SMOOTHING) * elsewhere.sum(0) / within.sum(0))
    return np.asarray(
        _LEAST_SCALE + np.where(within > 0, ratios, 0).max(1).clip(0) * _RATIO_SCALE, np.float32
    )


def _point_space(vectors: Floats) -> dict[str, Any]:
    known = np.linalg.norm(vectors, axis=1)
    vectors = vectors[known > 0] / known[known > 0, None]
    return {
        "centre": vectors.mean(0),
        "axes": projection.whitening(vectors, np.ones((1, len(vectors)), np.bool)),
    }


def _weights(lessons: Sequence[HarmLesson]) -> Floats:
    sizes = Counter((each.source, each.harm) for each in lessons)
    return np.array([_weight(each, sizes[each.source, each.harm]) for each in lessons], np.float32)


def _weight(lesson: HarmLesson, alike: int) -> float:
    """`alike` texts have its source and its label."""
    if lesson.source in _MADE_WEIGHTS:
        return _MADE_WEIGHTS[lesson.source]
    if lesson.source == EXAMPLES:
        # The topics' examples have no part, and are dense with telling words that real pages lack.
        return 1.0 if lesson.part is None else _EXAMPLE_PAGE_WEIGHT if lesson.whole else _EXAMPLE_WEIGHT
    if lesson.harm:
        share = _FULL_SOURCE / alike
        return min(share, _MOST_WEIGHT) if share > 1 else float(share**0.5)
    return _ABOUT_WEIGHT if lesson.about else 1.0
