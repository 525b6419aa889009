"""The grid of a table's steps. No other module computes with the length of a step.

The grid follows the local clock, as demand does: 08:00 is always a day after 08:00. The hour that
daylight saving skips is an empty step, and the hour that it repeats is one step passed twice.
Steps of months, quarters or years follow the calendar, and have the subclass `MonthGrid`.
"""

from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ridecast.series.months import MonthDay, longest_run, month_numbers
from ridecast.settings.errors import counted, require
from ridecast.settings.spans import months_in, parse_span, spell

Positions = NDArray[np.intp]  # numbers of steps since a grid's start, or places in an array
Mask = NDArray[np.bool_]
HOUR, DAY, WEEK = timedelta(hours=1), timedelta(days=1), timedelta(weeks=1)
EPOCH = pd.Timestamp("1970")
LONGEST_SEASON = 2016  # steps: a week of 5 minutes
MONDAY = pd.Timestamp("2001-01-01")


def ticks_in(span: timedelta) -> int:
    """Convert a span to ticks: microseconds, in which all times are stored."""
    return span // timedelta(microseconds=1)


class Seasons(NamedTuple):
    """The lengths in steps of the two cycles in which demand may repeat. 1 stands for none."""

    short: int
    long: int


@dataclass(frozen=True)
class Grid:
    """Equal steps from a start. A step's position is its number, counted from 0."""

    start: pd.Timestamp
    step: timedelta

    @staticmethod
    def of(step: str | timedelta) -> Grid:
        """Return the grid whose steps start on the hour, at midnight, on Mondays or in January."""
        length = parse_span(step) if isinstance(step, str) else step
        return (MonthGrid if months_in(length) else Grid)(MONDAY, length)

    def dated_like(self, times: np.ndarray) -> Self:
        """Return the grid with the day of the month that these times have, if steps are months."""
        return self

    def starting_at(self, time: pd.Timestamp) -> Self:
        return replace(self, start=time)

    def by_day(self, days: int = 1) -> Grid:
        """Return a grid from midnight with a step of `days` days, or this step if longer."""
        return Grid(self.start.normalize(), max(self.step, days * DAY))

    def divide(self, times: Any) -> tuple[Positions, Positions]:
        """Return the step that each time falls in, and its offset into it in microseconds."""
        ticks = self._ticks_since_start(times)
        positions = ticks // ticks_in(self.step)  # NumPy vectorises this, but not `divmod`
        ticks -= positions * ticks_in(self.step)
        return positions, ticks

    def floor(self, times: Any) -> Positions:
        """Return the step that each time falls in."""
        ticks = self._ticks_since_start(times)
        ticks //= ticks_in(self.step)  # in place, as a second array costs more than the division
        return ticks

    def position(self, time: pd.Timestamp) -> int:
        return int(self.floor([time])[0])

    def times(self, positions: Positions) -> pd.DatetimeIndex:
        # In whole numbers, which NumPy multiplies ten times as fast as durations.
        ticks = ticks_in(self.start - EPOCH) + positions * np.int64(ticks_in(self.step))
        return pd.DatetimeIndex(ticks.view("datetime64[us]"), copy=False)

    def time(self, position: int) -> pd.Timestamp:
        return self.start + self.span(position)

    def lengths(self, positions: Positions) -> Positions:
        """Return the microseconds from each of these steps to the next."""
        ends, starts = (
            self._ticks_since_start(self.times(at)) for at in (positions + 1, positions)
        )
        return ends - starts

    def span(self, steps: int) -> timedelta:
        """Return the length of so many steps. Months have their mean length."""
        return int(steps) * self.step

    def in_words(self, steps: int) -> str:
        """Write the length of so many steps for a sentence, such as "36 hours" or "1 week"."""
        length = self.span(steps)
        units = {"week": WEEK, "day": DAY, "hour": HOUR, "minute": timedelta(minutes=1)}
        for noun, unit in units.items():
            if not length % unit:
                return counted(length // unit, noun)
        return counted(length.total_seconds(), "second")

    def steps_per(self, span: timedelta) -> float:
        return span / self.step

    def whole_steps(self, span: str, setting: str) -> int:
        """Convert a setting's span to steps, and refuse one that is no whole number of them.

        On steps of fixed length, a span of months gets enough steps to cover it from any date.
        """
        length = parse_span(span)
        if months_in(length) and not self.months:
            return -(-longest_run(months_in(length)) // self.step)
        steps, rest = divmod(length, self.step)
        cause = f"{setting}={span} is not a whole number of the table's steps of {self}"
        advice = f": give it in months or years, such as {spell(self.span(max(steps, 1)))}"
        require(not rest, cause + advice if self.months else cause)
        return steps

    def steps_in(self, days: float) -> int:
        """Convert days to steps, at least 1. A step longer than a day counts as one day."""
        return max(round(days * self.per_day), 1)

    @property
    def per_day(self) -> float:
        return max(DAY / self.step, 1)

    @property
    def week(self) -> int:
        """The nearest number of steps in a week, and at least one."""
        return max(round(WEEK / self.step), 1)

    @property
    def seasons(self) -> Seasons:
        """The longest two of hour, day, week and year that the step allows and a model can hold."""
        spans = (HOUR, DAY, WEEK) if self.is_subdaily else (WEEK, 52 * WEEK)
        lengths = [round(self.steps_per(span)) for span in spans]
        return Seasons(*[1, 1, *(n for n in lengths if 1 < n <= LONGEST_SEASON)][-2:])

    @property
    def shortest_history(self) -> int:
        """The steps that show a model the seasons: 4 weeks, 8 weeks of days, or else 2 years."""
        if self.step <= DAY:
            return (4 if self.is_subdaily else 8) * self.week
        return max(round(self.steps_per(104 * WEEK)), 1)

    @property
    def months(self) -> int:
        """The calendar months in a step, or 0 if steps have a fixed length."""
        return months_in(self.step)

    @property
    def is_subdaily(self) -> bool:
        return self.step < DAY

    @property
    def is_daily(self) -> bool:
        return self.step == DAY

    @property
    def is_whole_days(self) -> bool:
        return bool(self.months) or not self.step % DAY

    @property
    def is_hourly_or_finer(self) -> bool:
        """Whether a change of the clocks skips or repeats whole steps."""
        return self.step <= HOUR

    @property
    def has_times_of_week(self) -> bool:
        """Whether a week holds several steps, which fall on the same times every week."""
        return self.step < WEEK and not WEEK % self.step

    def _ticks_since_start(self, times: Any) -> Positions:
        return np.asarray(times, "datetime64[us]").view(np.int64) - ticks_in(self.start - EPOCH)

    def __str__(self) -> str:
        return spell(self.step)


@dataclass(frozen=True)
class MonthGrid(Grid):
    """Steps of whole calendar months. `step` is their mean length.

    A time falls in a step by its month alone, so a month's last day and its first are one step.
    """

    day: MonthDay = field(default_factory=MonthDay)

    def dated_like(self, times: np.ndarray) -> Self:
        usual = pd.Series(self._months_since_start(times) % self.months).mode()[0]
        start = self.start + pd.DateOffset(months=int(usual))  # fiscal quarters have their own
        return replace(self, day=MonthDay.of(times)).starting_at(start)

    def starting_at(self, time: pd.Timestamp) -> Self:
        return replace(self, start=pd.Timestamp(self.day.times(month_numbers([time]))[0]))

    def by_day(self, days: int = 1) -> Grid:
        return self if days * DAY <= self.step else super().by_day(days)

    def divide(self, times: Any) -> tuple[Positions, Positions]:
        positions = self.floor(times)
        starts = self._ticks_since_start(self.times(positions))
        return positions, self._ticks_since_start(times) - starts

    def floor(self, times: Any) -> Positions:
        return self._months_since_start(times) // self.months

    def is_near_step(self, times: np.ndarray) -> Mask:
        """Mask the times that are in the month of a step, and on or near its date."""
        return np.asarray(self._months_since_start(times) % self.months == 0) & self.day.is_near(
            times
        )

    def times(self, positions: Positions) -> pd.DatetimeIndex:
        months = month_numbers([self.start]) + np.asarray(positions, np.int64) * self.months
        return pd.DatetimeIndex(self.day.times(months))

    def time(self, position: int) -> pd.Timestamp:
        return self.times(np.array([position]))[0]

    def in_words(self, steps: int) -> str:
        months = int(steps) * self.months
        if months % 12 == 0 and self.months % 12 == 0:
            return counted(months // 12, "year")
        return counted(steps, "quarter") if self.months == 3 else counted(months, "month")

    @property
    def seasons(self) -> Seasons:
        return Seasons(1, 1 if 12 % self.months else 12 // self.months)

    def _months_since_start(self, times: Any) -> Positions:
        return month_numbers(times) - month_numbers([self.start])
