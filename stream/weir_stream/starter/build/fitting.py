"""The batch learners behind the starter. Each page has a set of allowed classes, and a weight."""

from collections.abc import Callable
from typing import Any, NamedTuple

import autograd
import autograd.numpy as anp
import numpy as np
from autograd.misc.optimizers import adam
from autograd.scipy.special import logsumexp
from numpy.typing import NDArray
from scipy import optimize, special

from weir_stream.features.bag import Floats, Rows

type Allowed = NDArray[np.bool]
# From the logits of some pages, and their numbers, to their summed loss.
type Loss = Callable[[Any, Rows], Any]
# From the logits of all pages to the loss, and its slope in each logit.
type Objective = Callable[[Floats], tuple[float, Floats]]

_BATCH, _RATES, _HIDDEN_DROPOUT = 256, (3e-3, 1.5e-3, 4e-4), 0.5
_NEVER = -50.0


class Shape(NamedTuple):
    hidden: int
    epochs: int
    input_dropout: float | Floats
    """For all inputs, or for each."""
    penalty: float


class Lower(NamedTuple):
    """A layer below the hidden one, which makes further inputs."""

    size: tuple[int, int]
    inputs: int
    read: Callable[[Any, Rows], Any]
    """From its weights, and the numbers of some pages, to their further inputs."""


def softmax_loss(allowed: Allowed, weights: Floats) -> Objective:
    """The negative log-probability of the allowed classes."""

    def objective(logits: Floats) -> tuple[float, Floats]:
        shares = special.softmax(logits, axis=1)
        right = (shares + 1e-12) * allowed
        total = right.sum(1)
        loss = -float((weights * np.log(total)).sum(dtype=np.float64))
        return loss, (shares - right / total[:, None]) * weights[:, None]

    return objective


def logistic_loss(present: Allowed, weights: Floats) -> Objective:
    """Independent classes, with a weight for each page in each."""

    def objective(logits: Floats) -> tuple[float, Floats]:
        loss = float((weights * (np.logaddexp(0, logits) - logits * present)).sum(dtype=np.float64))
        return loss, (special.expit(logits) - present) * weights

    return objective


def linear(pages: Any, classes: int, loss_of: Objective, penalty: float, steps: int) -> tuple[Floats, Floats]:
    """A linear model of a sparse matrix: a row of weights for each of its columns, and the biases."""
    used = np.flatnonzero(np.bincount(pages.indices, minlength=pages.shape[1]))
    matrix = pages[:, used]

    def objective(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        rows = flat.reshape(-1, classes).astype(np.float32)
        loss, slopes = loss_of(matrix @ rows[1:] + rows[0])
        # The biases are held too, or that of a class of a few like pages would fall without end.
        gradient = np.vstack([slopes.sum(0), matrix.T @ slopes]) + penalty * rows
        return loss + penalty / 2 * float(np.square(flat).sum()), gradient.ravel().astype(np.float64)

    start = np.zeros((len(used) + 1) * classes)
    found = optimize.minimize(
        objective, start, jac=True, method="L-BFGS-B", options={"maxiter": steps, "maxcor": 5}
    )
    rows = found.x.reshape(-1, classes).astype(np.float32)
    spread = np.zeros((pages.shape[1], classes), np.float32)
    spread[used] = rows[1:]
    return spread, rows[0]


def network(
    inputs: Floats,
    weights: Floats,
    outputs: int,
    loss: Loss,
    shape: Shape,
    seed: int,
    lower: Lower | None = None,
) -> list[Floats]:
    """One hidden layer of rectifiers, with dropout: its weights and biases, the output's, and `lower`'s."""
    chance = np.random.default_rng(seed)
    width = inputs.shape[1] + (lower.inputs if lower else 0)
    sizes = [(width, shape.hidden), (shape.hidden,), (shape.hidden, outputs), (outputs,)]
    layers = [chance.uniform(-0.06, 0.06, size) for size in sizes + ([lower.size] if lower else [])]
    # Drawing pages by weight is steadier than weighting them.
    odds = weights.astype(np.float64) / weights.sum(dtype=np.float64)
    steps = (200 + shape.epochs * len(odds) // _BATCH) // len(_RATES)
    batches = iter(chance.choice(len(odds), (steps * len(_RATES), _BATCH), p=odds))

    def dropout(size: tuple[int, int], share: float | Floats) -> Floats:
        return (chance.random(size, np.float32) > share) / np.float32(1 - share)

    def objective(layers: list[Any], step: int) -> Any:
        rows = next(batches)
        first, first_biases, second, second_biases, *below = (layer.astype(np.float32) for layer in layers)
        given = anp.concatenate([inputs[rows], lower.read(below[0], rows)], 1) if lower else inputs[rows]
        hidden = anp.dot(given * dropout((_BATCH, width), shape.input_dropout), first) + first_biases
        hidden = hidden * ((hidden > 0) * dropout((_BATCH, shape.hidden), _HIDDEN_DROPOUT))
        penalty = shape.penalty / 2 * sum(anp.sum(layer * layer) for layer in (first, second, *below))
        return loss(anp.dot(hidden, second) + second_biases, rows) / _BATCH + penalty

    for rate in _RATES:
        layers = adam(autograd.grad(objective), layers, num_iters=steps, step_size=rate)
    return [layer.astype(np.float32) for layer in layers]


def one_of(allowed: Allowed) -> Loss:
    """The negative log-probability of each page's allowed classes."""
    barred = np.where(allowed, 0, _NEVER).astype(np.float32)
    return lambda logits, rows: anp.sum(_log_sum(logits) - _log_sum(logits + barred[rows]))


def each_of(present: Allowed, weights: Floats) -> Loss:
    """As `logistic_loss`."""
    return lambda logits, rows: anp.sum((anp.logaddexp(0, logits) - logits * present[rows]) * weights[rows])


def _log_sum(logits: Any) -> Any:
    return logsumexp(logits, axis=1)
