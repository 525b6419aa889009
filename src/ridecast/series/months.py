"""The day of the month on which a table dates its months, quarters or years."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

LAST = 31  # as a day of the month: its last day, however long the month is
EVERY_DAY, WORKING_DAYS = "Mon Tue Wed Thu Fri Sat Sun", "Mon Tue Wed Thu Fri"
DRIFT = np.timedelta64(7, "D")  # a date nearer than this to the usual one stands for it
LEAP_CYCLE = 48  # months


def month_numbers(times: Any) -> NDArray[np.int64]:
    """Count the months from January 1970 to the month of each time."""
    return np.asarray(times, "datetime64[us]").astype("datetime64[M]").view(np.int64)


def first_days(months: Any) -> NDArray[np.datetime64]:
    return np.asarray(months, np.int64).view("datetime64[M]").astype("datetime64[D]")


def longest_run(months: int) -> timedelta:
    """Return the most time that so many months in a row can take: 31 days for 1, 92 for 3."""
    starts = np.arange(LEAP_CYCLE)
    return timedelta(int((first_days(starts + months) - first_days(starts)).astype(int).max()))


def are_first_or_last_days(times: np.ndarray) -> bool:
    day = np.timedelta64(1, "D")
    return bool((month_numbers(times - day) != month_numbers(times + day)).all())


@dataclass(frozen=True)
class MonthDay:
    """A rule that picks one time in each month, such as the 15th or the last working day."""

    day: int = 1
    weekdays: str = EVERY_DAY  # on any other, the date moves to the next or previous of these
    roll: Literal["modifiedfollowing", "modifiedpreceding"] = "modifiedfollowing"
    skips_new_year: bool = False  # the one holiday that nearly all calendars share
    time_of_day: timedelta = timedelta(0)

    @classmethod
    def of(cls, times: np.ndarray) -> Self:
        """Find the simplest rule among those that give the most of these times."""
        distinct = pd.unique(times)
        months, dates = month_numbers(distinct), distinct.astype("datetime64[D]")
        best, most = cls(), 0
        for rule in cls._candidates():
            if (matches := int(np.sum(rule._dates(months) == dates))) > most:
                best, most = rule, matches
            if most == len(dates):
                break
        return replace(best, time_of_day=pd.Series(distinct - dates).mode()[0].to_pytimedelta())

    @classmethod
    def _candidates(cls) -> Iterator[Self]:
        days = (1, LAST, *range(2, LAST))
        yield from map(cls, days)
        for day in days:
            yield cls(day, WORKING_DAYS)
            yield cls(day, WORKING_DAYS, "modifiedpreceding")
        yield cls(1, WORKING_DAYS, skips_new_year=True)
        for weekday in EVERY_DAY.split():  # such as the third Friday
            yield from (cls(day, weekday) for day in (1, LAST, 8, 15, 22))

    def times(self, months: Any) -> NDArray[np.datetime64]:
        """Return the rule's time in each month, given as by `month_numbers`."""
        return np.asarray(self._dates(months) + np.timedelta64(self.time_of_day, "us"))

    def is_near(self, times: np.ndarray) -> NDArray[np.bool_]:
        """Mask the times that stand for the rule's time in their month.

        A holiday may move a working day, and some series of a table may be dated on the first of
        the month where others are on the last.
        """
        is_close = abs(times - self.times(month_numbers(times))) < DRIFT
        return np.asarray(is_close | are_first_or_last_days(times))

    def _dates(self, months: Any) -> NDArray[np.datetime64]:
        days = self.day + (self.skips_new_year & (months % 12 == 0))
        one = np.timedelta64(1, "D")
        dates = np.minimum(first_days(months) + days * one, first_days(months + 1)) - one
        return np.asarray(np.busday_offset(dates, 0, self.roll, self.weekdays))
