"""A backtest's errors, overall and by group, and how sure its gain over the baselines is."""

from typing import Any

import numpy as np
import pandas as pd

from ridecast.data.clock import DAY
from ridecast.data.panel import Panel
from ridecast.features.calendar import Calendar
from ridecast.forecasting.baselines import baselines, naive_errors
from ridecast.forecasting.intervals import BOUNDS, LEVELS
from ridecast.forecasting.prediction import ORIGIN, STEP
from ridecast.nn import QUANTILES, Array

RESAMPLES = 2000
FEWEST_BLOCKS = 3


def score_backtest(
    forecasts: dict[str, pd.DataFrame], panel: Panel, folds: list[range]
) -> tuple[dict[str, Any], pd.DataFrame]:
    """Over the rows with an actual. A total is no part of them, as it would count each twice."""
    scored = {
        name: rows[rows["actual"].notna() & rows["series"].isin(panel.series)]
        for name, rows in forecasts.items()
    }
    rows = next(iter(scored.values()))
    series = pd.Index(panel.series).get_indexer(pd.Index(rows["series"]))
    origins, steps = rows[ORIGIN].to_numpy(), rows[STEP].to_numpy()
    simple = baselines(panel, series, origins, steps)
    scored |= {name: rows[["actual"]].assign(forecast=values) for name, values in simple.items()}
    scale = naive_errors(panel, folds[0].start - panel.delay)[series]
    losses = {name: _losses(one, scale) for name, one in scored.items()}

    overall = {
        name: _plain(_finish(one.mean().to_frame().T).iloc[0]) for name, one in losses.items()
    }
    by_origin = {name: one["mae"].groupby(origins).sum().to_numpy() for name, one in losses.items()}
    block = -(-panel.grid.week // panel.horizon)
    for name in forecasts:
        overall[name]["gain_over"] = {b: gain(by_origin[name], by_origin[b], block) for b in simple}
    period = panel.grid.times(np.array([folds[0].start, folds[-1].stop - 1]))
    facts = {
        "from": period[0].isoformat(),
        "to": period[1].isoformat(),
        "folds": len(folds),
        "rows": len(rows),
    }
    return facts | overall, _breakdown(losses, _groups(rows, panel, folds))


def gain(errors: Array, baseline: Array, block: int) -> dict[str, float | None]:
    """The share of a baseline's error that is saved, with a 95% interval, from each origin's sum.

    Errors on neighbouring days are alike, so origins are resampled in blocks (Politis and Romano's
    circular block bootstrap).
    """
    count = len(errors)
    found: dict[str, float | None] = dict.fromkeys(["mae", "lower_95", "upper_95"])
    if baseline.any():
        found["mae"] = float(1 - errors.sum() / baseline.sum())
    if baseline.any() and count >= FEWEST_BLOCKS * block:
        spans = (np.arange(count)[:, None] + np.arange(block)) % count
        starts = np.random.default_rng(0).integers(count, size=(RESAMPLES, count // block))
        own, other = (sums[spans].sum(axis=1)[starts].sum(axis=1) for sums in (errors, baseline))
        lower, upper = np.quantile(1 - own[other > 0] / other[other > 0], [0.025, 0.975])
        found |= {"lower_95": float(lower), "upper_95": float(upper)}
    return found


def _losses(rows: pd.DataFrame, scale: Array) -> pd.DataFrame:
    """Each row's part in each metric."""
    actual = rows["actual"]
    error = rows["forecast"] - actual
    losses = {"mae": error.abs(), "rmse": error**2, "mase": error.abs() / scale, "bias": error}
    if BOUNDS[0] in rows:
        misses = rows[["forecast", *BOUNDS]].rsub(actual, axis=0)
        losses["pinball"] = (misses * (np.array(QUANTILES) - (misses < 0))).mean(axis=1)
        for level in LEVELS:
            losses[f"coverage_{level}"] = actual.between(
                rows[f"lower_{level}"], rows[f"upper_{level}"]
            )
    return pd.DataFrame(losses).astype(float)


def _finish(means: pd.DataFrame) -> pd.DataFrame:
    return means.assign(rmse=means["rmse"] ** 0.5)


def _plain(scores: pd.Series) -> dict[str, Any]:
    return {str(name): None if np.isnan(value) else float(value) for name, value in scores.items()}


def _groups(rows: pd.DataFrame, panel: Panel, folds: list[range]) -> dict[str, Any]:
    times, steps = rows["time"].dt, rows[STEP].to_numpy()
    calendar = Calendar.of(panel)
    weekdays = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
    groups = {
        "lead": rows[STEP] - rows[ORIGIN] + 1,
        "hour": times.hour,
        "weekday": pd.Categorical.from_codes(times.day_of_week, pd.Index(weekdays)),
        "holiday": np.where(calendar.is_holiday[calendar.day[steps]], "yes", "no"),
        "series": rows["series"],
        "fold": np.searchsorted([fold.start for fold in folds], steps, "right"),
    }
    applies = {"hour": panel.grid.step < DAY, "holiday": panel.settings.data.country}
    return {name: values for name, values in groups.items() if applies.get(name, True)}


def _breakdown(losses: dict[str, pd.DataFrame], groups: dict[str, Any]) -> pd.DataFrame:
    parts = {}
    for by, values in groups.items():
        for forecaster, one in losses.items():
            grouped = one.groupby(values)
            scores = pd.concat([grouped.size().rename("rows"), _finish(grouped.mean())], axis=1)
            parts[by, forecaster] = scores.set_axis(scores.index.astype(str))
    return pd.concat(parts, names=["by", "forecaster", "value"]).reset_index()
