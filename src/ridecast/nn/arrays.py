"""The array types of the engine."""

from collections.abc import Sequence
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

    @staticmethod
    def joined(parts: Sequence[Examples]) -> Examples:
        """Put the rows of several sets of unweighted examples into one."""
        inputs, targets = [part.inputs for part in parts], [part.targets for part in parts]
        return Examples(np.concatenate(inputs), np.concatenate(targets))


def append_ones(inputs: Array) -> Array:
    """Add the constant input whose weight is a unit's bias."""
    return np.concatenate([inputs, np.ones((len(inputs), 1), inputs.dtype)], axis=1)
