"""Lag features: estimates of a step's value from its series' past, and recent deviations.

Each feature is a function that returns named inputs, with NaN where history has none. Values are
on the asinh scale of demand.py, which also defines profile and anomaly. calendar.py defines similar
days and same-type days.
"""

import numpy as np

from ridecast.features.calendar import Calendar
from ridecast.features.demand import KNEE, LEVEL_DAYS, Demand
from ridecast.features.encoding import Named
from ridecast.features.regression import RegressionFit
from ridecast.features.windows import Track, average, first_there, median, positive
from ridecast.nn import Array
from ridecast.series.grid import DAY, Positions
from ridecast.series.queries import Queries
from ridecast.settings.errors import counted

IDLE = 0.01  # the level of an all-zero series, as a share of the typical level
DAYS_CORRECTED_BY = 4  # whose residuals correct a regression's estimate
LOOKBACK_DAYS = 63  # within which those lie, even with holidays between them


class Lags:
    """Reads lagged demand for a batch of queries, never at or past a query's cut-off."""

    def __init__(self, demand: Demand, queries: Queries, fits: dict[str, RegressionFit]) -> None:
        self.demand, self.fits, calendar = demand, fits, demand.calendar
        self.series, self.steps, self.limits = queries.series, queries.steps, queries.limits
        self.days, self.lead = calendar.grid.steps_in, (self.steps - self.limits).astype(np.float32)
        self.similar = calendar.similar_days(self.steps, self.limits, 26)
        self.same_type = calendar.same_type_days(self.steps, self.limits, 14)
        self.previous = calendar.previous_days(self.steps, self.limits, 7)

        lately, ever = self.lately(demand.size, LEVEL_DAYS), self.ever(demand.size)
        typical = demand.typical_level
        self.level = first_there(positive(lately), positive(ever), ever + IDLE * typical, typical)
        self.unit = KNEE * self.level
        self.on_similar, self.on_same_type, self.on_previous = (
            self.scaled(self.at(demand.value, days))
            for days in (self.similar[:12], self.same_type, self.previous)
        )

    def at(self, track: Track, steps: Positions) -> Array:
        return track.at(self.series, steps, self.limits)

    def between(self, track: Track, start: Positions, stop: Positions) -> Array:
        return track.mean(self.series, start, stop, self.limits)

    def lately(self, track: Track, days: float) -> Array:
        return self.between(track, self.limits - self.days(days), self.limits)

    def ever(self, track: Track) -> Array:
        return self.between(track, 0 * self.limits, self.limits)

    def scaled(self, values: Array) -> Array:
        return np.arcsinh(values / self.unit)

    def anomaly(self, start: Positions, stop: Positions) -> Array:
        """Return mean demand less its mean seasonal profile in a window, on the asinh scale."""
        actual = self.between(self.demand.actual, start, stop)
        return self.scaled(actual) - self.scaled(self.between(self.demand.expected, start, stop))


def similar_day_averages(lags: Lags) -> Named:
    values = lags.on_similar
    return {
        "median of 4 similar days": median(values[:4]),
        "median of 8 similar days": median(values[:8]),
        "fading mean of similar days": average(values, 0.7),
    }


def same_type_averages(lags: Lags) -> Named:
    return {
        "median of 14 same-type days": median(lags.on_same_type),
        "fading mean of same-type days": average(lags.on_same_type, 0.7),
    }


def weekly_shape(lags: Lags) -> Named:
    """Estimate a step as its median ratio to the trailing weekly mean, times recent levels."""
    ratios, size = lags.at(lags.demand.shape, lags.similar), lags.demand.size
    usual, recent = median(ratios), median(ratios[:8])
    return {
        "weekly shape at the level of 7 days": lags.scaled(usual * lags.lately(size, 7)),
        "weekly shape at the level of 28 days": lags.scaled(usual * lags.level),
        "recent weekly shape at the level of 14 days": lags.scaled(recent * lags.lately(size, 14)),
    }


def regression_days(calendar: Calendar, queries: Queries) -> Positions:
    """Return the days whose regression these queries' inputs read. Fitting all would be slow."""
    steps, limits = queries.steps, queries.limits
    kinds = calendar.similar_days, calendar.same_type_days
    earlier = np.concatenate([kind(steps, limits, DAYS_CORRECTED_BY) for kind in kinds])
    newest = np.unique(calendar.day[limits.clip(0)])
    latest = newest[:, None] - np.arange(5)  # which `regression_errors` looks back over
    days = np.union1d(calendar.day[earlier[earlier >= 0]], latest)
    return days[days >= max(int(newest[0]) - LOOKBACK_DAYS, 0)]


def regression_estimates(lags: Lags) -> Named:
    """Each regression's prediction, raw and plus its recent median residual at this time."""
    estimates = {}
    for name, fit in lags.fits.items():
        estimates[name] = estimate = fit.prediction - np.log(lags.unit / lags.demand.typical_level)
        for kind, days in (("similar", lags.similar), ("same-type", lags.same_type)):
            error = median(lags.at(fit.residuals, days[:DAYS_CORRECTED_BY]))
            estimates[f"{name}, corrected by {kind} days"] = estimate + error
    return estimates


def single_days(lags: Lags) -> Named:
    """Single lags at this time of day: on the last days, same weekdays and days of its type."""
    kinds = {"previous": lags.on_previous[:2], "similar": lags.on_similar[:3]}
    kinds["same-type"] = lags.on_same_type[:2]
    return {
        f"{kind} day {n}": value for kind, days in kinds.items() for n, value in enumerate(days, 1)
    }


def short_averages(lags: Lags) -> Named:
    return {
        "mean of 7 previous days": average(lags.on_previous),
        "median of 3 same-type days": median(lags.on_same_type[:3]),
        "median of 5 same-type days": median(lags.on_same_type[:5]),
    }


def extremes(lags: Lags) -> Named:
    """The highest and lowest demand at this time of day on recent comparable days."""
    return {
        "highest of 4 similar days": np.fmax.reduce(lags.on_similar[:4]),
        "highest of 7 same-type days": np.fmax.reduce(lags.on_same_type[:7]),
        "lowest of 4 similar days": np.fmin.reduce(lags.on_similar[:4]),
    }


def last_value(lags: Lags) -> Named:
    return {"last value": lags.scaled(lags.at(lags.demand.value, lags.limits - 1))}


def recent_anomalies(lags: Lags) -> Named:
    """Demand less its seasonal profile, over windows from the last step to the last 14 days."""
    lengths = sorted({1, 2, *map(lags.days, (1 / 6, 1 / 3, 1, 3, 7, 14))})
    anomalies = {length: lags.anomaly(lags.limits - length, lags.limits) for length in lengths}
    slowly = np.exp(-lags.lead / (1 + lags.days(1 / 4)))
    return {f"anomaly of {counted(n, 'step')}": one for n, one in anomalies.items()} | {
        "fading anomaly of the last step": anomalies[1] * np.exp(-lags.lead / 2),
        "fading anomaly of 4 hours": anomalies[lags.days(1 / 6)] * slowly,
    }


def capped_anomalies(lags: Lags) -> Named:
    """The mean deviation from the seasonal profile over 1 to 14 days, with outliers clipped."""
    track = lags.demand.capped_anomaly
    return {f"capped anomaly of {counted(n, 'day')}": lags.lately(track, n) for n in (1, 3, 7, 14)}


def volatility(lags: Lags) -> Named:
    """The mean absolute deviation from the seasonal profile over the last 2 and 14 days."""
    return {f"volatility of {n} days": lags.lately(lags.demand.volatility, n) for n in (2, 14)}


def time_of_day_anomalies(lags: Lags) -> Named:
    """Recent days' deviations from the seasonal profile, at and around this time of day."""
    inputs, demand = {}, lags.demand
    for kind, steps in (("previous", lags.previous), ("same-type", lags.same_type[:7])):
        anomalies = lags.at(demand.anomaly, steps)
        around = lags.at(demand.smooth_anomaly, steps[:5] + lags.days(1 / 6) // 2)
        inputs[f"median anomaly on {kind} days"] = median(anomalies)
        inputs[f"fading anomaly on {kind} days"] = average(anomalies, 0.6)
        inputs[f"anomaly around this time on {kind} days"] = median(around)
    return inputs


def similar_day_spread(lags: Lags) -> Named:
    values = lags.on_similar[:8]
    return {"spread of 8 similar days": average(np.abs(values - median(values)))}


def level_changes(lags: Lags) -> Named:
    """The mean absolute demand of the last 1, 7, 14 and 56 days, less that of the last 28."""
    level, size = lags.scaled(lags.level), lags.demand.size
    return {
        f"level of {counted(days, 'day')}": lags.scaled(lags.lately(size, days)) - level
        for days in (1, 7, 14, 56)
    }


def last_year_anomalies(lags: Lags) -> Named:
    """Deviations from the seasonal profile 364 and 365 days ago: near this time, and all day."""
    calendar, day, inputs = lags.demand.calendar, lags.days(1), {}
    into_day = (calendar.phase[lags.steps] * day).round().astype(np.intp) % day
    for kind, days in (("weekday", 364), ("date", 365)):
        then, near = lags.steps - round(calendar.grid.steps_per(days * DAY)), day // 8
        inputs[f"anomaly at this time of last year's {kind}"] = lags.anomaly(
            then - near, then + near + 1
        )
        inputs[f"anomaly of last year's {kind}"] = lags.anomaly(
            then - into_day, then - into_day + day
        )
    return inputs


def last_year_season(lags: Lags) -> Named:
    """A year ago: the change of level from origin to step, and the prior week's anomaly."""
    grid, size = lags.demand.calendar.grid, lags.demand.size
    year, week = round(grid.steps_per(364 * DAY)), grid.week
    then, limits = lags.steps - year, lags.limits - year
    around = lags.scaled(lags.between(size, then - week, then + week))
    before = lags.scaled(lags.between(size, limits - 4 * week, limits))
    return {
        "last year's change of level": around - before,
        "last year's anomaly before the origin": lags.anomaly(limits - week, limits),
    }


def regression_errors(lags: Lags) -> Named:
    """Each regression's mean residual in the last 1 to 72 hours, and near this time a day ago."""
    then, near, errors = lags.previous[0], lags.days(1 / 12), {}
    for name, fit in lags.fits.items():
        for hours in (1, 3, 24, 72):
            errors[f"{name}, error of {counted(hours, 'hour')}"] = lags.lately(
                fit.residuals, hours / 24
            )
        around = lags.between(fit.residuals, then - near, then + near + 1)
        errors[f"{name}, error on the previous day"] = around
    return errors


def freshness(lags: Lags) -> Named:
    """How recent the history is, and whether the lags that matter most are missing."""
    lacks_similar = np.isnan(lags.on_similar[:4]).all(axis=0)
    return {
        "nearness of the last value": np.exp(-lags.lead / 2),
        "lacks 4 similar days": lacks_similar.astype(np.float32),
        "lacks the previous day": np.isnan(lags.on_previous[0]).astype(np.float32),
    }


# The mean of the steady estimates is the usual value: the forecast that the network corrects.
STEADY_ESTIMATES = (similar_day_averages, same_type_averages, weekly_shape, regression_estimates)
NOISY_ESTIMATES = (single_days, short_averages, extremes, last_value)
DEVIATIONS = (
    *(recent_anomalies, capped_anomalies, volatility, time_of_day_anomalies, similar_day_spread),
    *(level_changes, last_year_anomalies, last_year_season, regression_errors),
)


def usual_and_deviations(lags: Lags) -> tuple[Array, Named]:
    """Return the base forecast that the network corrects, and the deviation features."""
    steady = {**feature(lags) for feature in STEADY_ESTIMATES}
    value = lags.demand.value
    flat = first_there(lags.lately(value, LEVEL_DAYS), lags.ever(value), lags.level)
    usual = first_there(average(np.stack([*steady.values()])), lags.scaled(flat))
    estimates = steady | {**feature(lags) for feature in NOISY_ESTIMATES}
    deviations = {name: estimate - usual for name, estimate in estimates.items()}
    return usual, deviations | {**feature(lags) for feature in DEVIATIONS}
