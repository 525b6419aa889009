"""The next horizon after the data ends, with what its reader should know about it."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd

from ridecast.base.durations import spell
from ridecast.base.errors import require
from ridecast.data.clock import Mask
from ridecast.data.findings import FLAGS, some
from ridecast.data.future import with_future
from ridecast.data.ingest import Reading
from ridecast.data.panel import Panel
from ridecast.data.reading.cells import Cells
from ridecast.data.table import PARTIAL, times_of
from ridecast.features.opening_hours import is_open
from ridecast.features.rows import Queries
from ridecast.forecasting.labelling import COLUMNS, label
from ridecast.forecasting.model import Model
from ridecast.forecasting.model_file import model_id
from ridecast.forecasting.prediction import BLIND, estimate, lacking, parts_of_total, tabulate


@dataclass(frozen=True)
class Forecast:
    table: pd.DataFrame  # series, origin, time, forecast and the four bounds
    notes: list[str]
    facts: dict[str, Any]  # what it was made from, and how far such forecasts have missed
    step: timedelta


def forecast(model: Model, past: Reading, future: Cells | None, total: bool) -> Forecast:
    """From the history and, if given, a user's rows of future covariates."""
    settings, step = model.settings, model.experience.step
    found = past.step or step
    require(
        found == step, f"the model takes steps of {spell(step)}, but the history has {spell(found)}"
    )
    panel = Panel(past.table, settings, step)
    origin, on_cut_step = panel.end + panel.delay, list(_on_cut_step(panel))
    if future is not None:
        panel = Panel(with_future(panel, future), settings, step)

    ended = panel.has_ended(origin)
    queries = Queries.ahead(panel, origin, ~ended)
    is_usual = is_open(panel, queries.series, queries.steps, panel.end)
    queries = queries[is_usual] if is_usual.any() else queries
    summed = parts_of_total(panel, total or settings.forecast.total)[queries.series]
    rows = tabulate(model, panel, queries, estimate(model, panel, queries), summed)
    table = label(rows, panel, actuals=False)
    share_blind = float(rows[BLIND].iloc[: len(queries)].mean())
    informed, blind = model.informed_and_blind()
    mae = share_blind * blind.mae + (1 - share_blind) * informed.mae

    notes = [
        *on_cut_step,
        *_on_gaps(lacking(model, panel, queries)),
        *_on_times(is_usual),
        *_on_series(panel, ended),
        *_on_inputs(model, panel),
    ]
    facts = {
        "origin": table["origin"].iloc[0].isoformat(),
        "rows": len(table),
        "series": int((~ended).sum()),
        "share_without_future": share_blind,
        "expected_error": {"mae": mae, "from": informed.first_time, "to": informed.last_time},
        "ended": {name: time.isoformat() for name, time in _last_seen(panel, ended).items()},
        "model_id": model_id(model),
        "model_data_hash": model.data_hash,
        "data_hash": panel.data_hash,
        "config": asdict(settings),
    }
    return Forecast(table[[name for name in COLUMNS if name != "actual"]], notes, facts, step)


def _on_cut_step(panel: Panel) -> Iterator[str]:
    rows, first_unknown = panel.rows, panel.grid.time(panel.end)
    if PARTIAL in rows and rows[PARTIAL][times_of(rows) == first_unknown].any():
        yield (
            f"Took the last step as unknown, as the rows cover only part of it. It starts at "
            f"{first_unknown}."
        )


def _on_gaps(gaps: dict[str, Mask]) -> Iterator[str]:
    names = [
        name if gap.all() else f"{name} ({gap.sum():,} of {len(gap):,} rows)"
        for name, gap in gaps.items()
        if gap.any()
    ]
    or_file = ", or give a file with --future" if "future" in FLAGS.get() else ""
    if names:
        yield (
            f"Forecast without future values of {some(names)}. Such rows have the intervals and "
            "the error of forecasts without future covariates. To supply them, end the table with "
            f"rows that have an empty target{or_file}."
        )


def _on_times(is_usual: Mask) -> Iterator[str]:
    never = "times of the week that have had no value for weeks"
    if not is_usual.any():
        yield f"The whole horizon lies at {never}, so this is a guess."
    elif not is_usual.all():
        yield f"Left out {(~is_usual).sum():,} rows at {never}."


def _on_series(panel: Panel, ended: Mask) -> Iterator[str]:
    last = panel.last_seen[:, panel.end]
    is_late = ~ended & (last >= 0) & (last < panel.end - 1 - panel.grid.steps_in(1))
    for what, which in (("Left out, as they have ended", ended), ("Silent of late", is_late)):
        if names := [
            f"{name} ({time:%Y-%m-%d})" for name, time in _last_seen(panel, which).items()
        ]:
            yield f"{what}: {some(names)}."
    if new := [panel.series[index] for index in np.flatnonzero(last < 0)]:
        yield f"Forecast as a typical series, for want of any history: {some(new)}."


def _on_inputs(model: Model, panel: Panel) -> Iterator[str]:
    grid, times, origin = panel.grid, times_of(panel.rows), panel.end + panel.delay
    trained_through = pd.Timestamp(model.experience.last_time)
    if trained_through >= grid.time(origin):
        yield f"The model was trained through {trained_through}, so it has seen this horizon."
    is_near = (times >= grid.time(panel.end - grid.week)) & (
        times < grid.time(origin + panel.horizon)
    )
    yield from model.experience.notes(panel, panel.rows[is_near])


def _last_seen(panel: Panel, which: Mask) -> dict[str, pd.Timestamp]:
    last = panel.last_seen[:, panel.end]
    return {panel.series[index]: panel.grid.time(last[index]) for index in np.flatnonzero(which)}
