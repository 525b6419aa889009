"""What a series' own past says about one step: its usual value, and signs that it will differ."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ridecast.data.clock import DAY, Positions
from ridecast.features.demand import KNEE, LEVEL_DAYS, Demand
from ridecast.features.windows import Track, average, first_there, median, positive
from ridecast.nn import Array

IDLE = 0.01  # of the typical level: that of a series which has only ever been 0


class Fit(NamedTuple):
    """What another model of `Demand.logs` predicts for the queries, and how it missed before."""

    prediction: Array
    residuals: Track


class Summary(NamedTuple):
    unit: Array  # of the asinh scale
    usual: Array  # on that scale: the forecast before the network corrects it
    signs: list[Array]  # differences on that scale, NaN where history has none
    context: list[Array]


class Hindsight:
    """The steps before each query's limit, and none after."""

    def __init__(self, demand: Demand, series: Positions, steps: Positions, limit: Positions):
        self.demand, self.series, self.steps, self.limit = demand, series, steps, limit
        calendar = demand.calendar
        self.days, self.lead = calendar.grid.steps_in, (steps - limit).astype(np.float32)
        self.like = calendar.like_days(steps, limit, 26)
        self.kind = calendar.kind_days(steps, limit, 14)
        self.daily = calendar.all_days(steps, limit, 7)

        lately = self._mean(demand.size, LEVEL_DAYS)
        ever, typical = self._between(demand.size, 0 * limit, limit), demand.typical_level
        self.level = first_there(positive(lately), positive(ever), ever + IDLE * typical, typical)
        self.unit = KNEE * self.level
        self.on_like, self.on_kind, self.on_daily = (
            self._scaled(self._at(demand.value, days))
            for days in (self.like[:12], self.kind, self.daily)
        )

    def summary(self, fits: Sequence[Fit]) -> Summary:
        steady = self._steady_guesses() + [*self._guesses_of(fit) for fit in fits]
        ever = self._between(self.demand.value, 0 * self.limit, self.limit)
        flat = first_there(self._mean(self.demand.value, LEVEL_DAYS), ever, self.level)
        usual = first_there(average(np.stack(steady)), self._scaled(flat))

        signs: list[Array] = [guess - usual for guess in steady + self._single_guesses()]
        signs += self._recent_surprises() + self._daily_surprises()
        signs += self._levels() + self._last_year()
        signs += [*self._misses_of(fit) for fit in fits]
        gaps: list[Any] = [np.isnan(self.on_like[:4]).all(axis=0), np.isnan(self.on_daily[0])]
        return Summary(self.unit, usual, signs, [usual, np.exp(-self.lead / 2), *gaps])

    def _steady_guesses(self) -> list[Array]:
        like, kind, size = self.on_like, self.on_kind, self.demand.size
        guesses = [median(like[:4]), median(like[:8]), average(like, 0.7)]
        guesses += [median(kind), average(kind, 0.7)]
        shapes = self._at(self.demand.shape, self.like)
        shape, recent_shape = median(shapes), median(shapes[:8])
        guesses += [self._scaled(shape * level) for level in (self._mean(size, 7), self.level)]
        return [*guesses, self._scaled(recent_shape * self._mean(size, 14))]

    def _single_guesses(self) -> list[Array]:
        like, kind, daily = self.on_like, self.on_kind, self.on_daily
        guesses = [*daily[:2], *like[:3], *kind[:2]]
        guesses += [average(daily), median(kind[:3]), median(kind[:5])]
        # Bad weather and outages only lower demand, so the highest tells what a good day brings.
        guesses += [np.fmax.reduce(like[:4]), np.fmax.reduce(kind[:7]), np.fmin.reduce(like[:4])]
        return [*guesses, self._scaled(self._at(self.demand.value, self.limit - 1))]

    def _guesses_of(self, fit: Fit) -> list[Array]:
        """Its prediction as it is, and corrected by its errors at this time of earlier days."""
        guess = fit.prediction - np.log(self.unit / self.demand.typical_level)
        errors = (median(self._at(fit.residuals, days[:4])) for days in (self.like, self.kind))
        return [guess, *(guess + error for error in errors)]

    def _misses_of(self, fit: Fit) -> list[Array]:
        then, near = self.daily[0], self.days(1 / 12)
        lately = [self._mean(fit.residuals, days) for days in (1 / 24, 1 / 8, 1, 3)]
        return [*lately, self._between(fit.residuals, then - near, then + near + 1)]

    def _recent_surprises(self) -> list[Array]:
        demand, limit = self.demand, self.limit
        lengths = sorted({1, 2, *map(self.days, (1 / 6, 1 / 3, 1, 3, 7, 14))})
        gaps = {length: self._gap(limit - length, limit) for length in lengths}
        signs = [*gaps.values(), gaps[1] * np.exp(-self.lead / 2)]
        signs += [gaps[self.days(1 / 6)] * np.exp(-self.lead / (1 + self.days(1 / 4)))]
        signs += [self._mean(demand.calm_surprise, days) for days in (1, 3, 7, 14)]
        return signs + [self._mean(demand.unrest, days) for days in (2, 14)]

    def _daily_surprises(self) -> list[Array]:
        """At this time of day, over the last days."""
        signs = []
        for steps in (self.daily, self.kind[:7]):
            surprises = self._at(self.demand.surprise, steps)
            around = self._at(self.demand.smooth_surprise, steps[:5] + self.days(1 / 6) // 2)
            signs += [median(surprises), average(surprises, 0.6), median(around)]
        like = self.on_like[:8]
        return [*signs, average(np.abs(like - median(like)))]

    def _levels(self) -> list[Array]:
        level = self._scaled(self.level)
        return [self._scaled(self._mean(self.demand.size, days)) - level for days in (1, 7, 14, 56)]

    def _last_year(self) -> list[Array]:
        """How the same weekday and the same date stood out, and how the season then moved."""
        calendar, size = self.demand.calendar, self.demand.size
        week, day, near = calendar.grid.week, self.days(1), self.days(1) // 8
        to_weekday, to_date = (round(days * DAY / calendar.grid.step) for days in (364, 365))
        into_day = (calendar.phase[self.steps] * day).round().astype(np.intp) % day
        signs = []
        for then in (self.steps - to_weekday, self.steps - to_date):
            signs += [self._gap(then - near, then + near + 1)]
            signs += [self._gap(then - into_day, then - into_day + day)]
        then, limit = self.steps - to_weekday, self.limit - to_weekday
        around = self._scaled(self._between(size, then - week, then + week))
        before = self._scaled(self._between(size, limit - 4 * week, limit))
        return [*signs, around - before, self._gap(limit - week, limit)]

    def _gap(self, start: Positions, stop: Positions) -> Array:
        """How far demand lay above its profile."""
        actual = self._between(self.demand.actual, start, stop)
        return self._scaled(actual) - self._scaled(self._between(self.demand.expected, start, stop))

    def _at(self, track: Track, steps: Positions) -> Array:
        return track.at(self.series, steps, self.limit)

    def _between(self, track: Track, start: Positions, stop: Positions) -> Array:
        return track.mean(self.series, start, stop, self.limit)

    def _mean(self, track: Track, days: float) -> Array:
        return self._between(track, self.limit - self.days(days), self.limit)

    def _scaled(self, values: Array) -> Array:
        return np.arcsinh(values / self.unit)
