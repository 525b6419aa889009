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
        days: Positions,
        centered: bool,
        window: float,
    ) -> None:
        """Fit coefficients and find the residuals for some of the calendar's days, in rising order.

        A fit ignores the days that lie `window` or more before its newest one.
        """
        self.known, self.calendar, self.half_lives, self.days = known, calendar, half_lives, days
        by_day, steps = calendar.grid.by_day(), np.arange(values.shape[1])
        fading = np.array([0.5 ** (1 / by_day.steps_per(parse_span(text))) for text in half_lives])
        wanted = np.flatnonzero(np.isin(calendar.day, days))
        fit_of = days.searchsorted(calendar.day[wanted])
        # Measured from its first value, a series loses no digits to float32 or to the penalty.
        firsts = values[np.arange(len(values)), np.isnan(values).argmin(axis=1)]
        self.offsets = np.where(centered, firsts, 0)
        coefficients, residuals = [], np.full((len(fading), *values.shape), np.nan, np.float32)
        of_calendar = calendar.regressors(steps)
        with one_thread():
            for series, y in enumerate(values - self.offsets[:, None]):
                own, limits = np.full_like(steps, series), [steps + 1] * len(known)
                x = self._regressors(of_calendar, own, steps, steps, limits)
                coefficients += [fits := _fit_before(days, x, y, calendar.day, fading, window)]
                residuals[:, series, wanted] = y[wanted] - np.vecdot(fits[:, fit_of], x[wanted])
        self.coefficients = np.stack(coefficients, axis=1)  # (half-lives, series, days, regressors)
        self.residuals = list(map(Track, residuals))

    def predict(self, queries: Queries, limits: Sequence[Positions]) -> dict[str, RegressionFit]:
        """Predict with the last fit before each cut-off. `limits` are the covariates' cut-offs."""
        series, days = queries.series, self.calendar.day[np.maximum(queries.limits, 0)]
        of_calendar = self.calendar.regressors(queries.steps)
        regressors = self._regressors(of_calendar, series, queries.steps, queries.limits, limits)
        coefficients = self.coefficients[:, series, self.days.searchsorted(days)]
        predictions = self.offsets[series] + np.vecdot(coefficients, regressors)
        names = (f"regression {n} ({span})" for n, span in enumerate(self.half_lives, 1))
        return dict(
            zip(names, map(RegressionFit, predictions, self.residuals, strict=True), strict=True)
        )

    def _regressors(
        self,
        of_calendar: Sequence[Array],
        series: Positions,
        steps: Positions,
        history_ends: Positions,
        limits: Sequence[Positions],
    ) -> Array:
        """Return (queries, regressors). An unknown covariate takes that hour's recent mean."""
        calendar = self.calendar
        columns = [np.full(len(steps), INTERCEPT, np.float32), *of_calendar]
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


def _fit_before(
    wanted: Positions, x: Array, y: Array, day: Positions, fading: Array, window: float
) -> Array:
    """Fit ridge coefficients on the past of each wanted day, as (half-lives, days, regressors)."""
    is_there, size = ~np.isnan(y), x.shape[1]
    rows = np.column_stack([x[is_there], y[is_there]])
    # From here on, days are numbered by their place among those that have rows.
    days, starts, counts = np.unique(day[is_there], return_index=True, return_counts=True)
    bounds, penalty = np.append(starts, len(rows)), PENALTY * np.eye(size)
    oldest = days.searchsorted(days - window, "right")  # in the window that ends with each day

    def faded(first: int, stop: int, newest: int) -> Array | float:
        """Sum the outer products of some days' rows, with their weights as of the newest day."""
        if first >= stop:
            return 0
        own = rows[bounds[first] : bounds[stop]]
        if stop - first == 1:
            return np.asarray(fading[:, None, None] ** (newest - first) * (own.T @ own))
        roots = fading[:, None] ** ((newest - np.arange(first, stop)) / 2)
        return np.array([_moments(own, root.repeat(counts[first:stop])) for root in roots])

    stops, fit_of = np.unique(days.searchsorted(wanted), return_inverse=True)
    fits = np.full((len(fading), len(stops), size), np.nan, np.float32)
    moments, held = np.zeros((len(fading), size + 1, size + 1)), range(0)
    for at, stop in enumerate(stops.tolist()):
        if stop:
            first = int(oldest[stop - 1])
            moments *= fading[:, None, None] ** (stop - held.stop)
            moments += faded(max(held.stop, first), stop, stop - 1)
            moments -= faded(held.start, min(held.stop, first), stop - 1)
            held = range(first, stop)
            solved = np.linalg.solve(moments[:, :-1, :-1] + penalty, moments[:, :-1, -1:])
            fits[:, at] = solved[..., 0]
    return fits[:, fit_of]


def _moments(rows: Array, roots: Array) -> Array:
    """Sum the rows' outer products, given the square roots of their weights in rising order."""
    moments = np.zeros((rows.shape[1],) * 2)
    for start in range(roots.searchsorted(FADED), len(rows), ROWS_AT_ONCE):
        some = np.s_[start : start + ROWS_AT_ONCE]
        faded = rows[some] * roots[some, None]
        moments += faded.T @ faded
    return moments
