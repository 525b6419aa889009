"""Finding the dates that stood out in the past, in all series together and in single ones."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from ridecast.features.calendar import Calendar
from ridecast.features.context.statistics import without_outliers
from ridecast.features.effects.date_names import DateName, steps_by_name
from ridecast.features.effects.date_selection import CLOSED, select_dates
from ridecast.features.windows import first_there, median, positive, ratio
from ridecast.nn import Array
from ridecast.series.grid import WEEK, Positions
from ridecast.series.panel import Panel

WEEKS_AROUND = 3  # on each side of a date, which show what is usual
MOST_WEEKS, FEWEST_DAYS = 6 * 52, 20
MOST_VALUES, SERIES_AT_ONCE = 6_000_000, 128
EXTRA_FOR_ONE_SERIES = 1.25  # standard errors, as among many series some stand out by chance
SERIES_THAT_PROVE, SEEN_ONCE = 5, 6.0  # a plain date counts if seen once in so many, so clearly
RARE_RETURNS = 0.01  # the share of values that may lie below 0, where a factor makes no sense


@dataclass(frozen=True)
class DateEffects:
    """Factors by date name. A series' own factors apply on top of the shared ones."""

    shared: dict[str, float] = field(default_factory=dict)
    own: dict[str, dict[str, float]] = field(default_factory=dict)
    holidays_are_weekends: bool = False  # whether a holiday's factor applies to a Sunday's demand

    @classmethod
    def fit(cls, past: Panel, target: Array, country: str, like_weekend: bool) -> Self:
        """Compare each day with that weekday in the weeks around it, and name what recurs."""
        grid, calendar = past.grid, Calendar.of(past, country)
        steps = np.arange(max(past.end - MOST_WEEKS * grid.week, 0), past.end)
        days = calendar.day[steps]
        if grid.steps_per(WEEK) < 1 or np.ptp(days) < FEWEST_DAYS or not takes_factors(target):
            return cls(holidays_are_weekends=like_weekend)
        series = np.array(past.series)
        if len(target) * len(steps) > MOST_VALUES:  # a date stands out best in the largest series
            sizes = np.nan_to_num(target[:, steps[-len(steps) // 4 :]]).sum(axis=1)
            largest = np.sort(np.argsort(-sizes, stable=True)[: -(-MOST_VALUES // len(steps))])
            target, series = target[largest], series[largest]
        acting = calendar.as_weekend(steps) if like_weekend else steps
        starts = np.flatnonzero(np.diff(days, prepend=-1))
        parts = np.array_split(without_outliers(target.clip(0)), -(-len(target) // SERIES_AT_ONCE))
        sums = (_daily_sums(one, steps, acting, grid.week, starts) for one in parts)
        actual, usual = np.concatenate(list(sums), axis=1)
        names = steps_by_name(grid.by_day(), country, range(days[0], days[-1] + 1))

        # A large series is less noisy than a small one, but must not drown out the rest.
        weights = first_there(1 / np.sqrt(positive(usual.mean(axis=1))), 0)
        is_proof = np.median((usual > 0).sum(axis=0)) >= SERIES_THAT_PROVE
        pooled = _anomalies(weights @ actual, weights @ usual)[None]
        (shared,) = select_dates(pooled, names, 0, SEEN_ONCE if is_proof else np.inf)
        if len(target) == 1:
            return cls(shared, {}, like_weekend)

        usual *= _daily_factors(shared, names, usual.shape[1])
        parts = np.array_split(_anomalies(actual, usual, weights @ usual), len(parts))
        own = [*select_dates(one, names, EXTRA_FOR_ONE_SERIES, np.inf) for one in parts]
        return cls(
            shared, {k: v for k, v in zip(series.tolist(), own, strict=True) if v}, like_weekend
        )

    def factors(self, panel: Panel, country: str, since: int = 0) -> Array:
        """Return the factor of each (series, step). Before the step `since` it is left at 1."""
        factors = np.ones(panel.shape)
        if self.shared or self.own:
            by_day = panel.grid.by_day()
            days = by_day.floor(panel.grid.times(np.arange(since, panel.shape[1])))
            names = steps_by_name(by_day, country, range(days[0], days[-1] + 1))
            days -= days[0]
            factors[:, since:] = _daily_factors(self.shared, names, days[-1] + 1)[days]
            for row, series in zip(factors, panel.series, strict=True):
                if series in self.own:
                    row[since:] *= _daily_factors(self.own[series], names, days[-1] + 1)[days]
        return factors


def takes_factors(target: Array) -> bool:
    """Whether the target is a quantity, which only rarely falls below 0, as with returned goods."""
    return bool((target < 0).sum() <= RARE_RETURNS * np.isfinite(target).sum())


def without_factors(target: Array, factors: Array) -> Array:
    """Divide the factors out of the target. A step on which demand all but stops becomes a gap."""
    return np.where(factors < CLOSED, np.nan, target / np.maximum(factors, CLOSED))


def are_holidays_weekends(past: Panel, country: str) -> bool:
    """Whether past holidays were at least as much like the weekend as like their own weekday."""
    if not (country and past.grid.has_times_of_week):
        return False
    steps = np.arange(past.end)
    acting = Calendar.of(past, country).as_weekend(steps)
    is_moved = acting != steps
    actual = past.target[:, steps[is_moved]]
    as_weekend, as_usual = (
        np.abs(actual - _usual(past.target, at[is_moved], past.grid.week)) for at in (acting, steps)
    )
    return bool(np.nansum(as_weekend - as_usual) <= 0)


def _usual(target: Array, steps: Positions, week: int) -> Array:
    """Take the median of the same time of the week in the weeks around each step."""
    reach = WEEKS_AROUND if week > 1 else WEEKS_AROUND - 1  # a year's season bends within weeks
    padded = np.pad(target, [(0, 0), ((reach + 1) * week,) * 2], constant_values=np.nan)
    shifts = np.setdiff1d(np.arange(-reach, reach + 1), 0) + reach + 1
    return median(np.array([padded[:, steps + shift * week] for shift in shifts]))


def _daily_sums(
    target: Array, steps: Positions, acting: Positions, week: int, starts: Positions
) -> Array:
    """Sum the actual and the usual values of each day, over the steps that have both."""
    both = np.array([target[:, steps], _usual(target, acting, week)])
    return np.add.reduceat(np.where(np.isnan(both).any(axis=0), 0, both), starts, axis=2)


def _anomalies(actual: Array, usual: Array, pooled: Array | None = None) -> Array:
    """Return the root of each day's ratio, less 1. On that scale a closure is -1, not infinite."""
    if pooled is not None:  # where nearly all series close, a ratio to that is only noise
        usual = usual * (pooled > CLOSED * pooled.mean())
    roots = np.sqrt(ratio(actual, positive(usual)))
    typical = median(roots.T)
    return np.asarray(roots / positive(typical)[..., None] - 1)


def _daily_factors(effects: dict[str, float], names: dict[DateName, Positions], days: int) -> Array:
    factors = np.ones(days)
    for name, places in names.items():
        if name.text in effects:
            factors[places] *= effects[name.text]
    return factors
