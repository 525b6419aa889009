"""A region's holidays, weekends and working days, and the record of them that a model keeps."""

from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ridecast.features.regions import find_region
from ridecast.series.grid import Mask, Positions
from ridecast.settings.errors import some
from ridecast.system.installed import release

Dates = NDArray[np.datetime64]

USUAL_WEEKEND = (5, 6)
SHIFTS = np.array([0, 1, -1, 2, -2, 3, -3])  # from one weekday to the others, the nearest first

YEARS_AHEAD = 2  # after the last one trained on, as the model's forecasts lie there


@dataclass(frozen=True, eq=False)
class Days:
    dates: Dates  # whole weeks, from a Monday on
    holidays: dict[date, str]
    weekend: tuple[int, ...]  # the weekdays of the region's latest weekend
    is_weekend: Mask  # under the rule of that date
    is_made_up: Mask  # an official make-up working day, which falls on a weekend

    @property
    def is_rest_day(self) -> Mask:
        """Whether each day is a weekend day, other than an official make-up working day."""
        return self.is_weekend & ~self.is_made_up

    def acting_weekdays(self) -> Positions:
        """Map each date to the equivalent weekday in the region's current working week.

        A Thursday from before the weekend moved from Friday-Saturday maps to Friday.
        So does a Saturday that is an official make-up working day.
        """
        shifted = (np.arange(7)[:, None] + SHIFTS) % 7  # (weekdays, shifts)
        lands_on_weekend = np.isin(shifted, self.weekend)
        overlap = self.is_weekend.reshape(-1, 7).astype(int) @ lands_on_weekend
        weekdays = shifted.T[overlap.argmax(axis=1)].ravel()
        is_of_its_kind = lands_on_weekend[weekdays] == self.is_rest_day[:, None]
        return np.asarray(shifted[weekdays, is_of_its_kind.argmax(axis=1)])


def is_on(weekdays: tuple[int, ...] | list[int], dates: Dates) -> Mask:
    """Whether each date falls on one of these weekdays. Monday is 0."""
    return np.is_busday(dates, [day in weekdays for day in range(7)])


@lru_cache(32)
def days_of(country: str, years: range) -> Days:
    """List the days of these years. Without a country, Saturdays and Sundays alone are off."""
    start, stop = (np.datetime64(f"{year:04}-01-01") for year in (years.start, years.stop))
    dates = np.arange(
        np.busday_offset(start, 0, "backward", "Mon"), np.busday_offset(stop, 0, "forward", "Mon")
    )
    if not country:
        never = np.zeros(len(dates), bool)
        return Days(dates, {}, USUAL_WEEKEND, is_on(USUAL_WEEKEND, dates), never)

    region = find_region(country)
    listed, unmoved = region.holidays(years), region.holidays(years, observed=False)
    # Where a holiday falls on a weekend, the package may list only the day off that replaces it.
    names = {day: name for day, name in unmoved.items() if listed.is_weekend(day)} | dict(listed)
    holidays = {day: names[day] for day in sorted(names) if not listed.is_working_day(day)}
    is_weekend = np.fromiter(map(listed.is_weekend, dates.tolist()), bool)
    is_made_up = is_weekend & np.isin(dates, np.array([*listed.weekend_workdays], dates.dtype))
    return Days(dates, holidays, region.latest_weekend(), is_weekend, is_made_up)


@dataclass(frozen=True)
class CalendarRecord:
    """The calendar that a model was trained with, as a release of holidays may change any day."""

    holidays_version: str
    years: list[int]  # the first and the last
    holidays: dict[str, str]  # names by ISO date
    weekend: list[int]  # Monday is 0
    exceptions: list[str]  # make-up working days, and days changed by an earlier weekend rule

    @classmethod
    def of(cls, country: str, first_year: int, last_year: int) -> Self:
        """Record the calendar of a training period, and of the years just after it."""
        last_year = max(last_year, min(last_year + YEARS_AHEAD, find_region(country).years[-1]))
        days = days_of(country, range(first_year, last_year + 1))
        exceptions = days.dates[days.is_rest_day != is_on(days.weekend, days.dates)]
        return cls(
            release("holidays"),
            [first_year, last_year],
            {day.isoformat(): name for day, name in days.holidays.items()},
            list(days.weekend),
            exceptions.astype(str).tolist(),
        )

    def note_on_changes(self, country: str, through: date) -> str:
        """Return a note on days up to `through` whose holiday status has changed, or ""."""
        changes = self._changes(country)
        days = sorted((day for day in changes if day <= through), reverse=True)
        if not days:
            return ""
        return (
            f"The calendar of {country} has changed since the model was trained with holidays "
            f"{self.holidays_version}. This forecast uses that of holidays {release('holidays')}, "
            f"which differs on {some(f'{day} ({changes[day]})' for day in days)}."
        )

    def _changes(self, country: str) -> dict[date, str]:
        """Describe each date whose status in the installed calendar differs from this record."""
        days = days_of(country, range(self.years[0], self.years[1] + 1))
        is_exception = np.isin(days.dates, np.array(self.exceptions, days.dates.dtype))
        is_changed = days.is_rest_day != (is_on(self.weekend, days.dates) ^ is_exception)
        kinds = np.where(days.is_rest_day[is_changed], "now a day off", "now a working day")
        changes = dict(zip(days.dates[is_changed].tolist(), kinds.tolist(), strict=True))
        old, new = {date.fromisoformat(d): name for d, name in self.holidays.items()}, days.holidays
        changes |= {day: f"no longer {old[day]}" for day in old.keys() - new.keys()}
        return changes | {day: f"now {new[day]}" for day in new.keys() - old.keys()}
