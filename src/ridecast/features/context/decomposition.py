"""Classical decomposition of context windows into a trend and one season.

Each season's profile is shrunk by how well it repeats, so a season that is absent is left out.
"""

from typing import NamedTuple, Self

import numpy as np

from ridecast.features.context.statistics import circular_mean, mean, moving_mean, sums_and_counts
from ridecast.features.windows import first_there, positive, ratio
from ridecast.nn import Array
from ridecast.series.grid import Positions

CYCLES_IN_PROFILE = 56
FAST, SLOW = 0.6, 0.95  # a cycle's weight, as a share of that of the next newer one


class Season:
    """A cycle of `period` steps. A profile has a value for each phase: the age modulo `period`."""

    def __init__(self, values: Array, period: int) -> None:
        self.period = period
        cycles = min(values.shape[-1] // period, CYCLES_IN_PROFILE)
        recent = values[..., : cycles * period]
        self.changes = recent[..., :-period] - recent[..., period:]  # over one cycle
        self.drift = mean(self.changes)
        self.detrended = _detrended(recent, period, self.drift)
        has_repeated = ~np.isnan(self.drift)
        self.by_cycle = np.where(has_repeated, self.detrended, np.nan).reshape(
            *values.shape[:-1], cycles, period
        )

        numbers = np.arange(cycles)
        slow, is_odd = SLOW**numbers, numbers % 2
        weights = np.array([FAST**numbers, slow, slow * is_odd, slow * (1 - is_odd)], values.dtype)
        profiles = ratio(*(weights @ part for part in sums_and_counts(self.by_cycle)))
        self.fast, profiles = profiles[..., 0, :], np.moveaxis(profiles[..., 1:, :], -2, 0)
        smooth = circular_mean(profiles, max(period // 12 | 1, 3)) + 0 * profiles
        self.slow, self.smooth = profiles[0], smooth[0]
        self.overlap = mean(np.isfinite(profiles.sum(axis=0)).astype(values.dtype))
        self.smooth_strength, self.rough_strength = map(_strength, (smooth, profiles - smooth))

        profile = self.smooth_strength * self.smooth
        profile += self.rough_strength * (self.slow - self.smooth)
        self.profile = first_there(profile * np.sqrt(self.overlap), np.float32(0))
        self.adjusted = values - self.profile.take(np.arange(values.shape[-1]) % period, axis=-1)

    def phases(self, leads: Positions) -> Positions:
        """Return each lead's phase, which is also the age of the latest value at that phase."""
        return (-1 - leads) % self.period

    def same_phase(self, leads: Positions, count: int) -> Positions:
        """Return the ages of the latest `count` values at each lead's phase, as (leads, count)."""
        return self.phases(leads)[:, None] + self.period * np.arange(count)

    def cycles_ahead(self, leads: Positions) -> Array:
        """Count the cycles from the latest value at each lead's phase to that lead."""
        return (leads // self.period + 1).astype(np.float32)


class Shift(NamedTuple):
    """The single change of level that best explains a stretch of values."""

    age: Array  # the number of values since
    size: Array
    level_since: Array
    unexplained: Array  # the share of the variance that it leaves
    unexplained_by_line: Array  # the same for a straight line

    @classmethod
    def of(cls, values: Array) -> Self:
        deviations, is_there = sums_and_counts(values - (level := mean(values)))
        sums, counts = deviations.cumsum(axis=-1), is_there.cumsum(axis=-1)
        balance = positive(ratio(counts * (counts[..., -1:] - counts), counts[..., -1:]))
        best = np.nan_to_num(sums**2 / balance).argmax(axis=-1, keepdims=True)
        total, count, balance = (
            np.take_along_axis(one, best, -1) for one in (sums, counts, balance)
        )
        squares = positive((deviations**2).sum(axis=-1, keepdims=True))
        ages = np.arange(values.shape[-1], dtype=values.dtype) + 0 * values
        ages -= mean(ages)
        by_line = ratio(mean(ages * deviations) ** 2, mean(ages**2)) * counts[..., -1:]
        left = (1 - explained / squares for explained in (total**2 / balance, by_line))
        return cls(positive(count), total / balance, level + ratio(total, count), *left)


def _detrended(values: Array, period: int, drift: Array) -> Array:
    """Subtract a centred moving mean over one period. At the ends it continues with the drift."""
    ages = np.arange(values.shape[-1])
    level = values + first_there(drift, np.float32(0)) * (ages / period).astype(values.dtype)
    means = moving_mean(level, period)
    length = len(ages) - np.isnan(values[..., ::-1]).argmin(axis=-1, keepdims=True)
    starts, last_start = (ages - period // 2).clip(0, len(ages) - period), (length - period).clip(0)
    oldest = np.take_along_axis(means, last_start, axis=-1)
    return np.asarray(level - np.where(starts < last_start, means.take(starts, axis=-1), oldest))


def _strength(profiles: Array) -> Array:
    """Estimate the share of a profile's variance that repeats, from 0 to 1.

    `profiles` has that of all cycles, then those of the odd and of the even ones.
    """
    whole, odd, even = profiles
    return np.asarray(ratio(mean(odd * even), mean(whole * whole + 0 * odd * even)).clip(0, 1))
