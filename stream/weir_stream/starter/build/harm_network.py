"""Trains the harms' network: a layer of units that each word excites, under one hidden layer."""

from typing import Any

import autograd.numpy as anp
import numpy as np
from autograd.extend import defvjp, primitive
from scipy import sparse

from weir_stream.features.bag import Floats, Rows
from weir_stream.features.table import TokenTable
from weir_stream.starter.build import fitting
from weir_stream.starter.harm_model import UNIT_SHARE
from weir_stream.verdict import HARMS

_UNITS, _HIDDEN, _EPOCHS, _PENALTY = 64, 160, 10, 4e-5
_VECTOR_DROPOUT, _OTHER_DROPOUT, _WORD_DROPOUT = 0.25, 0.2, 0.1
# A vector has length 1, and training goes best with values near 1.
_VECTOR_SCALE, _CONCEPT_SCALE, _RARITY_SCALE = 6.0, 2.0, 1 / 6


@primitive  # type: ignore[untyped-decorator]
def _sparse_dot(dense: Any, matrix: Any) -> Any:
    return matrix @ dense


defvjp(_sparse_dot, lambda _, dense, matrix: lambda slopes: matrix.T @ slopes)


def fit_network(
    dense: Floats,
    squares: Any,
    lengths: Floats,
    present: fitting.Allowed,
    cells: Floats,
    weights: Floats,
    table: TokenTable,
    seed: int,
) -> dict[str, Any]:
    """`squares` has each text's squared weights of English words, and `cells` each harm's say in its loss.

    A unit reads a word's vector, so it answers to words that no training text had. The mean of a page's
    vectors loses a few telling words among hundreds, and the sum of the units' squares does not.
    """
    chance, size = np.random.default_rng(seed), table.vectors.shape[1]
    vectors = table.vectors / (np.linalg.norm(table.vectors, axis=1, keepdims=True) + 1e-9)
    words = np.column_stack(
        [vectors * _VECTOR_SCALE, table.rarities * _RARITY_SCALE, np.ones(len(vectors))]
    ).astype(np.float32)

    def pooled(layer: Any, rows: Rows) -> Any:
        some = squares[rows]
        used, columns = np.unique(some.indices, return_inverse=True)
        kept = some.data * (chance.random(len(columns), np.float32) > _WORD_DROPOUT)
        units = anp.dot(words[used], layer)
        sums = _sparse_dot(
            units * units * (units > 0),
            sparse.csr_array((kept, columns, some.indptr), (len(rows), len(used))),
        )
        return anp.log1p(anp.concatenate([sums * (lengths[rows, None] + 1), sums * UNIT_SHARE], 1))

    columns = np.arange(dense.shape[1] + 2 * _UNITS)
    scales = np.where(columns[: dense.shape[1]] < size, _VECTOR_SCALE, _CONCEPT_SCALE).astype(np.float32)
    dropout = np.where(columns < size, _VECTOR_DROPOUT, _OTHER_DROPOUT).astype(np.float32)
    # That column is the text's length.
    dropout[dense.shape[1] - 1] = 0
    hidden, biases, output, output_biases, layer = fitting.network(
        dense * scales,
        weights,
        len(HARMS),
        fitting.each_of(present, cells),
        fitting.Shape(_HIDDEN, _EPOCHS, dropout, _PENALTY),
        seed,
        fitting.Lower((words.shape[1], _UNITS), 2 * _UNITS, pooled),
    )
    hidden[: dense.shape[1]] *= scales[:, None]
    # The last row is for every term that is not an English word.
    units = np.pad(np.maximum(words @ layer, 0), ((0, 1), (0, 0)))
    step = units.max(0) / 255 + 1e-9
    return {
        "word_units": np.rint(units / step).astype(np.uint8),
        "unit_scales": np.square(step).astype(np.float32),
        "hidden": hidden,
        "hidden_biases": biases,
        "output": output,
        "output_biases": output_biases,
    }
