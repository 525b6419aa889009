"""Finding where a feed was broken of late: it sent only zeros, or one stuck value.

Such a run of values would pull the forecast far off, so it counts as missing. Where a step is
longer than a day, every length that is given here in days counts steps instead.
"""

from datetime import timedelta

import numpy as np

from ridecast.features.calendar import Calendar
from ridecast.features.covariates import closed_steps, without_closed
from ridecast.features.windows import first_there, median
from ridecast.forecasting.trained_model import TrainedModel
from ridecast.nn import Array
from ridecast.series.grid import Grid, Mask, Positions
from ridecast.series.panel import Panel
from ridecast.series.queries import Queries

DAYS_CHECKED, DAYS_COMPARED, FEWEST_DAYS_COMPARED = 8, 182, 12
RARE = 0.02  # a series that had such a run on a larger share of its days may well have another
LEAST_SIZE = 0.2  # of a run that matters: the demand that is usual in it, in average days
FEWEST_MISSED = 10  # in a series of counts: the usual sum without which zeros may be chance
FEWEST_STUCK, LARGEST_CHANCE = 4, 3e-4  # equal values in a row, and the chance of that by luck
MOST_LONG_STEPS = 2  # more weeks or months of zeros than these are taken as real
CLOSED = 0.25  # a run for which the model expects less than this share of the usual is a closure
YEAR_IN_DAYS = (364, 365, 366, 371)  # to the same date or weekday


def broken_steps(model: TrainedModel, panel: Panel) -> Mask:
    """Mask the (series, steps) of broken runs. One that began over 8 days ago is taken as real."""
    broken, grid = np.zeros(panel.shape, bool), panel.grid
    first = panel.end - grid.steps_in(DAYS_CHECKED)
    if first < grid.steps_in(FEWEST_DAYS_COMPARED):
        return broken
    steps = np.arange(max(first - grid.steps_in(DAYS_COMPARED), 0), panel.end)
    window = np.s_[:, steps[0] : panel.end]
    target = without_closed(panel.target, closed_steps(panel, model.closures))
    runs = _Runs(_with_sum(target[window]), first - int(steps[0]), grid)
    is_odd = runs.are_zeros | runs.are_stuck(model.settings.data.ceiling)
    if not (is_odd & runs.is_recent).any():
        return broken

    is_holiday = Calendar.of(panel, model.settings.country_in_use).is_holiday(steps)
    is_odd = runs.are_unheard_of(is_odd, is_holiday)
    is_odd &= ~runs.are_yearly(target, steps)
    broken[window] = runs.steps_of(is_odd)
    if broken.any():
        expected = _expected(model, panel.with_gaps(broken), broken)[window]
        is_foreseen = runs.sums(_with_sum(expected)) < CLOSED * runs.missed
        broken[window] = runs.steps_of(is_odd & ~(is_foreseen & runs.are_zeros))
    return broken


class _Runs:
    """The runs of equal values in each series. Its arrays have an entry for each run."""

    def __init__(self, values: Array, first_checked: int, grid: Grid) -> None:
        """`values` are (series, steps), as `_with_sum` returns them. A gap ends no run."""
        self.values, self.grid, self.is_there = values, grid, ~np.isnan(values)
        latest = np.maximum.accumulate(np.arange(values.shape[1]) * self.is_there, axis=1)
        filled = np.take_along_axis(values, latest, axis=1)
        is_new = np.pad(filled[:, 1:] != filled[:, :-1], [(0, 0), (1, 0)], constant_values=True)
        self.run_of: Positions = is_new.cumsum().reshape(values.shape) - 1
        self.series, starts = np.nonzero(is_new)
        self.value, self.length = values[is_new], self.sums(self.is_there)
        self.is_recent = starts >= first_checked

        usual = _usual(values, first_checked, grid.week)
        self.days = self.is_there[:, :first_checked].sum(axis=1)[self.series] / grid.per_day
        average_day = np.nansum(np.abs(values[:, :first_checked]), axis=1)[self.series]
        self.missed = self.sums(usual)
        self.size = self.missed * self.days / np.fmax(average_day, 1e-300)
        is_count = ~(values > np.floor(values)).any(axis=1)[self.series]
        self.matters = (self.size > LEAST_SIZE) & ((self.missed >= FEWEST_MISSED) | ~is_count)
        self.are_zeros = self.matters & (self.value == 0)

    def sums(self, values: Array | Mask) -> Array:
        """Sum an array of (series, steps) over each run, without its gaps."""
        kept = np.where(self.is_there, values, 0)
        return np.bincount(self.run_of.ravel(), kept.ravel()).astype(float)

    def are_stuck(self, ceiling: float | None) -> Mask:
        """Mask the runs that are too long for luck, given how often their series repeats itself."""
        is_busy = (self.value != 0) & (self.length > 0)
        steps, runs = (
            np.bincount(self.series, one * (is_busy & ~self.is_recent))[self.series]
            for one in (self.length, 1)
        )
        chance = ((steps - runs + 1) / (steps + 2)) ** np.maximum(self.length - 1, 0)
        is_long = (self.length >= FEWEST_STUCK) & (chance < LARGEST_CHANCE / len(self.values))
        return np.asarray(self.matters & is_busy & is_long & (self.value != ceiling))

    def are_unheard_of(self, is_odd: Mask, is_holiday: Mask) -> Mask:
        """Mask the recent odd runs whose series has hardly had one of their kind and size."""
        is_unheard, on_holiday = np.zeros(len(is_odd), bool), self.sums(is_holiday) > 0
        is_checked = is_odd & self.is_recent & (self.days >= FEWEST_DAYS_COMPARED / 2)
        if not (self.grid.is_subdaily or self.grid.is_daily):
            is_checked &= ~self.are_zeros | (self.length <= MOST_LONG_STEPS)
        past = np.flatnonzero(is_odd & ~self.is_recent)
        bounds = self.series[past].searchsorted(np.arange(len(self.values) + 1))
        for run in np.flatnonzero(is_checked):
            own = past[bounds[self.series[run]] : bounds[self.series[run] + 1]]
            own = own[self.are_zeros[own] == self.are_zeros[run]]
            own = own[self.size[own] >= min(self.size[run], 1) / 2]
            tolerated = max(RARE * self.days[run], self.days[run] > 25)
            closes_on_holidays = on_holiday[run] and on_holiday[own].any()
            is_unheard[run] = (~on_holiday[own]).sum() <= tolerated and not closes_on_holidays
        return is_unheard

    def are_yearly(self, target: Array, steps: Positions) -> Mask:
        """Mask the runs of zeros that also came at that time of the year before."""
        is_yearly = np.zeros(len(self.value), bool)
        for shift in {round(self.grid.steps_per(timedelta(days))) for days in YEAR_IN_DAYS}:
            was_zero = (_with_sum(target[:, (steps - shift).clip(0)]) == 0) & (steps >= shift)
            is_yearly |= self.sums(was_zero) == self.length
        return np.asarray(is_yearly & self.are_zeros)

    def steps_of(self, chosen: Mask) -> Mask:
        """Mask the (series, steps) of some runs. A run of the sum stands for all series."""
        is_in = chosen[self.run_of] & self.is_there
        if len(is_in) == 1:
            return np.asarray(is_in)
        return np.asarray(is_in[:-1] | (is_in[-1] & (self.values[:-1] == 0)))


def _with_sum(values: Array) -> Array:
    """Add the sum of several series as a last row, which shows a dead feed of slow movers."""
    if len(values) == 1:
        return values
    total = np.where(np.isnan(values).all(axis=0), np.nan, np.nansum(np.abs(values), axis=0))
    return np.vstack([values, total])


def _usual(values: Array, first: int, week: int) -> Array:
    """Give each step the median size at its time of the week in the weeks before step `first`."""
    past = np.pad(np.abs(values[:, :first]), [(0, 0), (0, -first % week)], constant_values=np.nan)
    by_time = first_there(median(past.reshape(len(past), -1, week).swapaxes(0, 1)), 0)
    return by_time[:, np.arange(values.shape[1]) % week]


def _expected(model: TrainedModel, panel: Panel, steps: Mask) -> Array:
    """Forecast these (series, steps), which tells if a holiday or a covariate had closed them."""
    expected, (series, places) = np.zeros(panel.shape), np.nonzero(steps)
    origins = steps.argmax(axis=1)[series]
    origins += (places - origins) // panel.horizon * panel.horizon
    expected[steps] = np.abs(
        model.predict(panel, Queries.of(panel, series, origins, places)).median
    )
    return expected
