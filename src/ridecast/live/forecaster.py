"""A model with the recent history that it reads, for a process that stays up."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ridecast.forecasting.history.length import (
    RecentHistory,
    first_time_read,
    refuse_short_history,
    require_same_step,
)
from ridecast.forecasting.predict import Forecast, forecast_from
from ridecast.forecasting.trained_model import TrainedModel
from ridecast.ingest.cells import Cells
from ridecast.ingest.read import ParsedRows, cells_of, parse_rows
from ridecast.live.updates import KEPT, KEYS, joined, named_as_before
from ridecast.series.checks.sale_covariates import WEEKS_LOOKED_AT
from ridecast.series.grid import Mask
from ridecast.series.rows import SERIES, TARGET, TIME
from ridecast.series.table import Table
from ridecast.settings.data import DataSettings
from ridecast.settings.errors import require


class Forecaster:
    """Gives the numbers of `ridecast.predict` without reading the whole history each time."""

    def __init__(self, model: TrainedModel, history: pd.DataFrame) -> None:
        self.model, data = model, model.settings.data
        cells = cells_of(history, data)
        self._data = _with_spelling_of(cells, data)  # which a few new rows might leave in doubt
        table = self._checked(parsed := parse_rows(cells, data))
        refuse_short_history(model, table)
        self._is_tidy = parsed.settings.target == (TARGET,)  # as `ridecast.read` returns it
        # A few weeks alone might not show whether a step without a row means 0.
        self._absent = "" if self._is_tidy else table.absent
        # Where each row is one event or sale, a second one at the same time is no revision.
        self._are_events = parsed.settings.count_rows or (
            parsed.settings.rule != "agree" and bool(parsed.rows.duplicated(KEYS).any())
        )
        self._first_time = self._start = parsed.rows[TIME].min()
        self._long_ended: dict[str, pd.Timestamp] = {}
        self._keep(parsed, table)

    def update(self, rows: pd.DataFrame) -> None:
        """Add rows, which replace any of the same series and time. One bad row refuses them all.

        A row with an empty target gives known covariates, and never erases an actual. In a log of
        events or sales, every row is added.
        """
        if not len(rows):
            return
        require(
            self._data.rule == "agree" or (TARGET in rows) == self._is_tidy,
            "this model sums or averages rows, so pass the history and the new rows both through "
            "ridecast.read, or neither",
        )
        new = named_as_before(parse_rows(cells_of(rows, self._data), self._data), self._kept)
        new = new._replace(rows=new.rows[self._is_of_use(new.rows)])
        if len(new.rows):
            parsed = joined(self._kept, new, self._absent, self._are_events)
            self._keep(parsed, self._checked(parsed))

    def predict(self, future: pd.DataFrame | None = None, total: bool = False) -> Forecast:
        """Forecast the horizon after the last actual. `future` holds known covariates for it."""
        data = self.model.settings.data
        cells = None if future is None else Cells.of_frame(future, data, "the future rows")
        return forecast_from(self.model, self._history, cells, total)

    def _is_of_use(self, rows: pd.DataFrame) -> Mask:
        """Mask the rows that can change a forecast.

        Two kinds cannot: a revision from before the kept history, and an empty row of a series
        that ended before it. A row older than the whole history stays, to be checked as a typo.
        """
        times = rows[TIME].to_numpy()
        is_of_use = (times >= self._start) | (times < self._first_time)
        if self._long_ended:
            ended = self._long_ended.keys() - set(rows[SERIES][is_of_use & rows[TARGET].notna()])
            is_of_use &= ~rows[SERIES].isin(ended).to_numpy()
        return np.asarray(is_of_use)

    def _checked(self, parsed: ParsedRows) -> Table:
        table = parsed.checked(self.model.ranges.grid, self.model.ranges.targets)
        require_same_step(self.model, table)
        return table

    def _keep(self, parsed: ParsedRows, table: Table) -> None:
        """Keep the checked table for forecasts, and the parsed rows to check new ones against."""
        history = RecentHistory.of(self.model, table)
        running = set(history.table.rows.index.unique("series"))
        ends = self._long_ended | history.long_ended
        self._long_ended = {name: time for name, time in ends.items() if name not in running}
        self._history = history._replace(long_ended=self._long_ended)
        rows = parsed.rows
        if (start := first_time_read(self.model, table)) is not None:
            if table.absent != "unknown":  # zeros and their covariates depend on the weeks before
                before = table.grid.position(start) - (WEEKS_LOOKED_AT + 1) * table.grid.week
                start = table.grid.time(before)
                rows = _with_zeros_at(rows, table, start)
            self._start = start
            rows = rows[self._is_of_use(rows) & (rows[TIME].to_numpy() >= start)]
        self._kept = parsed._replace(rows=rows.set_axis(np.full(len(rows), KEPT)))


def _with_spelling_of(cells: Cells, data: DataSettings) -> DataSettings:
    """Add to the settings the order of dates and the decimal comma that these cells show."""
    if len(data.time) < 3 and cells.has(data.time[0]):
        data = replace(data, dates=cells.date_order(data.time[0]))
    has_commas = cells.sheets[0].decimal_mark() == ","
    return replace(data, decimal=data.decimal or "comma" * has_commas)


def _with_zeros_at(rows: pd.DataFrame, table: Table, time: pd.Timestamp) -> pd.DataFrame:
    """Write out the table's zeros of one step, as a series has none before its first row."""
    index: Any = table.rows.index
    is_then = np.asarray(index.levels[1] == time)[index.codes[1]]
    names = index[is_then & (table.rows[TARGET] == 0).to_numpy()].get_level_values("series")
    names = names.difference(pd.Index(rows[SERIES][rows[TIME] == time]))
    zeros = pd.DataFrame({SERIES: names, TIME: time, TARGET: 0.0})
    zeros = zeros.assign(**{str(flag): False for flag in rows.select_dtypes(bool)})
    return pd.concat([zeros.reindex(columns=rows.columns).astype(rows.dtypes), rows])
