"""A model with the recent history that it reads, for a process that stays up."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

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
from ridecast.series.checks.sale_covariates import WEEKS_LOOKED_AT
from ridecast.series.rows import PARTIAL, REPEAT, SERIES, TARGET, TIME, Source
from ridecast.series.table import Table

KEPT = -1  # the index of the rows that an earlier call brought


class Forecaster:
    """Gives the numbers of `ridecast.predict` without reading the whole history each time."""

    def __init__(self, model: TrainedModel, history: pd.DataFrame) -> None:
        self.model = model
        self._long_ended: dict[str, pd.Timestamp] = {}
        table = self._checked(parsed := self._parsed(history))
        refuse_short_history(model, table)
        # A few weeks alone might not show whether a step without a row means 0.
        self._absent = "" if parsed.settings.target == (TARGET,) else table.absent
        self._keep(parsed, table)

    def update(self, rows: pd.DataFrame) -> None:
        """Add rows, which replace any of the same series and time. If they are refused, none is.

        A row with an empty target gives known covariates, and never erases an actual.
        """
        if len(rows):
            parsed = _joined(self._kept, self._parsed(rows), self._absent)
            self._keep(parsed, self._checked(parsed))

    def predict(self, future: pd.DataFrame | None = None, total: bool = False) -> Forecast:
        """Forecast the horizon after the last actual. `future` holds known covariates for it."""
        data = self.model.settings.data
        cells = None if future is None else Cells.of_frame(future, data, "the future rows")
        return forecast_from(self.model, self._history, cells, total)

    def _parsed(self, rows: pd.DataFrame) -> ParsedRows:
        return parse_rows(cells_of(rows, self.model.settings.data), self.model.settings.data)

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
            rows = rows[rows[TIME].to_numpy() >= start]
        self._kept = parsed._replace(rows=rows.set_axis(np.full(len(rows), KEPT)))


def _with_zeros_at(rows: pd.DataFrame, table: Table, time: pd.Timestamp) -> pd.DataFrame:
    """Write out the table's zeros of one step, as a series has none before its first row."""
    index: Any = table.rows.index
    is_then = np.asarray(index.levels[1] == time)[index.codes[1]]
    names = index[is_then & (table.rows[TARGET] == 0).to_numpy()].get_level_values("series")
    names = names.difference(pd.Index(rows[SERIES][rows[TIME] == time]))
    zeros = pd.DataFrame({SERIES: names, TIME: time, TARGET: 0.0})
    zeros = zeros.assign(**{str(flag): False for flag in rows.select_dtypes(bool)})
    return pd.concat([zeros.reindex(columns=rows.columns).astype(rows.dtypes), rows])


def _joined(kept: ParsedRows, new: ParsedRows, absent: str) -> ParsedRows:
    """Put new rows after the kept ones, and drop those that they revise."""
    columns: dict[str, Any] = {}
    for name in {*kept.rows, *new.rows}:
        both = [one[name] if name in one else _no_flags(one) for one in (kept.rows, new.rows)]
        if isinstance(both[0].dtype, pd.CategoricalDtype):
            columns[name] = union_categoricals(both, True, ignore_order=True).as_ordered()
        else:
            columns[name] = np.concatenate(both)
    rows = pd.DataFrame(columns, np.concatenate([kept.rows.index, new.rows.index]), copy=False)

    is_near = columns[TIME] >= new.rows[TIME].min()
    if is_near[: len(kept.rows)].any():
        near = rows[is_near]
        is_new, has_target = near.index != KEPT, near[TARGET].notna().to_numpy()
        # Among the rows of one series and time, new beats old, but a target beats none.
        rank = pd.Series(2 * has_target + is_new)
        keys = [near[name].reset_index(drop=True) for name in (SERIES, TIME, REPEAT)]
        is_near[is_near] = rank < rank.groupby(keys).transform("max")
        rows = rows[~is_near]
    rows[SERIES] = rows[SERIES].cat.remove_unused_categories()

    def place(index: int) -> str:
        return "an earlier row" if index == KEPT else new.source.place(index)

    # Raw rows may need gathering and zeros, which does no harm to rows that have had both.
    settings = new.settings if kept.settings.target == (TARGET,) else kept.settings
    labels = new.labels.combine_first(kept.labels) if kept.labels.size else new.labels
    source = Source(new.source.name, place, is_one_file=False)
    return ParsedRows(rows, replace(settings, absent=absent or settings.absent), source, [], labels)


def _no_flags(rows: pd.DataFrame) -> pd.Series:
    """Return the column that marks no step as partial, which only some tables have."""
    return pd.Series(np.zeros(len(rows), bool), name=PARTIAL)
