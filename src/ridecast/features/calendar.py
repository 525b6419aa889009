"""What kind of day each step falls on, and which earlier days were of the same kind."""

from functools import lru_cache

import numpy as np

from ridecast.features.encoding import Named
from ridecast.features.working_days import days_of
from ridecast.nn import Array
from ridecast.series.grid import DAY, Grid, Mask, Positions
from ridecast.series.panel import Panel

HARMONICS = 6  # of the time of day
NEARBY = 7  # days before and after a holiday that it affects
FADING = 0.7  # a holiday's weight is multiplied by this for each day of distance
WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
NEIGHBOURS = {"today": 0, "yesterday": -1, "tomorrow": 1}


class Calendar:
    """The weekday and holiday status of each step. Steps over a day long have no weekday."""

    def __init__(self, grid: Grid, steps: int, country: str) -> None:
        times, by_day = grid.times(np.arange(steps)), grid.by_day()
        self.grid, self.day = grid, by_day.floor(times)
        self.phase = np.asarray((times - times.normalize()) / DAY, np.float32)

        # These arrays have a margin of NEARBY days on both sides, for the neighbours.
        bounds = by_day.times(np.arange(-NEARBY, self.day[-1] + NEARBY + 2))
        starts, has_weekdays = bounds[:-1], by_day.is_daily
        days = days_of(country, range(starts[0].year, starts[-1].year + 1))
        self.holidays = days.holidays
        self._is_holiday = (
            np.diff(np.array([*days.holidays], days.dates.dtype).searchsorted(bounds)) > 0
        )
        places = days.dates.searchsorted(starts.to_numpy(days.dates.dtype))
        is_rest_day, is_made_up = days.is_rest_day[places], days.is_made_up[places] & has_weekdays
        self._weekday = days.acting_weekdays()[places] * has_weekdays
        self._is_off = (is_rest_day | self._is_holiday) & has_weekdays
        self._to_acting = np.where(is_made_up, self._weekday - starts.day_of_week, 0)

        # A holiday on a working day behaves like the last day of the weekend.
        is_extra, inner = self._is_off & ~is_rest_day, np.s_[NEARBY:-NEARBY]
        similar = np.where(is_extra, days.weekend[-1], self._weekday)
        self._to_weekend = (similar - self._weekday) % 7
        self._similar = _Earlier(similar[inner], ~(is_extra | is_made_up)[inner])
        self._same_type = _Earlier(self._is_off[inner] * 1, True)

    @staticmethod
    def of(panel: Panel, country: str) -> Calendar:
        return _calendar(panel.grid, panel.shape[1], country)

    def inputs(self, steps: Positions) -> Named:
        features = (self.time_of_day, self.weekday, self.days_off, self.holidays_nearby)
        return {**feature(steps) for feature in features}

    def time_of_day(self, steps: Positions) -> Named:
        """Fourier terms of the time of day: up to 6 harmonics, fewer for long steps."""
        cycles = np.arange(1, HARMONICS + 1, dtype=np.float32)[: int(self.grid.per_day / 2)]
        angles = 2 * np.pi * cycles[:, None] * self.phase[steps]
        waves = {"sine": np.sin(angles), "cosine": np.cos(angles)}
        return {
            f"time of day, {name} {number}": wave
            for name, each in waves.items()
            for number, wave in enumerate(each, 1)
        }

    def weekday(self, steps: Positions) -> Named:
        """One-hot encode the weekday. An official make-up working Saturday counts as Friday."""
        own = self._on(self._weekday, steps)
        return {name: (own == day).astype(np.float32) for day, name in enumerate(WEEKDAYS)}

    def days_off(self, steps: Positions) -> Named:
        """Flag whether the step's day, the day before and the day after are off or holidays."""
        flags = {"day off": self._is_off, "holiday": self._is_holiday}
        return {
            f"{name} {when}": self._on(flag, steps, shift).astype(np.float32)
            for name, flag in flags.items()
            for when, shift in NEIGHBOURS.items()
        }

    def holidays_nearby(self, steps: Positions) -> Named:
        """Count the holidays in the 7 days before and after, weighting nearer ones more."""
        days, distances = self.day[steps] + NEARBY, range(1, NEARBY + 1)
        sides = {"holidays in the week before": -1, "holidays in the week after": 1}
        return {
            name: np.sum([self._is_holiday[days + side * n] * FADING**n for n in distances], 0)
            for name, side in sides.items()
        }

    def regressors(self, steps: Positions) -> list[Array]:
        """Return weekday and day-off flags, and Fourier terms for working days and days off."""
        is_off = self._on(self._is_off, steps).astype(np.float32)
        waves = [2 * wave for wave in self.time_of_day(steps).values()]
        shapes = [wave * is_used for is_used in (is_off, 1 - is_off) for wave in waves]
        return [*self.weekday(steps).values(), 2 * is_off, *shapes]

    def is_day_off(self, steps: Positions) -> Mask:
        return self._on(self._is_off, steps)

    def is_holiday(self, steps: Positions) -> Mask:
        return self._on(self._is_holiday, steps)

    def as_acting_weekday(self, steps: Positions) -> Positions:
        """Move steps on official make-up working days to the nearest ordinary working day."""
        return self._back(steps, -self._on(self._to_acting, steps))

    def as_weekend(self, steps: Positions) -> Positions:
        """Move steps on holidays to the last day of the coming weekend.

        Those on official make-up working days move to the next ordinary day that they act as.
        """
        days = self._on(self._to_weekend, steps) + self._on(self._to_acting, steps) % 7
        return self._back(steps, -days)

    # These three return (count, queries) steps before the limits, newest first.

    def similar_days(self, steps: Positions, limits: Positions, count: int) -> Positions:
        """Find this time of the week in past weeks, skipping holidays. A holiday uses Sundays."""
        return self._same_time(self._similar, steps, limits, count)

    def same_type_days(self, steps: Positions, limits: Positions, count: int) -> Positions:
        """Find the same time on earlier days of the step's type: working day or day off."""
        return self._same_time(self._same_type, steps, limits, count)

    def previous_days(self, steps: Positions, limits: Positions, count: int) -> Positions:
        """Find the same time of day on the last `count` days before each limit."""
        return self._back(steps, self._days_unknown(steps, limits) + np.arange(count)[:, None])

    def _on(self, by_day: np.ndarray, steps: Positions, shift: int = 0) -> np.ndarray:
        days: Positions = self.day[steps]
        values: np.ndarray = by_day[NEARBY + shift :][days]
        return values

    def _same_time(
        self, earlier: _Earlier, steps: Positions, limits: Positions, count: int
    ) -> Positions:
        day = self.day[steps]
        return self._back(steps, day - earlier(day, day - self._days_unknown(steps, limits), count))

    def _days_unknown(self, steps: Positions, limits: Positions) -> Positions:
        return np.asarray((steps - limits) // self.grid.per_day + 1, np.intp)

    def _back(self, steps: Positions, days: Positions) -> Positions:
        """Move each step back by `days` days, rounded to the nearest step."""
        return np.asarray(steps - np.rint(days * self.grid.per_day).astype(np.intp))


_calendar = lru_cache(4)(Calendar)  # each model of a blend asks for the same


class _Earlier:
    """Finds the latest days in the same group as a given day, such as the last four Mondays."""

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
