"""A tidy table laid out on its grid, a row for each series, so that a lag is a distance in time."""

from copy import copy
from datetime import timedelta
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ridecast.base.durations import parse_duration
from ridecast.base.errors import require
from ridecast.base.settings import Settings
from ridecast.data.clock import Grid, Mask, Positions
from ridecast.data.limits import require_grid
from ridecast.data.table import REPEAT, TARGET, table_hash, times_of, usual_step
from ridecast.nn import Array

MAX_REACH = 10_000  # steps
SILENT_WEEKS, SILENT_STEPS = 1, 4  # a series silent for the longer of these has ended


class Panel:
    """It reaches a delay and a horizon past the table's last row, with NaN wherever none is."""

    def __init__(self, table: pd.DataFrame, settings: Settings, step: timedelta | None = None):
        self.table, self.settings = table, settings
        # History holds the first pass of a repeated hour.
        self.rows = table[~table[REPEAT]] if table[REPEAT].any() else table
        index: Any = self.rows.index
        index = index.remove_unused_levels()
        times = index.levels[1]
        given = settings.data.step
        step = step or (parse_duration(given) if given else usual_step(self.rows))
        require(step, "too few rows: no series has two")
        assert step
        self.grid = Grid(times.min(), step)
        self.horizon = self.grid.whole_steps(settings.forecast.horizon, "forecast.horizon")
        self.delay = self.grid.whole_steps(settings.forecast.delay, "forecast.delay")
        reach = self.horizon + self.delay
        require(reach <= MAX_REACH, f"forecast.horizon and delay span over {MAX_REACH:,} steps")

        codes, used = pd.factorize(index.codes[0])
        self.series: tuple[str, ...] = tuple(names := index.levels[0][used])
        self._cells = codes, self.grid.positions(times)[index.codes[1]]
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

    def gather(self, grid: np.ndarray) -> np.ndarray:
        """The inverse of `spread`."""
        return np.asarray(grid[self._cells])

    def before(self, position: int) -> Self:
        """Without any row from that step on."""
        time = self.grid.time(position)
        is_earlier = times_of(self.table) < time
        earlier = self.table if is_earlier.all() else self.table[is_earlier]
        require(earlier[TARGET].count() >= 2, f"too few rows to learn from before {time}")
        return self if earlier is self.table else type(self)(earlier, self.settings, self.grid.step)

    def select(self, series: Positions) -> Self:
        """These series, in their order, on the same grid."""
        if len(series) == len(self.series):
            return self
        codes, positions = self._cells
        spans = zip(codes.searchsorted(series), codes.searchsorted(series, "right"), strict=True)
        places = np.concatenate([np.arange(start, stop) for start, stop in spans])
        part = copy(self)
        part.table = part.rows = self.rows.iloc[places]
        part.series, part.target = tuple(self.series[at] for at in series), self.target[series]
        part.shape = len(series), self.shape[1]
        part._cells = series.searchsorted(codes[places]), positions[places]
        for name in ("data_hash", "places", "last_seen", "first_negative"):
            vars(part).pop(name, None)
        return part

    def has_ended(self, origin: int) -> Mask:
        """Which series had by then been silent for long while others went on."""
        last = self.last_seen[:, origin - self.delay]
        silence = max(SILENT_WEEKS * self.grid.week, SILENT_STEPS)
        return np.asarray((last >= 0) & (last < last.max() - silence))

    @cached_property
    def data_hash(self) -> str:
        return table_hash(self.table)

    @cached_property
    def places(self) -> Positions:
        """Each (series, step)'s place among `rows`, or -1."""
        places = np.full(self.shape, -1, np.intp)
        places[self._cells] = np.arange(len(self.rows))
        return places

    @cached_property
    def last_seen(self) -> Positions:
        """At each step, the latest one before it at which the series had a target, or -1."""
        seen = np.where(np.isnan(self.target), -1, np.arange(self.shape[1]))
        return np.maximum.accumulate(np.pad(seen, [(0, 0), (1, 0)], constant_values=-1), axis=1)

    @cached_property
    def first_negative(self) -> Positions:
        is_negative = self.target < 0
        return np.where(is_negative.any(axis=1), is_negative.argmax(axis=1), self.shape[1])
