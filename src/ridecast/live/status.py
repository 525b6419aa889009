"""Judging from the newest errors whether a model should be retrained.

Each day's error is divided by the error that the forecast promised. The alarm rings when the mean
of those ratios over two weeks is higher than chance explains. docs/daily-job.md has the figures.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ridecast.nn import Array
from ridecast.series.grid import Grid

OK, RETRAIN, UNKNOWN = "ok", "retrain", "unknown"
DAYS_JUDGED, FEWEST_STEPS_JUDGED = 14, 6
ERROR_PER_WIDTH = 0.33  # the mean absolute error, as a share of the width of an 80% interval
LARGEST_RATIO = 3.5  # so that one freak day cannot ring the alarm
TOLERATED_RATIO, STANDARD_ERRORS = 1.2, 2.5
# The variance of a day's ratio: from what all its rows share, and from a single row's own luck.
SHARED_VARIANCE, ROW_VARIANCE = 0.15, 0.6


class Verdict(NamedTuple):
    status: str
    reason: str
    error_ratio: float | None = None  # of the newest errors to the promised ones


def judge(rows: pd.DataFrame, issues: pd.DataFrame, grid: Grid) -> Verdict:
    """Judge the model of the newest scored forecast, by its own rows of the last two weeks."""
    judged = issues.iloc[rows["issue"].max()]
    rows = rows[(issues["model_id"] == judged["model_id"]).to_numpy()[rows["issue"]]]
    days = grid.by_day().floor(rows["time"])
    is_recent = days > days.max() - max(
        round(DAYS_JUDGED / grid.by_day().step.days), FEWEST_STEPS_JUDGED
    )
    rows, days = rows[is_recent], np.unique(days[is_recent], return_inverse=True)[1]

    errors, promised = np.abs(rows["forecast"] - rows["actual"]), _promised_errors(rows)
    sums = np.bincount(days, promised) + 1e-6 * rows["actual"].abs().mean() + 1e-300
    weights = np.minimum(sums / sums.mean(), 1)  # or a closed day's one sale would count in full
    ratios = np.minimum(np.bincount(days, errors), LARGEST_RATIO * sums) / sums
    ratio = float(np.average(ratios, weights=weights))
    variances = SHARED_VARIANCE + ROW_VARIANCE * np.bincount(days, (promised / sums[days]) ** 2)
    limit = TOLERATED_RATIO + STANDARD_ERRORS * np.sqrt(variances @ weights**2) / weights.sum()

    span = grid.by_day().in_words(len(sums))
    reason = f"Over the last {span}, model {judged['model_id'][:8]} missed by {ratio:.2f} times "
    reason += f"as much as its intervals promised. The limit is {limit:.2f}."
    if ratio <= limit or len(sums) == 1:
        return Verdict(OK, reason, ratio)
    if issues["trained_through"].iloc[-1] > judged["trained_through"]:
        return Verdict(UNKNOWN, f"{reason} A newer model has no scored forecast yet.", ratio)
    return Verdict(RETRAIN, reason, ratio)


def _promised_errors(rows: pd.DataFrame) -> Array:
    """Return the error to expect of each row. Where sales are rare, the interval may be 0 to 0."""
    by_width = ERROR_PER_WIDTH * (rows["upper_80"] - rows["lower_80"])
    return np.asarray(np.maximum(by_width, np.abs(rows["mean"] - rows["forecast"])))
