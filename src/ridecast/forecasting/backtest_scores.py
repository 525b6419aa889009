"""A backtest's scores: overall and by group, for the model and for each baseline."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ridecast.features.calendar import WEEKDAYS, Calendar
from ridecast.forecasting.calibration import WITH_FUTURE
from ridecast.forecasting.tabulate import ORIGIN, STEP
from ridecast.models.distribution import BOUNDS, LEVELS
from ridecast.models.metrics import Errors, gain, naive_errors
from ridecast.series.panel import Panel

POINT_METRICS = ("mae", "rmse", "mase", "bias")
INTERVAL_METRICS = ("pinball", *(f"coverage_{level}" for level in LEVELS))


def baseline_column(kind: str) -> str:
    return f" baseline {kind}"


def score_backtest(
    forecasts: dict[str, pd.DataFrame],
    baselines: Sequence[str],
    panel: Panel,
    folds: list[range],
    country: str,
) -> tuple[dict[str, Any], pd.DataFrame]:
    """Score the rows that have an actual. The total is left out, as it would count each twice."""
    rows = forecasts[WITH_FUTURE]
    rows = rows[is_scored := rows["actual"].notna() & rows["series"].isin(panel.series)]
    series = pd.Index(panel.series).get_indexer(pd.Index(rows["series"]))
    naive_error = naive_errors(panel, folds[0].start - panel.delay)[series]
    errors_of = partial(Errors, rows["actual"].to_numpy(), naive_error=naive_error)
    errors = {}
    for way, table in forecasts.items():
        bounds = {name: table[name][is_scored].to_numpy() for name in ("forecast", *BOUNDS)}
        errors[way] = errors_of(bounds.pop("forecast"), bounds)
    errors |= {kind: errors_of(rows[baseline_column(kind)].to_numpy()) for kind in baselines}
    metrics = {name: POINT_METRICS + INTERVAL_METRICS * (name in forecasts) for name in errors}

    overall = {name: one.scores(*metrics[name]) for name, one in errors.items()}
    origins = np.unique(rows[ORIGIN], return_inverse=True)[1]
    sums = {name: np.bincount(origins, one.losses("mae")) for name, one in errors.items()}
    block = -(-panel.grid.week // panel.horizon)
    for way in forecasts:
        overall[way]["gain_over"] = {kind: gain(sums[way], sums[kind], block) for kind in baselines}
    first, last = (panel.grid.time(at).isoformat() for at in (folds[0].start, folds[-1].stop - 1))
    facts: dict[str, Any] = {"from": first, "to": last, "folds": len(folds), "rows": len(rows)}
    facts["best_baseline"] = min(baselines, key=lambda kind: overall[kind]["mae"], default=None)

    parts = {
        (by, name): one.scores_by(groups, *metrics[name]).rename(str)
        for by, groups in _groupings(rows, panel, folds, country).items()
        for name, one in errors.items()
    }
    return facts | overall, pd.concat(parts, names=["by", "forecaster", "value"]).reset_index()


def _groupings(
    rows: pd.DataFrame, panel: Panel, folds: list[range], country: str
) -> dict[str, Any]:
    times, steps = rows["time"].dt, rows[STEP].to_numpy()
    weekdays = pd.Index([name[:3] for name in WEEKDAYS])
    is_holiday = Calendar.of(panel, country).is_holiday(steps)
    groups = {
        "lead": steps - rows[ORIGIN].to_numpy() + 1,
        "hour": times.hour.to_numpy(),
        "weekday": pd.Categorical.from_codes(times.day_of_week, weekdays),
        "holiday": pd.Categorical.from_codes(is_holiday.view(np.int8), pd.Index(["no", "yes"])),
        "series": pd.Categorical(rows["series"]),
        "fold": np.searchsorted([fold.start for fold in folds], steps, "right"),
    }
    applies = {"hour": panel.grid.is_subdaily, "holiday": country and not panel.grid.months}
    return {name: values for name, values in groups.items() if applies.get(name, True)}
