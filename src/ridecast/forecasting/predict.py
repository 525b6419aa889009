"""Forecasting the next horizon after the data ends."""

from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from ridecast.forecasting.notes import (
    last_times,
    on_calendar,
    on_closed_times,
    on_cut_step,
    on_inputs,
    on_missing_covariates,
    on_series,
)
from ridecast.forecasting.opening_hours import is_open
from ridecast.forecasting.tabulate import (
    COLUMNS,
    LACKS_FUTURE,
    at_real_times,
    missing_covariates,
    parts_of_total,
    tabulate,
)
from ridecast.forecasting.trained_model import TrainedModel
from ridecast.ingest.cells import Cells
from ridecast.ingest.future import with_future
from ridecast.series.periods import to_panel
from ridecast.series.queries import Queries
from ridecast.series.table import Table
from ridecast.settings.errors import require


@dataclass(frozen=True)
class Forecast:
    table: pd.DataFrame  # series, origin, time, forecast and the four bounds
    notes: list[str]
    facts: dict[str, Any]  # what it was made from, and how far such forecasts have missed
    step: str  # the length of a step, such as 1h


def make_forecast(
    model: TrainedModel, history: Table, future: Cells | None = None, total: bool = False
) -> Forecast:
    """Forecast from the history and, if given, a user's rows of future covariates."""
    settings, trained = model.settings, model.ranges.grid
    require(
        history.grid.step == trained.step,
        f"the model takes steps of {trained}, but the history has {history.grid}",
    )
    panel = to_panel(history, settings)
    origin, notes = panel.end + panel.delay, list(on_cut_step(panel))
    if future is not None:
        panel = panel.with_table(with_future(panel, future, settings.data))

    ended = panel.has_ended(origin)
    queries = Queries.ahead(panel, origin, ~ended)
    is_usual = is_open(panel, queries.series, queries.steps, panel.end, settings.data.country)
    queries = queries[is_usual] if is_usual.any() else queries
    summed = parts_of_total(panel, total or settings.forecast.total)[queries.series]
    rows = tabulate(model, panel, queries, model.predict(panel, queries), summed)
    table = at_real_times(rows, panel, settings.data.timezone, actuals=False)

    notes += on_missing_covariates(missing_covariates(model, panel, queries))
    notes += [*on_closed_times(is_usual), *on_series(panel, ended)]
    notes += [*on_inputs(model, panel), *on_calendar(model, panel)]
    given, withheld = (model.calibration(with_future=flag) for flag in (True, False))
    share_without = float(rows[LACKS_FUTURE].iloc[: len(queries)].mean())
    mae = share_without * withheld.mae + (1 - share_without) * given.mae
    facts = {
        "origin": table["origin"].iloc[0].isoformat(),
        "rows": len(table),
        "series": int((~ended).sum()),
        "share_without_future": share_without,
        "expected_error": {"mae": mae, "from": given.first_time, "to": given.last_time},
        "ended": {name: time.isoformat() for name, time in last_times(panel, ended).items()},
        "model_id": model.stored.id,
        "model_data_hash": model.data_hash,
        "data_hash": panel.table.hash,
        "config": asdict(settings),
    }
    shown = table[[name for name in COLUMNS if name != "actual"]]
    return Forecast(shown, notes, facts, str(panel.grid))
