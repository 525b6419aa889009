"""A region's holidays, weekends and working days, date by date."""

from dataclasses import dataclass
from datetime import date
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ridecast.data.clock import Mask, Positions
from ridecast.features.regions import find_region

Dates = NDArray[np.datetime64]

USUAL_WEEKEND = (5, 6)
SHIFTS = np.array([0, 1, -1, 2, -2, 3, -3])  # from one weekday to the others, the nearest first


@dataclass(frozen=True, eq=False)
class Days:
    dates: Dates  # whole weeks, from a Monday on
    holidays: dict[date, str]
    weekend: tuple[int, ...]  # the weekdays of the region's latest weekend
    is_weekend: Mask  # under the rule of that date
    is_made_up: Mask  # a day of the weekend that is worked, to make up for a day off

    @property
    def is_rest_day(self) -> Mask:
        """Whether each day is off even if it is no holiday."""
        return self.is_weekend & ~self.is_made_up

    def acting_weekdays(self) -> Positions:
        """Return the weekday whose part each day plays in the region's latest working week.

        Before a weekend moved from Friday and Saturday, a Thursday played the part of a Friday.
        So does a Saturday that is worked.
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
