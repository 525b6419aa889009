"""The array types of the engine."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]


class Examples(NamedTuple):
    """Rows to learn from or to be scored on."""

    inputs: Array  # (rows, inputs)
    targets: Array  # (rows, targets)
    weights: Array | None = None  # (rows,): how much each counts in the loss, 1 on average


def append_ones(inputs: Array) -> Array:
    """Add the constant input whose weight is a unit's bias."""
    return np.concatenate([inputs, np.ones((len(inputs), 1), inputs.dtype)], axis=1)
