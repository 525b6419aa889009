"""The forecasts that anyone could make, from the same history as the model's."""

import numpy as np

from ridecast.data.clock import Positions
from ridecast.data.panel import Panel
from ridecast.features.windows import Track, average, first_there
from ridecast.nn import Array

PROFILE_WEEKS = 4
NAMES = ("seasonal_naive", "weekly_profile")


def baselines(
    panel: Panel, series: Positions, origins: Positions, steps: Positions
) -> dict[str, Array]:
    """The latest known value at that time of the week, and the mean of the last four such."""
    week, limit = panel.grid.week, origins - panel.delay
    weeks_back = (steps - limit) // week + 1 + np.arange(PROFILE_WEEKS)[:, None]
    track = Track(panel.target)
    earlier = track.at(series, steps - weeks_back * week, limit)
    latest = track.at(series, panel.last_seen[series, limit], limit)
    guesses = first_there(*earlier, latest, 0), first_there(average(earlier), latest, 0)
    return {name: values.astype(float) for name, values in zip(NAMES, guesses, strict=True)}


def naive_errors(panel: Panel, end: int) -> Array:
    """MASE's divisor: each series' mean change from one week to the next, before `end`."""
    week, target = panel.grid.week, panel.target[:, :end]
    errors = average(np.abs(target[:, week:] - target[:, :-week]).T)
    return np.where(errors > 0, errors, np.nan)
