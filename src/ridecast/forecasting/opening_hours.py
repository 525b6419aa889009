"""Inferring opening hours: a time of the week with no values for weeks counts as closed."""

import numpy as np

from ridecast.features.calendar import Calendar
from ridecast.series.grid import Mask, Positions
from ridecast.series.panel import Panel

WEEKS_LOOKED_AT, FEWEST_WEEKS, FEWEST_WEEKS_IF_NEVER_OPEN = 26, 4, 2
CHANCE = 1e-4  # a run of empty weeks less likely than this is taken for a closure


def is_open(panel: Panel, series: Positions, steps: Positions, limit: int, country: str) -> Mask:
    """Whether each series is open at each step, inferred from its gaps before `limit`."""
    week = panel.grid.week
    if not panel.grid.has_times_of_week:
        return np.ones(steps.shape, bool)
    start = max(limit - WEEKS_LOOKED_AT * week, 0)
    has_value = ~np.isnan(panel.target[:, start:limit])
    if has_value.all():
        return np.ones(np.broadcast(series, steps).shape, bool)
    has_value = np.pad(has_value, [(0, 0), ((start - limit) % week, 0)])
    by_week = has_value.reshape(len(has_value), -1, week)
    # A series too new to have habits of its own follows those of the table.
    is_closed = _closed(by_week) | _closed(by_week.any(axis=0, keepdims=True))
    if not is_closed.any():
        return np.ones(np.broadcast(series, steps).shape, bool)
    # An official make-up working day may have the opening hours of a working day.
    acting = Calendar.of(panel, country).as_acting_weekday(steps)
    usual, as_acting = (is_closed[series, (one - limit) % week] for one in (steps, acting))
    return np.asarray(~(usual & as_acting))


def _closed(has_value: Mask) -> Mask:
    """Find the closed (series, times of the week), given (series, weeks, times of the week).

    Weeks without any value are an outage, and say nothing about opening hours.
    """
    has_begun = np.logical_or.accumulate(has_value.reshape(len(has_value), -1), axis=1)
    counts = has_begun.reshape(has_value.shape) & has_value.any(axis=2, keepdims=True)
    weeks_so_far = counts.cumsum(axis=1, dtype=np.int8)
    weeks_until_last = (has_value * weeks_so_far).max(axis=1)
    silent_weeks = weeks_so_far[:, -1] - weeks_until_last
    share_of_gaps = 1 - has_value.sum(axis=(1, 2)) / weeks_until_last.sum(axis=1).clip(1)
    is_chance = share_of_gaps[:, None] ** silent_weeks > CHANCE
    fewest = np.where(weeks_until_last, FEWEST_WEEKS, FEWEST_WEEKS_IF_NEVER_OPEN)
    return np.asarray((silent_weeks >= fewest) & ~is_chance)
