"""Judging from the newest errors whether a model should be retrained.

Each day's error is divided by the error that the forecast promised. The alarm rings when the mean
of those ratios over two weeks is higher than chance explains. docs/daily-job.md has the figures.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ridecast.models.distribution import value_names
from ridecast.nn import Array
from ridecast.series.grid import WEEK
from ridecast.series.panel import Panel

OK, RETRAIN, UNKNOWN = "ok", "retrain", "unknown"
JUDGED, FEWEST_STEPS_JUDGED = 2 * WEEK, 6
FEWEST_DAYS = 3  # to ring the alarm on
WEEKS_HELD_OUT = 8  # by default
ERROR_PER_WIDTH = 0.33  # the mean absolute error, as a share of the width of an 80% interval
LARGEST_RATIO = 3.5  # so that one freak day cannot ring the alarm
TOLERATED_RATIO, STANDARD_ERRORS = 1.2, 2.5
# The variance of a day's ratio: from what all its rows share, and from a single row's own luck.
SHARED_VARIANCE, ROW_VARIANCE = 0.15, 0.6


class Verdict(NamedTuple):
    status: str
    reason: str
    error_ratio: float | None = None  # of the newest errors to the promised ones


def judge(rows: pd.DataFrame, issues: pd.DataFrame, panel: Panel) -> Verdict:
    """Judge the model of the newest scored forecast, by its own rows of the last two weeks."""
    by_day = panel.grid.by_day()
    days, issue_of = by_day.floor(rows["time"]), rows["issue"].to_numpy(np.intp)
    is_judged = days > days.max() - max(by_day.steps_per(JUDGED), FEWEST_STEPS_JUDGED)
    is_in_use = ~issues["is_turned_down"].to_numpy(bool)
    if is_in_use[issue_of[is_judged]].any():
        is_judged &= is_in_use[issue_of]
    judged = issues.iloc[int(issue_of[is_judged].max())]
    is_judged &= (issues["model_id"].to_numpy() == judged["model_id"])[issue_of]
    rows, days = rows[is_judged], np.unique(days[is_judged], return_inverse=True)[1]
    actual, forecast = rows["actual"].to_numpy(float), rows["forecast"].to_numpy(float)

    quoted = float(issues["expected_mae"].to_numpy(float)[issue_of[is_judged]].mean())
    promised = _promised_errors(rows, quoted, _level_at(judged["trained_through"], panel))
    sums = np.bincount(days, promised) + 1e-6 * np.abs(actual).mean() + 1e-300
    weights = np.minimum(sums / sums.mean(), 1)  # or a closed day's one sale would count in full
    errors = np.bincount(days, np.abs(forecast - actual))
    ratio = float(np.average(np.minimum(errors, LARGEST_RATIO * sums) / sums, weights=weights))
    variances = SHARED_VARIANCE + ROW_VARIANCE * np.bincount(days, (promised / sums[days]) ** 2)
    limit = TOLERATED_RATIO + STANDARD_ERRORS * np.sqrt(variances @ weights**2) / weights.sum()

    reason = (
        f"Over {by_day.in_words(len(sums))} up to the newest actual, the model "
        f"{judged['model_id'][:8]} missed by {ratio:.2f} times as much as it promised. "
        f"The limit is {limit:.2f}."
    )
    if ratio <= limit:
        return Verdict(OK, reason, ratio)
    if len(sums) < FEWEST_DAYS:
        return Verdict(UNKNOWN, f"{reason} That is too short a time to tell.", ratio)
    if (issues["trained_through"][is_in_use].iloc[-1:] > judged["trained_through"]).any():
        return Verdict(UNKNOWN, f"{reason} A newer model has no scored forecast yet.", ratio)
    return Verdict(RETRAIN, reason, ratio)


def _promised_errors(rows: pd.DataFrame, quoted: float, level_then: float) -> Array:
    """Return the error to expect of each row: halfway between its interval's and the quoted MAE.

    The intervals alone would hide a lasting fault, as they widen after a few bad days. The quoted
    MAE alone knows nothing of seasons and promotions.
    """
    values = {name: rows[name].to_numpy(float) for name in value_names(())}
    by_width: Array = ERROR_PER_WIDTH * (values["upper_80"] - values["lower_80"])
    # Where sales are rare, the interval may run from 0 to 0.
    by_skew: Array = np.abs(values["mean"] - values["forecast"])
    errors: Array = np.maximum(by_width, by_skew)
    if not (level_then > 0 and quoted > 0 and errors.any()):
        return errors
    growth = rows["mean"].abs().mean() / level_then
    quoted *= max(growth, np.sqrt(growth))  # errors follow the level, or for counts its root
    return np.asarray(errors * np.sqrt(quoted / errors.mean()))


def _level_at(trained_through: pd.Timestamp, panel: Panel) -> float:
    """Return the mean size of the actuals on which the quoted MAE was measured, or about those."""
    end = max(panel.grid.position(trained_through) + 1, 0)
    start = max(end - max(WEEKS_HELD_OUT * panel.grid.week, FEWEST_STEPS_JUDGED), 0)
    return float(pd.Series(panel.target[:, start:end].ravel()).abs().mean())
