"""Reading a (series, steps) array up to a cut-off, and averages that ignore NaN.

History features read data only through `Track`, which is what keeps the future out of them.
"""

from functools import cached_property
from typing import Any

import numpy as np

from ridecast.nn import Array
from ridecast.series.grid import Positions

NAN = np.float32(np.nan)


class Track:
    """A (series, steps) array of which each read sees only the steps before a cut-off."""

    def __init__(self, values: Array) -> None:
        self.values = values
        self.width = values.shape[1]

    def at(self, series: Positions, steps: Positions, limit: Positions) -> Array:
        """Read steps given as (lags, queries). One at or after its query's limit gives NaN."""
        is_seen = (steps >= 0) & (steps < limit)
        return np.asarray(self._flat.take(np.where(is_seen, series * self.width + steps, -1)))

    def mean(self, series: Positions, start: Positions, stop: Positions, limit: Positions) -> Array:
        """Average the steps from `start` up to `stop` or the limit, whichever comes first."""
        stop = np.minimum(stop, limit).clip(0, self.width)
        row = series * (self.width + 1)
        first, last = row + np.minimum(np.maximum(start, 0), stop), row + stop
        sums, counts = self._totals
        total = sums.take(last) - sums.take(first)
        return ratio(total, counts.take(last) - counts.take(first)).astype(self.values.dtype)

    def trailing(self, length: int) -> Array:
        """Return at every step the mean of the `length` steps that end with it."""
        totals = [total.reshape(len(self.values), -1) for total in self._totals]
        sums, counts = in_window = [total[:, 1:].copy() for total in totals]
        for own, total in zip(in_window, totals, strict=True):
            own[:, length:] -= total[:, 1:-length]
        return ratio(sums, counts).astype(self.values.dtype, copy=False)

    @cached_property
    def _flat(self) -> Array:
        return np.append(self.values, NAN)

    @cached_property
    def _totals(self) -> tuple[Array, Any]:
        is_there, shape = ~np.isnan(self.values), (len(self.values), self.width + 1)
        sums, counts = np.zeros(shape), np.zeros(shape, np.int32)
        np.where(is_there, self.values, 0).cumsum(axis=1, dtype=float, out=sums[:, 1:])
        is_there.cumsum(axis=1, dtype=np.int32, out=counts[:, 1:])
        return sums.ravel(), counts.ravel()


def median(values: Array) -> Array:
    """Take the median over the first axis without NaN, ten times as fast as `np.nanmedian`."""
    ordered = np.sort(np.moveaxis(values, 0, -1).copy(), axis=-1).ravel()  # NaN goes last
    counts = (~np.isnan(values)).sum(axis=0)
    first = np.arange(0, values.size, len(values)).reshape(counts.shape)
    low, high = first + np.maximum(counts - 1, 0) // 2, first + counts // 2
    return np.asarray((ordered.take(low) + ordered.take(high)) / 2)


def average(values: Array, decay: float = 1) -> Array:
    """Average the first axis, ignoring NaN, with a weight of `decay ** i` for row i."""
    weights = decay ** np.arange(len(values), dtype=values.dtype)[:, None]
    is_there = ~np.isnan(values)
    total = (np.where(is_there, values, 0) * weights).sum(axis=0)
    return ratio(total, (is_there * weights).sum(axis=0))


def first_there(*choices: Any) -> Array:
    """Take in each place the first choice that is not NaN."""
    found = choices[0]
    for choice in choices[1:]:
        found = np.where(np.isnan(found), choice, found)
    return np.asarray(found)


def positive(values: Array) -> Array:
    return np.where(values > 0, values, NAN)


def ratio(total: Array, count: Array) -> Array:
    """Divide, giving NaN without a warning for 0 / 0, which is the mean of an empty window."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(total / count)
