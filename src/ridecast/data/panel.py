"""A tidy table laid out on its grid, a row for each series, so that a lag is a distance in time."""

from datetime import timedelta
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ridecast.base.durations import parse_duration
from ridecast.base.errors import require
from ridecast.base.settings import Settings
from ridecast.data.clock import Grid, Mask, Positions
from ridecast.data.limits import require_grid
from ridecast.data.table import REPEAT, TARGET, times_of, usual_step
from ridecast.nn import Array

MAX_REACH = 10_000  # steps
USUAL_WEEKS = 3
SILENT_WEEKS, SILENT_STEPS = 1, 4  # a series silent for the longer of these has ended


class Panel:
    """It reaches a delay and a horizon past the table's last row, with NaN wherever none is."""

    def __init__(self, table: pd.DataFrame, settings: Settings, step: timedelta | None = None):
        self.table, self.settings = table, settings
        self.rows = table[~table[REPEAT]]  # history holds the first pass of a repeated hour
        times = times_of(self.rows)
        given = settings.data.step
        step = step or (parse_duration(given) if given else usual_step(self.rows))
        require(step, "too few rows: no series has two")
        assert step
        self.grid = Grid(times.min(), step)
        self.horizon = self.grid.whole_steps(settings.forecast.horizon, "forecast.horizon")
        self.delay = self.grid.whole_steps(settings.forecast.delay, "forecast.delay")
        reach = self.horizon + self.delay
        require(reach <= MAX_REACH, f"forecast.horizon and delay span over {MAX_REACH:,} steps")

        codes, names = pd.factorize(self.rows.index.get_level_values("series"))
        self.series: tuple[str, ...] = tuple(names)
        self._cells = codes, self.grid.positions(times)
        self.shape = len(names), int(self._cells[1].max()) + 1 + reach
        require_grid(len(names), times.min(), times.max() + reach * step, step)
        self.target = self.spread(self.rows[TARGET])
        self.labelled: Positions = np.flatnonzero(~np.isnan(self.target).all(axis=0))
        require(len(self.labelled), f"no row has a value for {', '.join(settings.data.target)}")
        self.end = int(self.labelled[-1]) + 1

    def spread(self, values: ArrayLike) -> Array:
        """A number for each of `rows`, as (series, steps)."""
        grid = np.full(self.shape, np.nan)
        grid[self._cells] = values
        return grid

    def gather(self, grid: Array) -> Array:
        """The inverse of `spread`."""
        return np.asarray(grid[self._cells])

    def before(self, position: int) -> Self:
        """Without any row from that step on."""
        time = self.grid.time(position)
        earlier = self.table[times_of(self.table) < time]
        require(earlier[TARGET].count() >= 2, f"too few rows to learn from before {time}")
        return type(self)(earlier, self.settings, self.grid.step)

    def has_ended(self, origin: int) -> Mask:
        """Which series had by then been silent for long while others went on."""
        last = self.last_seen[:, origin - self.delay]
        silence = max(SILENT_WEEKS * self.grid.week, SILENT_STEPS)
        return np.asarray((last >= 0) & (last < last.max() - silence))

    def is_usual_time(self, steps: Positions) -> Mask:
        """False for the nights or weekends that a table of some weeks always leaves out."""
        week, seen = self.grid.week, self.labelled
        return np.isin(steps % week, seen % week) | (len(np.unique(seen // week)) <= USUAL_WEEKS)

    @cached_property
    def last_seen(self) -> Positions:
        """At each step, the latest one before it at which the series had a target, or -1."""
        seen = np.where(np.isnan(self.target), -1, np.arange(self.shape[1]))
        return np.maximum.accumulate(np.pad(seen, [(0, 0), (1, 0)], constant_values=-1), axis=1)

    @cached_property
    def first_negative(self) -> Positions:
        is_negative = self.target < 0
        return np.where(is_negative.any(axis=1), is_negative.argmax(axis=1), self.shape[1])
