"""A table as arrays of (series, steps), in which a lag is a distance in time."""

from copy import copy
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ridecast.nn import Array
from ridecast.series.grid import Mask, Positions
from ridecast.series.limits import require_grid
from ridecast.series.rows import REPEAT, TARGET
from ridecast.series.table import Table
from ridecast.settings.errors import require

MAX_REACH = 10_000  # steps
SILENT_WEEKS, SILENT_STEPS = 1, 4  # a series silent for the longer of these has ended


class Panel:
    """A table as (series, steps) arrays with NaN in gaps, extended by the delay and horizon."""

    def __init__(self, table: Table, horizon: int, delay: int) -> None:
        """Build the arrays. `horizon` and `delay`, the actuals' reporting lag, are in steps."""
        reach = horizon + delay
        require(reach <= MAX_REACH, f"forecast.horizon and delay span over {MAX_REACH:,} steps")
        self.table, self.grid, self.horizon, self.delay = table, table.grid, horizon, delay
        # Of the hour that occurs twice when clocks go back, only the first serves as history.
        self.rows = table.rows[~table.rows[REPEAT]] if table.rows[REPEAT].any() else table.rows
        index: Any = self.rows.index
        starts = np.flatnonzero(np.append(True, np.diff(index.codes[0]) != 0))
        used, lengths = index.codes[0][starts], np.diff(starts, append=len(index))
        codes = np.arange(len(used), dtype=np.int32).repeat(lengths)
        self.series: tuple[str, ...] = tuple(index.levels[0][used])
        self._cells: tuple[Any, Any] = (
            codes,
            self.grid.floor(index.levels[1]).astype(np.int32)[index.codes[1]],
        )
        self.shape = len(self.series), int(self._cells[1].max()) + 1 + reach
        require_grid(len(self.series), self.grid, self.shape[1])
        self.target = self.spread(self.rows[TARGET])
        self.observed: Positions = np.flatnonzero(~np.isnan(self.target).all(axis=0))
        require(len(self.observed), "no row has a value of the target")
        self.end = int(self.observed[-1]) + 1  # the step after the last target

    def spread(self, values: ArrayLike) -> Array:
        """Scatter one value for each table row into a (series, steps) array, with NaN elsewhere."""
        array = np.full(self.shape, np.nan)
        array[self._cells] = values
        return array

    def gather(self, array: np.ndarray) -> np.ndarray:
        """Pick the value for each of `rows` from an array of (series, steps)."""
        return np.asarray(array[self._cells])

    def actuals(self, series: Positions, steps: Positions, is_repeat: Mask) -> Array:
        """Look up targets. `is_repeat` asks for the second pass of an hour that clocks repeat."""
        values = self.target[series, steps]
        if is_repeat.any():
            names, rows = np.array(self.series)[series[is_repeat]], self.table.rows
            wanted = pd.MultiIndex.from_arrays([names, self.grid.times(steps[is_repeat])])
            values[is_repeat] = rows[TARGET][rows[REPEAT]].reindex(wanted)
        return np.asarray(values)

    def with_table(self, table: Table) -> Self:
        return self if table is self.table else type(self)(table, self.horizon, self.delay)

    def with_gaps(self, is_gap: Mask) -> Self:
        """Return the panel with the target blanked at some (series, steps), and the same end."""
        return self._with_target(np.where(is_gap, np.nan, self.target))

    def known_at(self, origin: int) -> Self:
        """Return the panel without the rows that had not yet arrived at this origin."""
        time = self.grid.time(origin - self.delay)
        index: Any = self.table.rows.index
        is_earlier = np.asarray(index.levels[1] < time)[index.codes[1]]
        enough = np.count_nonzero(is_earlier & self.table.rows[TARGET].notna().to_numpy()) >= 2
        require(enough, f"too few rows to learn from before {time}")
        return self.with_table(self.table.subset(is_earlier))

    def select(self, series: Positions) -> Self:
        """Return the arrays and `rows` of some series, given in rising order, on the same grid."""
        if len(series) == len(self.series):
            return self
        codes, positions = self._cells
        wanted = series.astype(codes.dtype)  # or the search would first copy all the codes
        spans = zip(codes.searchsorted(wanted), codes.searchsorted(wanted, "right"), strict=True)
        places = np.concatenate([np.arange(start, stop) for start, stop in spans])
        part = self._with_target(self.target[series])
        part.rows = self.rows.iloc[places]
        part.table = copy(self.table)  # without the other rows, which a worker need not be sent
        part.table.rows, part.table.labels = part.rows, pd.DataFrame()
        part.series = tuple(self.series[at] for at in series)
        part.shape = len(series), self.shape[1]
        part._cells = series.searchsorted(codes[places]), positions[places]
        return part

    def _with_target(self, target: Array) -> Self:
        changed = copy(self)
        changed.target = target
        for name in ("places", "last_seen", "first_negative"):
            vars(changed).pop(name, None)
        return changed

    def has_ended(self, origin: int) -> Mask:
        """Mask the series whose last actual trails the newest by over a week and over 4 steps."""
        last = self.last_seen[:, origin - self.delay]
        silence = max(SILENT_WEEKS * self.grid.week, SILENT_STEPS)
        return np.asarray((last >= 0) & (last < last.max() - silence))

    @cached_property
    def places(self) -> Positions:
        """For each series and step, the number of its row in `rows`, or -1."""
        places = np.full(self.shape, -1, np.intp)
        places[self._cells] = np.arange(len(self.rows))
        return places

    @cached_property
    def last_seen(self) -> Positions:
        """For each series and step, the latest earlier step that has a target, or -1."""
        seen: Positions = np.full((self.shape[0], self.shape[1] + 1), -1, np.int32)
        np.copyto(seen[:, 1:], np.arange(self.shape[1]), where=~np.isnan(self.target))
        return np.maximum.accumulate(seen, axis=1, out=seen)

    @cached_property
    def first_negative(self) -> Positions:
        """For each series, its first step below 0, or the panel's width if it has none."""
        is_negative = self.target < 0
        return np.where(is_negative.any(axis=1), is_negative.argmax(axis=1), self.shape[1])
