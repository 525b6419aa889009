"""Ridge regression for many targets, with coefficients of its own for each phase of a cycle."""

from itertools import product

import numpy as np

from ridecast.features.windows import average, first_there, median
from ridecast.nn import Array
from ridecast.series.grid import Positions

PENALTIES = 10.0 ** np.arange(-4, 1.1)  # relative to the inputs' sum of squares
STEEPNESSES = (0, 2)  # the power of its number by which a later input's penalty is larger
SHARINGS = (0.03, 1.0)  # how much the rows of a distant phase count
SHARE_TO_CHOOSE_ON = 0.25  # of the rows, the newest
TARGETS_TO_CHOOSE_ON = 12


def fit_ridge(inputs: Array, targets: Array, phases: Positions, count: int) -> tuple[Array, Array]:
    """Return (phases, inputs, targets) coefficients, and the absolute errors of the newest rows.

    The rows come oldest first, each with one of `count` phases. The newest choose the penalty,
    whether it spares the first inputs, and how much the phases share. A target may be NaN.
    """
    split, width = int(len(inputs) * (1 - SHARE_TO_CHOOSE_ON)), inputs.shape[1]
    if not split:
        return np.zeros((count, width, targets.shape[1]), np.float32), targets * np.nan
    older, newer, rows = np.s_[:split], np.s_[split:], np.hstack([inputs, np.nan_to_num(targets)])

    def moments(part: slice, weights: Array) -> Array:
        weighted = rows[part] * weights[part, None]
        each = (weighted[phases[part] == phase].astype(float) for phase in range(count))
        return np.array([one[:, :width].T @ one for one in each])

    def errors(coefficients: Array, part: slice, columns: Positions | slice = np.s_[:]) -> Array:
        return np.abs(
            predict_ridge(coefficients, inputs[part], phases[part]) - targets[part][:, columns]
        )

    # Rows that are hard to fit count less, which brings least squares near to the median.
    sizes = np.abs(rows[:, width:]).mean(axis=1) + np.abs(inputs).mean(axis=1)
    rough = _solve(moments(older, (1 + sizes) ** -0.5), 1, PENALTIES[0], 0)
    guesses = predict_ridge(rough, inputs, phases)
    rows[:, width:] = first_there(targets, guesses)  # one step of expectation maximisation
    misses = average(np.abs(guesses - targets).T)
    weights = first_there((misses + median(misses) / 2 + 1e-6) ** -0.75, 0)
    known = moments(older, weights)

    some = np.unique(np.linspace(0, targets.shape[1] - 1, TARGETS_TO_CHOOSE_ON).astype(np.intp))
    sample = known[..., [*range(width), *(width + some)]]
    choices = list(product(SHARINGS if count > 1 else [1], PENALTIES, STEEPNESSES))
    best = min(choices, key=lambda one: np.nansum(errors(_solve(sample, *one), newer, some)))
    held_out = errors(_solve(known, *best), newer)
    return _solve(known + moments(newer, weights), *best), held_out


def predict_ridge(coefficients: Array, inputs: Array, phases: Positions) -> Array:
    outputs = np.empty((len(inputs), coefficients.shape[2]), np.float32)
    for phase in np.unique(phases):
        outputs[phases == phase] = inputs[phases == phase] @ coefficients[phase]
    return outputs


def _solve(moments: Array, sharing: float, penalty: float, steepness: int) -> Array:
    """Solve each phase's normal equations, in which the two phases next to it count by half."""
    width, count = moments.shape[1], len(moments)
    if sharing == 1:
        pooled = moments.sum(axis=0, keepdims=True)
    else:
        near = moments + (np.roll(moments, 1, axis=0) + np.roll(moments, -1, axis=0)) / 2
        pooled = near + sharing * moments.sum(axis=0)
    squares, products = pooled[..., :width], pooled[..., width:]
    size = np.linalg.trace(squares)[:, None, None] / width + 1e-9
    by_input = np.diag((3 * np.arange(1, width + 1) / width) ** steepness)
    solved = np.linalg.solve(squares + penalty * size * by_input, products)
    return np.broadcast_to(solved, (count, *solved.shape[1:])).astype(np.float32)
