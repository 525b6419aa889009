"""What a series' past says about the nature of its demand: its level, and how often it sells."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ridecast.features.windows import Track, average, first_there, positive
from ridecast.forecasting.quantities.sale_pattern import YEAR, chance_of_selling, sale_pattern
from ridecast.nn import Array
from ridecast.series.grid import Mask
from ridecast.series.panel import Panel
from ridecast.series.queries import Columns, Queries

WINDOW_DAYS = np.array([28, 112, YEAR])  # a mean over all three favours the newer days
IRREGULAR = 0.4  # the least share of a series' sales that follow a 0 at that time a week before
MOST_RETURNS = 0.25  # values below 0, for each sale, in a series that still counts as one of sales
FEW_RETURNS = 2  # that it may have besides, by chance


@dataclass(frozen=True, eq=False)
class RecentDemand(Columns):
    """For each query, facts of its series before the cut-off. A sale is any value but 0."""

    level: Array  # the mean absolute value, or NaN without any history
    largest: Array  # absolute value, ever
    chance: Array  # the share of steps with a sale
    is_count: Mask  # whether all values were whole numbers
    is_irregular: Mask  # whether it has many zeros by chance, besides any of closed hours
    rate: Array  # if so, the mean that its past suggests for this very step

    @classmethod
    def of(cls, panel: Panel, queries: Queries) -> Self:
        lengths, week = panel.grid.steps_in(1) * WINDOW_DAYS[:, None], panel.grid.week
        first = max(int(queries.limits.min() - lengths.max() - week), 0)
        asked, series = np.unique(queries.series, return_inverse=True)
        history, width = panel.target[asked, : max(queries.limits.max(), 1)], panel.shape[1]
        cut_offs = series * width + (queries.limits - first).clip(0)
        cut_offs, cut_off_of = np.unique(cut_offs, return_inverse=True)
        (own, limits), target = np.divmod(cut_offs, width), history[:, first:]

        def mean(values: Array | Mask, lengths: np.ndarray = lengths) -> Array:
            if not values.any():
                return np.zeros(len(queries))
            track = Track(np.where(np.isnan(target), target, values))
            return average(track.mean(own, limits - lengths, limits, limits))[cut_off_of]

        is_zero, is_surprise = target == 0, np.zeros(target.shape, bool)
        is_surprise[:, week:] = is_zero[:, :-week] & ~is_zero[:, week:]
        level, chance = mean(np.abs(target)), 1 - mean(is_zero)
        is_count = (mean(target > np.floor(target)) == 0) & np.isfinite(level)
        is_irregular = mean(is_surprise) > IRREGULAR * chance
        # Returns are judged over the whole year, or a recent one would silence a slow seller.
        year, returned = lengths[-1:], -np.fmin(target, 0)
        yearly_chance, steps = 1 - mean(is_zero, year), limits[cut_off_of].clip(1, year[0])
        is_irregular &= mean(target < 0, year) <= MOST_RETURNS * yearly_chance + FEW_RETURNS / steps
        rate = level - mean(returned) - mean(returned, year)
        if is_irregular.any():
            slow = queries[is_irregular]
            slow_series, row_of_query = np.unique(series[is_irregular], return_inverse=True)
            sold = Track(np.sign(np.abs(history[slow_series]), dtype=np.float32))
            silence = _silence(sold, row_of_query, slow, panel.grid.week)
            missed = yearly_chance[is_irregular] * silence
            rate[is_irregular] *= sale_pattern(panel, slow) * chance_of_selling(missed)
        np.fmax.accumulate(np.abs(history, out=history), axis=1, out=history)
        largest = Track(history).at(series, queries.limits - 1, queries.limits)
        return cls(level, largest, chance, is_count, is_irregular, rate.clip(0))

    @property
    def sale_size(self) -> Array:
        """The mean value of the steps with a sale, or 1 if there was none."""
        return first_there(positive(self.level) / positive(self.chance), 1)


def _silence(sold: Track, series: np.ndarray, queries: Queries, week: int) -> Array:
    """Count the zeros since the last sale or, if more, since the last at this time of the week."""
    steps, limits = queries.steps, queries.limits
    zeros = (sold.values == 0).cumsum(axis=1, dtype=np.float32)
    silence = zeros - np.maximum.accumulate(zeros * (sold.values > 0), axis=1)
    lately = first_there(Track(silence).at(series, limits - 1, limits), 0)
    is_silent, weeks = np.arange(len(queries)), np.zeros(len(queries))
    latest = steps - ((steps - limits) // week + 1) * week
    for age in range(52):
        values = sold.at(series[is_silent], latest[is_silent] - age * week, limits[is_silent])
        weeks[is_silent] += values == 0
        is_silent = is_silent[~(values > 0)]
    return np.asarray(np.maximum(lately, weeks))
