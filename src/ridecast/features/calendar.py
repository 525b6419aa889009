"""What kind of day each step falls on, and which earlier days were like it."""

from typing import Self

import numpy as np
import pandas as pd

from ridecast.data.clock import DAY, Grid, Positions
from ridecast.data.panel import Panel
from ridecast.features.regions import find_region
from ridecast.features.working_days import days_of
from ridecast.nn import Array

HARMONICS = 6  # of the time of day
NEARBY = 7  # days either side of a holiday that feel it
FADING = 0.7  # for each of them


def country_in_use(panel: Panel) -> str:
    """Return `data.country`, or "" if no feature reads the calendar."""
    features = panel.settings.features
    return panel.settings.data.country if features.history or features.calendar else ""


def require_holidays(panel: Panel, steps: Positions) -> None:
    """Refuse to forecast steps that end outside the years of the country's calendar."""
    if country := country_in_use(panel):
        find_region(country).require_year(panel.grid.time(int(steps.max())).year)


class Calendar:
    """Where a step is longer than a day, each stands for a day, and all are alike."""

    def __init__(self, grid: Grid, steps: int, country: str) -> None:
        self.grid, self.per_day = grid, max(DAY / grid.step, 1)
        times = grid.times(np.arange(steps))
        midnight = grid.start.normalize()
        self.phase = np.asarray((times - times.normalize()) / DAY, np.float32)
        length = max(grid.step, DAY)
        self.day = np.asarray((times - midnight) // length, np.intp)

        # With a margin of NEARBY on both sides, for the neighbours.
        starts = pd.date_range(midnight - NEARBY * length, times[-1] + NEARBY * length, freq=length)
        days = days_of(country, range(starts[0].year, starts[-1].year + 1))
        self.holidays = days.holidays
        marked = np.array([*days.holidays], days.dates.dtype)
        holiday = marked.searchsorted(starts + length) > marked.searchsorted(starts)
        places = days.dates.searchsorted(starts.to_numpy(days.dates.dtype))
        has_weekdays = length == DAY
        weekday = days.acting_weekdays()[places] * has_weekdays
        is_off = (days.is_rest_day[places] | holiday) & has_weekdays
        # A holiday on a working day behaves like the last day of the weekend.
        is_extra = is_off & ~days.is_rest_day[places]
        like = np.where(is_extra, days.weekend[-1], weekday)
        is_ordinary = ~is_extra & ~(days.is_made_up[places] & has_weekdays)

        def shifted(values: np.ndarray, by: int = 0) -> np.ndarray:
            return values[NEARBY + by : len(values) - NEARBY + by]

        self.is_holiday = shifted(holiday)
        self._to_acting = shifted(
            np.where(days.is_made_up[places], weekday - starts.day_of_week, 0)
        )
        self._like = _Earlier(shifted(like), shifted(is_ordinary))
        self._kind = _Earlier(shifted(is_off * 1), True)
        columns = [shifted(weekday) == day for day in range(7)]
        columns += [shifted(flag, by) for flag in (is_off, holiday) for by in (0, -1, 1)]
        for side in (-1, 1):
            nearby = range(1, NEARBY + 1)
            columns += [sum(shifted(holiday, side * by) * FADING**by for by in nearby)]
        self._of_day = np.array(columns, np.float32)

    @classmethod
    def of(cls, panel: Panel) -> Self:
        return cls(panel.grid, panel.shape[1], panel.settings.data.country)

    def features(self, steps: Positions) -> list[Array]:
        return [*self._waves(steps), *self._of_day[:, self.day[steps]]]

    def regressors(self, steps: Positions) -> list[Array]:
        """For a linear model: the weekday, and one daily shape for work and one for days off."""
        *weekdays, is_off = self._of_day[:8, self.day[steps]]
        waves = 2 * self._waves(steps)
        return [*weekdays, 2 * is_off, *(waves * is_off), *(waves * (1 - is_off))]

    def _waves(self, steps: Positions) -> Array:
        turns = np.arange(1, HARMONICS + 1, dtype=np.float32)[: int(self.per_day / 2), None]
        angles = 2 * np.pi * turns * self.phase[steps]
        return np.concatenate([np.sin(angles), np.cos(angles)])

    def as_acting_weekday(self, steps: Positions) -> Positions:
        """Move each step of a worked weekend day to that time on the weekday that it acts as."""
        return self._back(steps, -self._to_acting[self.day[steps]])

    def like_days(self, steps: Positions, limit: Positions, count: int) -> Positions:
        """(count, queries): that time on ordinary days of the same acting weekday, newest first."""
        return self._same_time(self._like, steps, limit, count)

    def kind_days(self, steps: Positions, limit: Positions, count: int) -> Positions:
        """The same on working days for a working day, and on days off for a day off."""
        return self._same_time(self._kind, steps, limit, count)

    def all_days(self, steps: Positions, limit: Positions, count: int) -> Positions:
        return self._back(steps, self._days_unknown(steps, limit) + np.arange(count)[:, None])

    def _same_time(
        self, earlier: _Earlier, steps: Positions, limit: Positions, count: int
    ) -> Positions:
        day = self.day[steps]
        return self._back(steps, day - earlier(day, day - self._days_unknown(steps, limit), count))

    def _days_unknown(self, steps: Positions, limit: Positions) -> Positions:
        return np.asarray((steps - limit) // self.per_day + 1, np.intp)

    def _back(self, steps: Positions, days: Positions) -> Positions:
        """To the nearest step, should the step not divide a day."""
        return np.asarray(steps - np.rint(days * self.per_day).astype(np.intp))


class _Earlier:
    """Finds the latest days of the same group as a given one."""

    NONE = -(10**6)  # a day long before any table

    def __init__(self, groups: Positions, may_stand_in: np.ndarray | bool) -> None:
        is_member = (groups == np.arange(groups.max() + 1)[:, None]) & may_stand_in
        self.groups, self.width = groups, len(groups) + 1
        self.so_far = np.pad(is_member.cumsum(axis=1), [(0, 0), (1, 0)])
        self.nth = np.full(self.so_far.shape, self.NONE)
        group, day = np.nonzero(is_member)
        self.nth[group, self.so_far[group, day + 1]] = day

    def __call__(self, day: Positions, latest: Positions, count: int) -> Positions:
        group = self.groups[day]
        nth = self.so_far[group, np.maximum(latest + 1, 0)] - np.arange(count)[:, None]
        return np.asarray(self.nth.take(group * self.width + np.maximum(nth, 0)))
