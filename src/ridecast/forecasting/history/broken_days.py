"""Finding the recent days on which a feed was broken: it sent only zeros, or one stuck value.

Such a day would pull the forecast far off, so it counts as missing. Where a step is longer than a
day, read steps for days.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ridecast.features.calendar import Calendar
from ridecast.features.windows import first_there, median
from ridecast.forecasting.trained_model import TrainedModel
from ridecast.nn import Array
from ridecast.series.grid import Mask, Positions
from ridecast.series.panel import Panel
from ridecast.series.queries import Queries

WEEKS_COMPARED, FEWEST_DAYS_COMPARED = 26, 12
RARE = 0.02  # a series whose past has a larger share of such days may well have another
FEWEST_MISSED = 10  # in a series of counts: the usual sum without which zeros may be chance
LEAST_SHARE_OF_DAY = 0.2  # of an average day's sum that the steps of a day must usually hold
FEWEST_STUCK = 4  # equal values in a row
CLOSED = 0.25  # a day for which the model expects less than this share of the usual is closed


def broken_steps(model: TrainedModel, panel: Panel) -> Mask:
    """Mask the (series, steps) of the last week that are broken. A longer run is taken as real."""
    broken, week = np.zeros(panel.shape, bool), panel.grid.week
    checked = max(panel.end - week - panel.grid.steps_in(1), 0)
    start = max(checked - WEEKS_COMPARED * week, 0)
    days = Calendar.of(panel, model.settings.country_in_use).day[start : panel.end]
    first = int(days.searchsorted(days[checked - start]))  # the start of the first day checked
    if days[first] - days[0] < FEWEST_DAYS_COMPARED:
        return broken
    values = panel.target[:, start : panel.end]
    lead_in = max(first - FEWEST_STUCK, 0)
    recent = _Days.of(values[:, lead_in:], days[lead_in:])
    is_checked = np.unique(days[lead_in:]) >= days[first]
    suspects = np.flatnonzero((recent.is_zero | recent.is_stuck)[:, is_checked].any(axis=1))
    if not len(suspects):
        return broken

    values, usual = values[suspects], _usual(values[suspects], first, week)
    is_odd = _odd_days(values, usual, days, days[first])[:, days - days[0]]
    runs = _run_numbers(values)
    is_broken = np.isin(runs, runs[is_odd]) & (runs > runs[:, first, None]) & ~np.isnan(values)
    broken[suspects, start : panel.end] = is_broken
    expected = _expected(model, panel.with_gaps(broken), broken)[suspects, start : panel.end]
    sums = (
        np.bincount(runs[is_broken], one[is_broken], runs.max() + 1) for one in (expected, usual)
    )
    is_foreseen = np.divide(next(sums), np.fmax(next(sums), 1e-300)) < CLOSED
    broken[suspects, start : panel.end] &= ~(is_foreseen[runs] & (values == 0))
    return broken


@dataclass(frozen=True)
class _Days:
    """Masks of (series, days)."""

    is_zero: Mask
    is_stuck: Mask  # at a value other than 0
    is_there: Mask

    @classmethod
    def of(cls, values: Array, days: Positions) -> Self:
        starts = np.flatnonzero(np.diff(days, prepend=days[0] - 1))
        lowest, highest = (one.reduceat(values, starts, axis=1) for one in (np.fmin, np.fmax))
        runs = _run_numbers(values)
        lengths = np.bincount(runs.ravel(), ~np.isnan(values).ravel())[runs]
        is_long = np.maximum.reduceat(lengths, starts, axis=1) >= FEWEST_STUCK
        is_flat = lowest == highest
        return cls(is_flat & (highest == 0), is_flat & (highest != 0) & is_long, ~np.isnan(highest))


def _odd_days(values: Array, usual: Array, days: Positions, first_day: int) -> Mask:
    """Mask the (series, days) from `first_day` on whose like hardly ever occurred before it."""
    found, starts = _Days.of(values, days), np.flatnonzero(np.diff(days, prepend=days[0] - 1))
    usual_sums = np.add.reduceat(np.where(np.isnan(values), 0, usual), starts, axis=1)
    is_past = days[starts] < first_day
    is_count = (values > np.floor(values)).sum(axis=1, keepdims=True) == 0
    is_busy = usual_sums > LEAST_SHARE_OF_DAY * usual_sums[:, is_past].mean(axis=1, keepdims=True)
    is_busy &= (usual_sums >= FEWEST_MISSED) | ~is_count
    compared = (is_busy & found.is_there & is_past).sum(axis=1, keepdims=True)
    odd = np.zeros(is_busy.shape, bool)
    for is_such in (found.is_zero & is_busy, found.is_stuck & is_busy):
        earlier = (is_such & is_past).sum(axis=1, keepdims=True)
        odd |= is_such & ~is_past & (earlier <= np.maximum(RARE * compared, compared > 25))
    return np.asarray(odd & (compared >= FEWEST_DAYS_COMPARED / 2))


def _usual(values: Array, first: int, week: int) -> Array:
    """Give each step the median size at its time of the week in the weeks before step `first`."""
    past = np.pad(np.abs(values[:, :first]), [(0, 0), (0, -first % week)], constant_values=np.nan)
    by_time = first_there(median(past.reshape(len(past), -1, week).swapaxes(0, 1)), 0)
    return by_time[:, np.arange(values.shape[1]) % week]


def _run_numbers(values: Array) -> Positions:
    """Number the runs of equal values through all series. A gap does not end a run."""
    latest = np.maximum.accumulate(np.arange(values.shape[1]) * ~np.isnan(values), axis=1)
    filled = np.take_along_axis(values, latest, axis=1)
    is_new = np.pad(filled[:, 1:] != filled[:, :-1], [(0, 0), (1, 0)], constant_values=True)
    return is_new.cumsum().reshape(values.shape)


def _expected(model: TrainedModel, panel: Panel, steps: Mask) -> Array:
    """Forecast these (series, steps), which tells if a holiday or a covariate had closed them."""
    expected, (series, places) = np.zeros(panel.shape), np.nonzero(steps)
    if len(series):
        origins = steps.argmax(axis=1)[series]
        origins += (places - origins) // panel.horizon * panel.horizon
        expected[steps] = np.abs(
            model.predict(panel, Queries.of(panel, series, origins, places)).median
        )
    return expected
