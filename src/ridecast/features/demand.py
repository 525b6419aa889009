"""What a series' own past says about one step: its usual value, and signs that it will differ.

Values are compared on an asinh scale. That is a logarithm for busy steps, so that growth and
weather act as factors, and a straight line through zero, so that zeros and negatives need no case.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ridecast.data.clock import Positions
from ridecast.features.calendar import Calendar
from ridecast.features.windows import NAN, Track, average, first_there, median
from ridecast.nn import Array

KNEE = 0.1  # the share of a series' level at which the scale turns from linear to logarithmic
LEVEL_DAYS = 28


class Fit(NamedTuple):
    """What another model of `Demand.logs` predicts for the queries, and how it missed before."""

    prediction: Array
    residuals: Track


class Summary(NamedTuple):
    unit: Array  # of the asinh scale
    usual: Array  # on that scale: the forecast before the network corrects it
    signs: list[Array]  # differences on that scale, NaN where history has none
    context: list[Array]


class Demand:
    def __init__(self, target: Array, calendar: Calendar, typical_level: float) -> None:
        self.calendar, self.typical_level = calendar, typical_level
        self.days = days = calendar.grid.steps_in
        self.value, self.size = Track(target), Track(np.abs(target))

        # The profile is what like days before it would have led one to expect at each step.
        steps = np.arange(target.shape[1])
        earlier = calendar.like_days(steps, steps, 6)
        profile = np.stack(
            [
                median(self.value.at(series, earlier, steps))
                for series in np.arange(len(target))[:, None]
            ]
        )
        both = np.isnan(target + profile)
        self.actual, self.expected = (Track(np.where(both, np.nan, v)) for v in (target, profile))

        unit = KNEE * _positive(self.size.trailing(days(LEVEL_DAYS)))
        self.surprise = Track(np.arcsinh(target / unit) - np.arcsinh(profile / unit))
        # A logarithm but for small values, and so nearly free of the unit, which changes over time.
        self.logs = np.arcsinh(target / unit) + np.log(unit / typical_level)
        self.unrest = Track(np.abs(self.surprise.values))
        most = 2 * self.unrest.trailing(days(LEVEL_DAYS))
        self.calm_surprise = Track(self.surprise.values.clip(-most, most))  # without one-off events
        self.smooth_surprise = Track(self.surprise.trailing(days(1 / 6)))
        self.shape = Track(target / _positive(self.size.trailing(days(7))))

    def summarise(
        self, series: Positions, steps: Positions, limit: Positions, fits: Sequence[Fit]
    ) -> Summary:
        """From the steps before `limit` alone."""
        view = _View(self, series, steps, limit)
        anchors, others = view.references()
        anchors += [guess for fit in fits for guess in view.guesses(fit)]
        usual = first_there(
            average(np.stack(anchors)), view.scaled(view.mean(self.value, LEVEL_DAYS)), 0
        )
        signs = [value - usual for value in (*anchors, *others)]
        signs += view.recent_surprises() + view.daily_surprises() + view.levels() + view.last_year()
        signs += [miss for fit in fits for miss in view.misses(fit)]
        lead = (steps - limit).astype(np.float32)
        context = [usual, np.exp(-lead / 2), np.isnan(anchors[0]), np.isnan(others[0])]
        return Summary(view.unit, usual, signs, context)


class _View:
    """The past as each query sees it."""

    def __init__(self, demand: Demand, series: Positions, steps: Positions, limit: Positions):
        self.demand, self.series, self.steps, self.limit = demand, series, steps, limit
        self.days, calendar = demand.days, demand.calendar
        self.like = calendar.like_days(steps, limit, 26)
        self.kind = calendar.kind_days(steps, limit, 14)
        self.daily = calendar.all_days(steps, limit, 7)
        lately, ever = (
            self.mean(demand.size, LEVEL_DAYS),
            self.between(demand.size, 0 * limit, limit),
        )
        self.level = first_there(
            _positive(lately), _positive(ever), np.float32(demand.typical_level)
        )
        self.unit = KNEE * self.level

    def references(self) -> tuple[list[Array], list[Array]]:
        """Guesses at the value. The first kind is steady enough to average."""
        demand = self.demand
        like, kind, daily = (
            self.scaled(self.at(demand.value, steps))
            for steps in (self.like[:12], self.kind, self.daily)
        )
        shapes = self.at(demand.shape, self.like)
        shape, recent_shape = median(shapes), median(shapes[:8])
        anchors = [
            median(like[:4]),
            median(like[:8]),
            average(like, 0.7),
            median(kind),
            average(kind, 0.7),
        ]
        anchors += [
            self.scaled(shape * self.mean(demand.size, 7)),
            self.scaled(shape * self.level),
            self.scaled(recent_shape * self.mean(demand.size, 14)),
        ]
        others = [
            *daily[:2],
            *like[:3],
            *kind[:2],
            average(daily),
            median(kind[:3]),
            median(kind[:5]),
        ]
        # Bad weather and outages only lower demand, so the highest tells what a good day brings.
        others += [np.fmax.reduce(like[:4]), np.fmax.reduce(kind[:7]), np.fmin.reduce(like[:4])]
        others += [self.scaled(self.at(demand.value, self.limit - 1))]
        return anchors, others

    def guesses(self, fit: Fit) -> list[Array]:
        """The prediction as it is, and corrected by its errors at this time of earlier days."""
        guess = fit.prediction - np.log(self.unit / self.demand.typical_level)
        errors = (median(self.at(fit.residuals, steps[:4])) for steps in (self.like, self.kind))
        return [guess, *(guess + error for error in errors)]

    def misses(self, fit: Fit) -> list[Array]:
        then, near = self.daily[0], self.days(1 / 12)
        lately = [self.mean(fit.residuals, days) for days in (1 / 24, 1 / 8, 1, 3)]
        return [*lately, self.between(fit.residuals, then - near, then + near + 1)]

    def recent_surprises(self) -> list[Array]:
        demand, limit = self.demand, self.limit
        lengths = sorted({1, 2, *map(self.days, (1 / 6, 1 / 3, 1, 3, 7, 14))})
        signs = [self.gap(limit - length, limit) for length in lengths]
        lead = (self.steps - limit).astype(np.float32)
        signs += [signs[0] * np.exp(-lead / 2), signs[2] * np.exp(-lead / (1 + self.days(1 / 4)))]
        signs += [self.mean(demand.calm_surprise, days) for days in (1, 3, 7, 14)]
        return signs + [self.mean(demand.unrest, days) for days in (2, 14)]

    def daily_surprises(self) -> list[Array]:
        """At this time of day, over the last days."""
        signs = []
        for steps in (self.daily, self.kind[:7]):
            surprises = self.at(self.demand.surprise, steps)
            around = self.at(self.demand.smooth_surprise, steps[:5] + self.days(1 / 6) // 2)
            signs += [median(surprises), average(surprises, 0.6), median(around)]
        like = self.scaled(self.at(self.demand.value, self.like[:8]))
        return [*signs, average(np.abs(like - median(like)))]

    def levels(self) -> list[Array]:
        level = self.scaled(self.level)
        return [self.scaled(self.mean(self.demand.size, days)) - level for days in (1, 7, 14, 56)]

    def last_year(self) -> list[Array]:
        """How the same weekday and the same date stood out, and how the season then moved."""
        grid, size = self.demand.calendar.grid, self.demand.size
        weeks, year = (round(days * 86400 / grid.step.total_seconds()) for days in (364, 365))
        day, near = self.days(1), self.days(1) // 8
        into_day = (self.demand.calendar.phase[self.steps] * day).round().astype(np.intp) % day
        signs = []
        for then in (self.steps - weeks, self.steps - year):
            signs += [
                self.gap(then - near, then + near + 1),
                self.gap(then - into_day, then - into_day + day),
            ]
        then, origin = self.steps - weeks, self.limit - weeks
        around = self.between(size, then - grid.week, then + grid.week)
        before = self.between(size, origin - 4 * grid.week, origin)
        return [
            *signs,
            self.scaled(around) - self.scaled(before),
            self.gap(origin - grid.week, origin),
        ]

    def gap(self, start: Positions, stop: Positions) -> Array:
        """How far demand lay above its profile."""
        actual, expected = (
            self.between(track, start, stop) for track in (self.demand.actual, self.demand.expected)
        )
        return self.scaled(actual) - self.scaled(expected)

    def at(self, track: Track, steps: Positions) -> Array:
        return track.at(self.series, steps, self.limit)

    def between(self, track: Track, start: Positions, stop: Positions) -> Array:
        return track.mean(self.series, start, stop, self.limit)

    def mean(self, track: Track, days: float) -> Array:
        return self.between(track, self.limit - self.days(days), self.limit)

    def scaled(self, values: Array) -> Array:
        return np.arcsinh(values / self.unit)


def _positive(values: Array) -> Array:
    return np.where(values > 0, values, NAN)
