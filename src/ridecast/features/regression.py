"""A linear model of demand on the calendar and the known covariates, refitted after every day.

The network is trained once, on seasons past. This follows the present one, in which heat may
have begun to deter riders or to start air conditioners, and it does so from history alone.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ridecast.features.calendar import Calendar
from ridecast.features.windows import Track, average, first_there
from ridecast.nn import Array
from ridecast.series.grid import Positions
from ridecast.series.queries import Queries
from ridecast.settings.spans import parse_span
from ridecast.system.threads import one_thread

PENALTY = 5.0
FADED = 1e-6  # rows are skipped once the square root of their weight is below this
LOOKBACK_DAYS = 63  # the errors on four similar days are inputs, and holidays may lie between them
WINDOW_DAYS = 364  # so that a forecast needs only a bounded history
ROWS_AT_ONCE = 512  # which stay in the processor's cache
INTERCEPT = 100  # as an input, so large that the penalty spares it


class RegressionFit(NamedTuple):
    """One regression's predictions for some queries, and its residuals at earlier steps."""

    prediction: Array
    residuals: Track


class Regression:
    """Ridge regressions refitted daily with exponential forgetting, one for each half-life."""

    def __init__(
        self,
        values: Array,
        known: Sequence[Track],
        calendar: Calendar,
        half_lives: Sequence[str],
        since: int,
        centered: bool,
        window: float,
    ) -> None:
        """Fit daily coefficients for queries whose cut-off is at the step `since` or later.

        A fit ignores the days that lie `window` or more before its newest one.
        """
        self.known, self.calendar, self.half_lives = known, calendar, half_lives
        by_day = calendar.grid.by_day()
        fading = np.array([0.5 ** (1 / by_day.steps_per(parse_span(text))) for text in half_lives])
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
                coefficients += [fits := _refit_daily(x, y, days, fading, window)]
            residuals[:, series, start:] = y[start:] - np.vecdot(fits[:, days[start:]], x[start:])
        self.coefficients = np.stack(coefficients, axis=1)  # (half-lives, series, days, regressors)
        self.residuals = list(map(Track, residuals))

    def predict(self, queries: Queries, limits: Sequence[Positions]) -> dict[str, RegressionFit]:
        """Predict with the last fit before each cut-off. `limits` are the covariates' cut-offs."""
        series, days = queries.series, self.calendar.day[np.maximum(queries.limits, 0)]
        regressors = self._regressors(series, queries.steps, queries.limits, limits)
        coefficients = self.coefficients[:, series, days - self.first_day]
        predictions = self.offsets[series] + np.vecdot(coefficients, regressors)
        names = (f"regression {n} ({span})" for n, span in enumerate(self.half_lives, 1))
        return dict(
            zip(names, map(RegressionFit, predictions, self.residuals, strict=True), strict=True)
        )

    def _regressors(
        self,
        series: Positions,
        steps: Positions,
        history_ends: Positions,
        limits: Sequence[Positions],
    ) -> Array:
        """Return (queries, regressors). An unknown covariate takes that hour's recent mean."""
        calendar = self.calendar
        columns = [np.full(len(steps), INTERCEPT, np.float32), *calendar.regressors(steps)]
        for track, limit in zip(self.known, limits, strict=True):
            now = track.at(series, steps, limit)
            if len(gaps := np.flatnonzero(np.isnan(now))):
                last_days = calendar.previous_days(steps[gaps], history_ends[gaps], 3)
                now[gaps] = first_there(average(track.at(series[gaps], last_days, limit[gaps])), 0)
            # It bends at the middle, near the top, and at the very bottom, between dry and drizzle.
            columns += [now, np.abs(now), np.abs(now - 1), 3 * np.minimum(now + 2, 0.3)]
            for length in map(calendar.grid.steps_in, (1 / 6, 1)):
                columns += [
                    first_there(track.mean(series, steps + 1 - length, steps + 1, limit), now)
                ]
        return np.ascontiguousarray(np.array(columns, np.float32).T)


def _refit_daily(x: Array, y: Array, day: Positions, fading: Array, window: float) -> Array:
    """Fit ridge coefficients on each day's past, as (half-lives, days from 0, regressors)."""
    is_there, size = ~np.isnan(y), x.shape[1]
    rows = np.column_stack([x[is_there], y[is_there]])
    days, starts, counts = np.unique(day[is_there], return_index=True, return_counts=True)
    early = int(days.searchsorted(0))
    ends = np.append(starts, len(rows))
    oldest = days.searchsorted(days - window, "right")  # in the window that ends with each day
    first = oldest[early - 1] if early else 0

    roots = fading[:, None] ** (np.arange(early - first)[::-1] / 2)  # of the days' weights
    before = rows[ends[first] : ends[early]]
    moments = np.array([_moments(before, root.repeat(counts[first:early])) for root in roots])
    penalty = PENALTY * np.eye(size)

    def products(number: int) -> Array:
        return np.asarray((own := rows[ends[number] : ends[number + 1]]).T @ own)

    def fit() -> Array:
        return np.linalg.solve(moments[:, :-1, :-1] + penalty, moments[:, :-1, -1:])[..., 0]

    fits = [fit() if early else np.full((len(fading), size), np.nan)]
    for today in range(early, len(days)):
        moments *= fading[:, None, None]
        moments += products(today)
        for old in range(oldest[today - 1] if today else 0, oldest[today]):
            moments -= fading[:, None, None] ** (today - old) * products(old)
        fits += [fit()]
    latest = days[early:].searchsorted(np.arange(day[-1] + 1))
    return np.stack(fits, axis=1, dtype=np.float32)[:, latest]


def _moments(rows: Array, roots: Array) -> Array:
    """Sum the rows' outer products, given the square roots of their weights in rising order."""
    moments = np.zeros((rows.shape[1],) * 2)
    for start in range(roots.searchsorted(FADED), len(rows), ROWS_AT_ONCE):
        some = np.s_[start : start + ROWS_AT_ONCE]
        faded = rows[some] * roots[some, None]
        moments += faded.T @ faded
    return moments
