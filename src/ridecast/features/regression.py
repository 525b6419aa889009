"""A linear model of demand on the calendar and the known covariates, refitted after every day.

The network is trained once, on seasons past. This follows the present one, in which heat may
have begun to deter riders or to start air conditioners, and it does so from history alone.
"""

from collections.abc import Sequence

import numpy as np

from ridecast.base.durations import parse_duration
from ridecast.base.threads import one_thread
from ridecast.data.clock import DAY, Positions
from ridecast.features.calendar import Calendar
from ridecast.features.windows import Track, average, first_there
from ridecast.nn import Array

PENALTY = 5.0
FADED = 1e-6  # as the root of a weight: below the rounding of the sums
LOOKBACK_DAYS = 63  # the errors on four like days are inputs, and holidays may lie between them
ROWS_AT_ONCE = 512  # which stay in the processor's cache
INTERCEPT = 100  # as an input, so large that the penalty spares it


class Regression:
    """Ridge regression in which each day weighs less as it ages, once for each half-life."""

    def __init__(
        self,
        values: Array,
        known: Sequence[Track],
        calendar: Calendar,
        half_lives: Sequence[str],
        since: int,
        centered: bool,
    ) -> None:
        """Fits are made only for the days that a query from the step `since` on can ask about."""
        self.known, self.calendar = known, calendar
        day = max(calendar.grid.step, DAY)
        fading = np.array([0.5 ** (day / parse_duration(text)) for text in half_lives])
        self.first_day = max(calendar.day[max(since, 0)] - LOOKBACK_DAYS, 0)
        steps, start = np.arange(values.shape[1]), calendar.day.searchsorted(self.first_day)
        days = calendar.day - self.first_day
        # Measured from its first value, a series loses no digits to float32 or to the penalty.
        firsts = values[np.arange(len(values)), np.isnan(values).argmin(axis=1)]
        self.offsets = np.where(centered, firsts, 0)
        coefficients, residuals = [], np.full((len(fading), *values.shape), np.nan, np.float32)
        for series, y in enumerate(values - self.offsets[:, None]):
            x = self._regressors(
                np.full_like(steps, series), steps, steps, [steps + 1] * len(known)
            )
            with one_thread():
                coefficients += [fits := _refit_daily(x, y, days, fading)]
            residuals[:, series, start:] = y[start:] - np.vecdot(fits[:, days[start:]], x[start:])
        self.coefficients = np.stack(coefficients, axis=1)  # (half-lives, series, days, regressors)
        self.residuals = list(map(Track, residuals))

    def predict(
        self,
        series: Positions,
        steps: Positions,
        limit: Positions,
        known_limits: Sequence[Positions],
    ) -> Array:
        """(half-lives, queries), as fitted on the days that were complete at each limit."""
        coefficients = self.coefficients[
            :, series, self.calendar.day[np.maximum(limit, 0)] - self.first_day
        ]
        regressors = self._regressors(series, steps, limit, known_limits)
        return np.asarray(self.offsets[series] + np.vecdot(coefficients, regressors))

    def _regressors(
        self,
        series: Positions,
        steps: Positions,
        history_ends: Positions,
        limits: Sequence[Positions],
    ) -> Array:
        """(queries, regressors). An unknown covariate counts as what it lately was at that time."""
        calendar = self.calendar
        columns = [np.full(len(steps), INTERCEPT, np.float32), *calendar.regressors(steps)]
        for track, limit in zip(self.known, limits, strict=True):
            now = track.at(series, steps, limit)
            if len(gaps := np.flatnonzero(np.isnan(now))):
                last_days = calendar.all_days(steps[gaps], history_ends[gaps], 3)
                now[gaps] = first_there(average(track.at(series[gaps], last_days, limit[gaps])), 0)
            # It bends at the middle, near the top, and at the very bottom, between dry and drizzle.
            columns += [now, np.abs(now), np.abs(now - 1), 3 * np.minimum(now + 2, 0.3)]
            for length in map(calendar.grid.steps_in, (1 / 6, 1)):
                columns += [
                    first_there(track.mean(series, steps + 1 - length, steps + 1, limit), now)
                ]
        return np.ascontiguousarray(np.array(columns, np.float32).T)


def _refit_daily(x: Array, y: Array, day: Positions, fading: Array) -> Array:
    """(half-lives, days, regressors): for each day from 0 on, the fit to the days before it."""
    is_there, size = ~np.isnan(y), x.shape[1]
    rows = np.column_stack([x[is_there], y[is_there]])
    days, starts, counts = np.unique(day[is_there], return_index=True, return_counts=True)
    early = int(days.searchsorted(0))
    before, *daily = np.split(rows, starts[early:])

    roots = fading[:, None] ** (np.arange(early)[::-1] / 2)  # of the days' weights
    moments = np.array([_moments(before, root.repeat(counts[:early])) for root in roots])
    penalty = PENALTY * np.eye(size)

    def fit() -> Array:
        return np.linalg.solve(moments[:, :-1, :-1] + penalty, moments[:, :-1, -1:])[..., 0]

    fits = [fit() if early else np.full((len(fading), size), np.nan)]
    for today in daily:
        moments *= fading[:, None, None]
        moments += today.T @ today
        fits += [fit()]
    latest = days[early:].searchsorted(np.arange(day[-1] + 1))
    return np.stack(fits, axis=1, dtype=np.float32)[:, latest]


def _moments(rows: Array, roots: Array) -> Array:
    """The weighted sum of the rows' outer products. The roots of their weights rise."""
    moments = np.zeros((rows.shape[1],) * 2)
    for start in range(roots.searchsorted(FADED), len(rows), ROWS_AT_ONCE):
        some = np.s_[start : start + ROWS_AT_ONCE]
        faded = rows[some] * roots[some, None]
        moments += faded.T @ faded
    return moments
