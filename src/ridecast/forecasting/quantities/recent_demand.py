"""What a series' past says about the nature of its demand: its level, and how often it sells."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ridecast.features.windows import Track, average, first_there, positive
from ridecast.nn import Array
from ridecast.series.grid import Mask
from ridecast.series.panel import Panel
from ridecast.series.queries import Columns, Queries

WINDOW_DAYS = np.array([28, 112, 364])  # a mean over all three favours the newer days
IRREGULAR = 0.4  # the least share of a series' sales that follow a 0 at that time a week before


@dataclass(frozen=True, eq=False)
class RecentDemand(Columns):
    """For each query, facts of its series before the cut-off. A sale is any value but 0."""

    level: Array  # the mean absolute value, or NaN without any history
    largest: Array  # absolute value, ever
    chance: Array  # the share of steps with a sale
    is_count: Mask  # whether all values were whole numbers
    is_irregular: Mask  # whether its zeros come by chance, unlike those of closed hours

    @classmethod
    def of(cls, panel: Panel, queries: Queries) -> Self:
        lengths, week = panel.grid.steps_in(1) * WINDOW_DAYS[:, None], panel.grid.week
        first = max(int(queries.limits.min() - lengths.max() - week), 0)
        target, width = panel.target[:, first : max(queries.limits.max(), 1)], panel.shape[1]
        cut_offs = queries.series * width + (queries.limits - first).clip(0)
        cut_offs, cut_off_of = np.unique(cut_offs, return_inverse=True)
        series, limits = np.divmod(cut_offs, width)

        def mean(values: Array | Mask) -> Array:
            if not values.any():
                return np.zeros(len(queries))
            track = Track(np.where(np.isnan(target), target, values))
            return average(track.mean(series, limits - lengths, limits, limits))[cut_off_of]

        is_zero, is_surprise = target == 0, np.zeros(target.shape, bool)
        is_surprise[:, week:] = is_zero[:, :-week] & ~is_zero[:, week:]
        level, chance = mean(np.abs(target)), 1 - mean(is_zero)
        is_count = (mean(target > np.floor(target)) == 0) & np.isfinite(level)
        largest = Track(np.fmax.accumulate(np.abs(panel.target), axis=1))
        largest_so_far = largest.at(queries.series, queries.limits - 1, queries.limits)
        return cls(level, largest_so_far, chance, is_count, mean(is_surprise) > IRREGULAR * chance)

    @property
    def sale_size(self) -> Array:
        """The mean value of the steps with a sale, or 1 if there was none."""
        return first_there(positive(self.level) / positive(self.chance), 1)
