"""Forecasting the next horizon after the data ends."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

from ridecast.forecasting.history.broken_days import broken_steps
from ridecast.forecasting.history.length import (
    RecentHistory,
    refuse_short_history,
    require_same_step,
)
from ridecast.forecasting.history.recent_actuals import RecentActuals
from ridecast.forecasting.layout import Layout, OutputRows
from ridecast.forecasting.notes import (
    last_times,
    on_broken_steps,
    on_calendar,
    on_closed_times,
    on_cut_step,
    on_inputs,
    on_missing_covariates,
    on_past_horizon,
    on_series,
)
from ridecast.forecasting.opening_hours import is_open
from ridecast.forecasting.tabulate import Tabulation, missing_covariates
from ridecast.forecasting.trained_model import TrainedModel
from ridecast.ingest.cells import Cells
from ridecast.ingest.future import with_future
from ridecast.series.grid import Grid, Positions
from ridecast.series.limits import MAX_DRAWS, require_at_most
from ridecast.series.periods import to_panel
from ridecast.series.queries import Queries
from ridecast.series.rows import times_of
from ridecast.series.table import Table
from ridecast.settings.errors import counted, require
from ridecast.system.files import digest
lazy from ridecast.display import summaries
lazy from ridecast.display.plots import SeriesNames, plot_forecasts


class JointForecast(NamedTuple):
    """The distribution behind a forecast's tables, from which paths and further sums are made."""

    tabulation: Tabulation
    grid: Grid
    order: Positions  # for each row of the forecast's table, its place in the tabulation


@dataclass(frozen=True, repr=False)
class Forecast:
    """The forecast of one horizon: `table` has its rows, and `notes` what to know about them."""

    table: pd.DataFrame  # a row for each series or group, and step
    notes: list[str]
    facts: dict[str, Any]  # what it was made from, and how far such forecasts have missed
    step: str  # the length of a step, such as 1h
    totals: pd.DataFrame  # a row for each series or group, and period of `forecast.totals`
    # These three are never stored.
    joint: JointForecast | None = field(default=None, repr=False, compare=False)
    recent: RecentActuals | None = field(default=None, compare=False)
    model: TrainedModel | None = field(default=None, compare=False)  # which made the forecast
    unit: str = ""  # what the values count

    def __repr__(self) -> str:
        title = summaries.forecast_title(self.table, self.facts, self.step, self.unit)
        return f"<{title}; {counted(len(self.notes), 'note')}>"

    def _repr_html_(self) -> str:
        return summaries.forecast_html(self.table, self.facts, self.step, self.unit, self.notes)

    def plot(self, series: SeriesNames = None) -> Figure:
        """Return a matplotlib figure of the recent actuals, the median and both intervals.

        `series` names one or more series or groups. By default the four largest are shown.
        """
        history = self.recent.of if self.recent else None
        return plot_forecasts(self.table, series, self.step, self.unit, history)

    def paths(self, n: int, seed: int = 0) -> pd.DataFrame:
        """Draw `n` possible futures of all series together: a column each, for the table's rows."""
        require(isinstance(n, int | np.integer) and n > 0, "paths takes a whole number above 0")
        require_at_most(n * len(self.table), MAX_DRAWS, "those paths have", "values")
        assert self.joint, "a stored forecast has no paths"
        tabulation, _, order = self.joint
        draws = tabulation.draws(n, np.random.default_rng(seed)).take(order)
        return draws.set_axis(pd.MultiIndex.from_frame(self.table[["series", "time"]]))


def make_forecast(
    model: TrainedModel,
    history: Table,
    future: Cells | None = None,
    total: bool = False,
    refuse_past: bool | None = None,
) -> Forecast:
    """Forecast from the history and, if given, a user's rows of future covariates.

    `refuse_past`, if given, takes the place of the model's own `forecast.refuse_past`.
    """
    require_same_step(model, history)
    refuse_short_history(model, history)
    recent = RecentHistory.of(model, history)
    return forecast_from(model, recent, future, total, refuse_past, history.hash)


def forecast_from(
    model: TrainedModel,
    history: RecentHistory,
    future: Cells | None,
    total: bool,
    refuse_past: bool | None = None,
    data_hash: str | None = None,
) -> Forecast:
    """Forecast from the part of a history that the model reads, which has passed its checks."""
    settings = model.settings
    panel = to_panel(history.table, settings)
    origin, notes = panel.end + panel.delay, list(on_cut_step(panel))
    if future is not None:
        panel = panel.with_table(with_future(panel, future, settings.data, history.long_ended))
        if data_hash:
            ahead = panel.table.subset(times_of(panel.table.rows) >= panel.grid.time(panel.end))
            data_hash = digest(f"{data_hash} {ahead.hash}".encode())

    is_refused = settings.forecast.refuse_past if refuse_past is None else refuse_past
    past_notes = list(on_past_horizon(panel, settings.data.timezone, is_refused))
    ended = panel.has_ended(origin)
    ends = history.long_ended | last_times(panel, ended)
    series_notes = list(on_series(panel, ended, ends, bool(settings.forecast.groups)))
    queries = Queries.ahead(panel, origin, ~ended)
    is_usual = is_open(panel, queries.series, queries.steps, panel.end, settings.data.country)
    queries = queries[is_usual] if is_usual.any() else queries
    as_reported = panel
    if (is_broken := broken_steps(model, panel)).any():
        notes += on_broken_steps(panel, is_broken)
        panel = panel.with_gaps(is_broken)
    wanted = replace(settings.forecast, total=total or settings.forecast.total)
    layout, every = Layout(panel, replace(settings, forecast=wanted)), np.ones(len(queries), bool)
    rows = OutputRows.of(panel, queries, settings.data.timezone, every, every)
    answer = model.predict(panel, queries)
    tabulation = Tabulation.of(model, panel, queries, answer, rows, layout.levels)
    table = layout.step_table(steps := layout.named(tabulation.steps()), is_backtest=False)
    totals = layout.totals_table(layout.named(tabulation.totals(layout.total_steps)), False)

    notes += on_missing_covariates(missing_covariates(model, panel, queries))
    notes += [*on_closed_times(is_usual), *series_notes]
    notes += [*on_inputs(model, panel), *on_calendar(model, panel), *past_notes]
    given, withheld = (model.calibration(with_future=flag) for flag in (True, False))
    share_without = float(tabulation.lacks_future.mean())
    mae = share_without * withheld.mae + (1 - share_without) * given.mae
    facts = {
        "origin": table["origin"].iloc[0].isoformat(),
        "rows": len(table),
        "series": int((~ended).sum()),
        "share_without_future": share_without,
        "expected_error": {"mae": mae, "from": given.first_time, "to": given.last_time},
        "ended": {name: time.isoformat() for name, time in sorted(ends.items())},
        "model_id": model.stored.id,
        "model_data_hash": model.data_hash,
        "data_hash": data_hash,
        "config": asdict(settings),
    }
    joint = JointForecast(tabulation, panel.grid, steps.index.to_numpy())
    recent = RecentActuals.before(as_reported, panel.end, layout.levels)
    unit = settings.data.target_name
    return Forecast(table, notes, facts, str(panel.grid), totals, joint, recent, model, unit)
