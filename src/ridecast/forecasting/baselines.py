"""The forecasts that anyone could make, from the same history as the model's."""

import numpy as np

from ridecast.data.clock import Positions
from ridecast.data.panel import Panel
from ridecast.features.windows import Track, average, first_there
from ridecast.nn import Array

PROFILE_WEEKS = 4


def baselines(
    panel: Panel, series: Positions, origins: Positions, steps: Positions
) -> dict[str, Array]:
    """The latest known value at that time of the week, and the mean of the last four such."""
    week, limit, track = panel.grid.week, origins - panel.delay, Track(panel.target)
    last_at_that_time, values = _last_seen_in_week(panel), []
    step = steps - (steps - limit) // week * week
    for _ in range(PROFILE_WEEKS):
        step = np.where(step >= week, last_at_that_time[series, np.maximum(step - week, 0)], -1)
        values += [track.at(series, step, limit)]
    latest = first_there(track.at(series, panel.last_seen[series, limit], limit), 0)
    guesses = {"seasonal_naive": values[0], "weekly_profile": average(np.stack(values))}
    return {name: first_there(guess, latest).astype(float) for name, guess in guesses.items()}


def naive_errors(panel: Panel, end: int) -> Array:
    """MASE's divisor: each series' mean change from one week to the next, before `end`."""
    week, target = panel.grid.week, panel.target[:, :end]
    errors = average(np.abs(target[:, week:] - target[:, :-week]).T)
    return np.where(errors > 0, errors, np.nan)


def _last_seen_in_week(panel: Panel) -> Positions:
    """At each step, the latest one up to it, at that time of the week, with a target; or -1."""
    (count, width), week = panel.shape, panel.grid.week
    seen = np.where(np.isnan(panel.target), -1, np.arange(width))
    by_week = np.pad(seen, [(0, 0), (0, -width % week)]).reshape(count, -1, week)
    return np.maximum.accumulate(by_week, axis=1).reshape(count, -1)
