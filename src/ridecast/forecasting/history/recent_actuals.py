"""The actuals that lead up to a forecast or a backtest, which its plot shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ridecast.forecasting.quantities.groups import Level
from ridecast.nn import Array
from ridecast.series.grid import Mask
from ridecast.series.panel import Panel

HORIZONS_KEPT, FEWEST_STEPS = 3, 24
LONGEST_WEEK = 336  # steps: a week of half hours. Finer steps would blur in a plot


@dataclass(frozen=True, eq=False)
class RecentActuals:
    """Kept as one array, so that a forecast of many series pays only for those that are plotted."""

    values: Array  # (series, times)
    times: pd.DatetimeIndex  # on the local clock
    levels: Sequence[Level]
    had_begun: Mask  # whether each series had a value before these times
    has_ended: Mask

    @classmethod
    def before(cls, panel: Panel, stop: int, levels: Sequence[Level]) -> Self:
        """Keep three horizons before the step `stop`, or more if it takes that to show a season."""
        grid = panel.grid
        season = min(grid.week, LONGEST_WEEK) if grid.is_subdaily else grid.shortest_history
        start = max(stop - max(HORIZONS_KEPT * panel.horizon, season, FEWEST_STEPS), 0)
        values, times = panel.target[:, start:stop].copy(), grid.times(np.arange(start, stop))
        had_begun, has_ended = panel.last_seen[:, start] >= 0, panel.has_ended(stop + panel.delay)
        return cls(values, times, levels, had_begun, has_ended)

    def of(self, name: str) -> pd.Series:
        """Return a series' actuals, or a group's sums. A gap in a member is a gap in the sum."""
        level = next(level for level in self.levels if name in level.labels.index)
        is_member = level.codes == level.labels.index.get_loc(name)
        has_value = ~np.isnan(members := self.values[is_member])
        has_begun = (has_value.cumsum(axis=1) > 0) | self.had_begun[is_member, None]
        goes_on = (has_value[:, ::-1].cumsum(axis=1)[:, ::-1] > 0) | ~self.has_ended[
            is_member, None
        ]
        # A member that has yet to start, or has ended, adds nothing and leaves no gap.
        sums = np.where(has_begun & goes_on, members, 0).sum(axis=0)
        return pd.Series(sums, self.times).where(has_value.any(axis=0))
