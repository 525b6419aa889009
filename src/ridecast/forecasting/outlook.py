"""The next horizon after the data ends, with what its reader should know about it."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from ridecast.base.errors import require
from ridecast.data.clock import spell, usual_step
from ridecast.data.future import with_future
from ridecast.data.ingest import table_hash, times_of
from ridecast.data.panel import Panel
from ridecast.features.rows import Mask
from ridecast.forecasting.labelling import COLUMNS, label
from ridecast.forecasting.model import WITH_FUTURE, WITHOUT_FUTURE, Model
from ridecast.forecasting.model_file import model_id
from ridecast.forecasting.prediction import has_ended, horizon_queries, lacking, predict

MOST_NAMES = 10


@dataclass(frozen=True)
class Forecast:
    table: pd.DataFrame  # series, origin, time, forecast and the four bounds
    notes: list[str]
    facts: dict[str, Any]  # what it was made from, and how far such forecasts have missed


def forecast(
    model: Model, history: pd.DataFrame, future: pd.DataFrame | None, total: bool
) -> Forecast:
    """From a tidy history and, if given, a user's rows of future covariates."""
    settings, step = model.settings, model.experience.step
    found = usual_step(history) or step
    require(
        found == step, f"the model takes steps of {spell(step)}, but the history has {spell(found)}"
    )
    panel = Panel(history, settings, step)
    origin = panel.end + panel.delay
    horizon = panel.grid.times(np.arange(origin, origin + panel.horizon))
    if future is not None:
        panel = Panel(with_future(history, future, settings.data, horizon), settings, step)

    ended = has_ended(panel, origin)
    queries = horizon_queries(panel, origin, ~ended)
    table = label(predict(model, panel, queries, total), panel)
    gaps = {name: mask for name, mask in lacking(model, panel, queries).items() if mask.any()}
    information = WITHOUT_FUTURE if gaps else WITH_FUTURE
    record = model.calibration[information]

    left_out = {
        panel.series[index]: panel.grid.time(panel.last_seen[index, panel.end]).isoformat()
        for index in np.flatnonzero(ended)
    }
    notes = [*_on_gaps(gaps), *_on_series(panel, left_out), *_on_inputs(model, panel, horizon)]
    facts = {
        "origin": table["origin"].iloc[0].isoformat(),
        "information": information,
        "expected_error": {"mae": record.mae, "from": record.first_time, "to": record.last_time},
        "ended": left_out,
        "model_id": model_id(model),
        "model_data_hash": model.data_hash,
        "data_hash": table_hash(panel.table),
        "config": asdict(settings),
    }
    return Forecast(table[[name for name in COLUMNS if name != "actual"]], notes, facts)


def _on_gaps(gaps: dict[str, Mask]) -> Iterator[str]:
    names = [
        f"{name} ({gap.mean():.0%} of rows)".removesuffix(" (100% of rows)")
        for name, gap in gaps.items()
    ]
    if names:
        yield (
            f"Forecast without future values of {_some(names)}. The intervals and the error are "
            "those of forecasts without future covariates. To use them, give future rows (--future "
            "FILE), or end the table with rows that have an empty target."
        )


def _on_series(panel: Panel, left_out: dict[str, str]) -> Iterator[str]:
    if ended := [f"{name} ({time[:10]})" for name, time in left_out.items()]:
        yield f"Left out, as they have ended: {_some(ended)}."
    if new := [panel.series[i] for i in np.flatnonzero(panel.last_seen[:, panel.end] < 0)]:
        yield f"Forecast as a typical series, for want of any history: {_some(new)}."


def _on_inputs(model: Model, panel: Panel, horizon: pd.DatetimeIndex) -> Iterator[str]:
    trained_through = pd.Timestamp(model.experience.last_time)
    if trained_through >= horizon[0]:
        yield f"The model was trained through {trained_through}, so it has seen this horizon."
    times, week_ago = times_of(panel.rows), panel.grid.time(panel.end - panel.grid.week)
    yield from model.experience.oddities(panel.rows[(times >= week_ago) & (times <= horizon[-1])])


def _some(names: list[str]) -> str:
    more = f" and {len(names) - MOST_NAMES:,} more" if len(names) > MOST_NAMES else ""
    return ", ".join(names[:MOST_NAMES]) + more
