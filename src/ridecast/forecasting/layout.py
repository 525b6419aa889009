"""The rows and columns of the output tables: real times, names of series and groups, and order."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ridecast.forecasting.quantities.groups import Level, series_level, summed_levels
from ridecast.models.distribution import BOUNDS, value_names
from ridecast.nn import Array
from ridecast.series.grid import Mask, Positions
from ridecast.series.panel import Panel
from ridecast.series.queries import Columns, Queries
from ridecast.series.rows import REPEAT, TARGET, times_of
from ridecast.series.timezones import is_repeated_hour, localise
from ridecast.settings.errors import require
from ridecast.settings.run import Settings

# Columns that stay inside ridecast.
ORIGIN, STEP, END = " origin", " step", " end"  # positions on the grid
NAME = " name"  # the number of a row's series or group, counted through all levels
LEVEL = " level"  # the name of its level


def unused_name(name: str, taken: Container[str]) -> str:
    """Return the name for a new column, with underscores after it if the user has one like it."""
    return unused_name(f"{name}_", taken) if name in taken else name


@dataclass(frozen=True, eq=False)
class OutputRows(Columns):
    """Queries at real times: the hour that clocks repeat comes twice, one that they skip never.

    A step of several hours comes once on those days too, and is an hour longer or shorter.
    """

    queries: Positions  # their numbers
    series: Positions
    origins: Positions
    steps: Positions
    is_repeat: Mask
    is_open: Mask  # whether a row counts in its series' total
    is_summed: Mask  # whether it counts in its groups
    actual: Array

    @classmethod
    def of(
        cls, panel: Panel, queries: Queries, timezone: str, is_open: Mask, is_summed: Mask
    ) -> Self:
        numbers, repeated = np.arange(len(queries)), np.arange(0)
        if timezone and panel.grid.is_hourly_or_finer:
            steps, step_of = np.unique(queries.steps, return_inverse=True)
            times = pd.Series(panel.grid.times(steps))
            repeated = numbers[is_repeated_hour(times, timezone)[step_of]]
            numbers = numbers[localise(times, timezone, False).notna().to_numpy()[step_of]]
        numbers = np.append(numbers, repeated)
        own, is_repeat = queries[numbers], np.arange(len(numbers)) >= len(numbers) - len(repeated)
        masks, actual = (is_open[numbers], is_summed[numbers]), np.full(len(own), np.nan)
        return cls(numbers, own.series, own.origins, own.steps, is_repeat, *masks, actual)

    def with_observations(self, panel: Panel) -> tuple[Self, pd.DataFrame]:
        """Return the rows with their actuals, and their known covariates."""
        table, times = panel.table, panel.grid.times(self.steps)
        near = table.rows[times_of(table.rows) >= times.min()].set_index(REPEAT, append=True)
        names = pd.Categorical.from_codes(self.series, pd.Index(panel.series))
        found = near.reindex(pd.MultiIndex.from_arrays([names, times, self.is_repeat]))
        known = found[list(table.known)].reset_index(drop=True)
        return replace(self, actual=found[TARGET].to_numpy()), known


class Layout:
    """Finishes the tables that a `Tabulation` made."""

    def __init__(self, panel: Panel, settings: Settings) -> None:
        self.grid, forecast = panel.grid, settings.forecast
        self.timezone = settings.data.timezone if self.grid.is_subdaily else ""
        self.levels: Sequence[Level] = [series_level(panel), *summed_levels(panel, forecast)]
        self.total_steps = self.grid.whole_steps(
            forecast.totals or forecast.horizon, "forecast.totals"
        )
        require(self.total_steps <= panel.horizon, "forecast.totals is longer than the horizon")
        self.values = value_names(forecast.quantiles)
        taken = {"series", "origin", "time", "actual", *self.values}
        self.inputs = {
            name: f"{name} (input)" if name in taken else name for name in panel.table.known
        }
        taken |= {"start", "end", *self.inputs.values()}
        labels = pd.concat([level.labels for level in self.levels])
        self.labels = labels.rename(columns=lambda name: f"key_{name}" if name in taken else name)

    def named(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Add names and times. Sort by level, name and time, and keep each row's index."""
        places, times = rows[NAME].to_numpy(), self._times(rows[STEP], rows[REPEAT].to_numpy())
        sizes = [len(level.labels) for level in self.levels]
        columns: dict[str, Any] = {
            "series": self.labels.index.astype("str").take(places),
            LEVEL: pd.Categorical.from_codes(
                np.repeat(range(len(sizes)), sizes)[places],
                pd.Index([one.name for one in self.levels]),
            ),
            "origin": self._times(rows[ORIGIN], False),
            "time": times,
        }
        labels = {name: column.array.take(places) for name, column in self.labels.items()}
        rows = rows.assign(**columns).join(pd.DataFrame(labels, rows.index))
        return rows.take(np.lexsort((times.astype(np.int64), places)))

    def step_table(self, named: pd.DataFrame, is_backtest: bool) -> pd.DataFrame:
        """Choose and order the columns of forecast.csv or backtest.csv."""
        first, count = ["series", "origin", "time", *["actual"] * is_backtest], 1 + len(BOUNDS)
        inputs = [*self.inputs.values()] * is_backtest
        names = [*first, *self.values[:count], *inputs, *self.values[count:], *self.labels]
        return named[names].reset_index(drop=True)

    def totals_table(self, named: pd.DataFrame, is_backtest: bool) -> pd.DataFrame:
        """Choose and order the columns of totals.csv or backtest_totals.csv."""
        rows = named.assign(start=named["time"], end=self._times(named[END], True))
        first = ["series", "origin", "start", "end", *["actual"] * is_backtest]
        return rows[[*first, *self.values, *self.labels]].reset_index(drop=True)

    def _times(self, steps: pd.Series, is_repeat: Mask | bool) -> pd.Series:
        times = pd.Series(self.grid.times(steps.to_numpy()), steps.index)
        return (
            localise(times, self.timezone, is_repeat, "shift_forward") if self.timezone else times
        )
