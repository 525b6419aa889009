"""Statistics along the last axis of an array, which ignore NaN and give NaN if nothing is left."""

import numpy as np

from ridecast.features.windows import median, positive, ratio
from ridecast.nn import Array

SPIKE = 10  # times the next largest value


def sums_and_counts(values: Array) -> tuple[Array, Array]:
    """Return the values with 0 for NaN, and 1 for each that is there, both ready to be summed."""
    is_there = ~np.isnan(values)
    return np.where(is_there, values, 0), is_there.astype(values.dtype)


def mean(values: Array) -> Array:
    """Average the last axis, and keep it with a length of 1."""
    return ratio(*(part.sum(axis=-1, keepdims=True) for part in sums_and_counts(values)))


def window_median(values: Array) -> Array:
    """Take the median of the last axis, and keep it with a length of 1."""
    return median(np.moveaxis(values, -1, 0))[..., None]


def without_outliers(values: Array) -> Array:
    """Cap the one or two values that dwarf all others along the last axis, as typing errors do."""
    if values.shape[-1] < 3:
        return values
    largest = np.partition(np.nan_to_num(np.abs(values)), [-3, -2], axis=-1)
    most = np.fmin(SPIKE * positive(largest[..., -2:-1]), 3 * SPIKE * positive(largest[..., -3:-2]))
    return np.where(np.abs(values) > most, np.sign(values) * most, values)


def moving_mean(values: Array, width: int) -> Array:
    """Average every run of `width` neighbours. The last axis shrinks by `width` - 1."""
    running = RunningMeans(values)
    return running.between(np.s_[:-width], np.s_[width:])


def circular_mean(values: Array, width: int) -> Array:
    """Average the odd number `width` of neighbours around each value of a repeating cycle."""
    places = np.arange(-(width // 2), values.shape[-1] + width // 2)
    return moving_mean(values.take(places, axis=-1, mode="wrap"), width)


class RunningMeans:
    """Gives the mean of any stretch of the last axis from two cumulative sums."""

    def __init__(self, values: Array) -> None:
        self.totals = np.zeros((2, *values.shape[:-1], values.shape[-1] + 1), values.dtype)
        for part, total in zip(sums_and_counts(values), self.totals, strict=True):
            part.cumsum(axis=-1, out=total[..., 1:])

    def between(self, start: slice, stop: slice) -> Array:
        return ratio(*(self.totals[..., stop] - self.totals[..., start]))

    def of_ages(self, start: int, stop: int) -> Array:
        """Average from the index `start` up to `stop`, either of which may lie past the end."""
        first, last = (min(at, self.totals.shape[-1] - 1) for at in (start, stop))
        return self.between(np.s_[first : first + 1], np.s_[last : last + 1])
