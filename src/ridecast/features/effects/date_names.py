"""The names under which a date may stand out every year or month, such as `Easter -2d`."""

from collections.abc import Iterator
from datetime import date, timedelta
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from ridecast.features.calendar import NEARBY, WEEKDAYS
from ridecast.features.working_days import days_of
from ridecast.series.grid import Grid, Positions

EASTER_SEASON = range(-52, 62)  # days from Easter Sunday: from carnival to Corpus Christi
# The standard errors that an effect needs. Of the many plain dates, some stand out by chance.
LIKELY, PLAUSIBLE, UNLIKELY = 2.0, 3.0, 3.5


class DateName(NamedTuple):
    text: str
    least_evidence: float


@lru_cache(8)  # each part of a large table asks for the same
def steps_by_name(grid: Grid, country: str, steps: range) -> dict[DateName, Positions]:
    """For each name, find the steps of a daily or longer grid that hold a date of that name.

    The names that are most likely to matter come first. Steps count from the start of `steps`.
    """
    bounds = grid.times(np.arange(steps.start, steps.stop + 1)).to_numpy("datetime64[D]")
    places: dict[DateName, list[Positions]] = {}
    for year in range(bounds[0].item().year, bounds[-1].item().year + 1):
        new_year = np.datetime64(f"{year:04}-01-01")
        step_of = (
            bounds.searchsorted(new_year + np.arange(366, dtype="timedelta64[D]"), "right") - 1
        )
        for name, days in _days_by_name(country, year).items():
            places.setdefault(name, []).extend(step_of[days].tolist())
    found = {name: sorted({at for at in places[name] if 0 <= at < len(steps)}) for name in places}
    names = sorted(filter(found.get, found), key=lambda name: name.least_evidence)
    return {name: np.array(found[name]) for name in names}


@lru_cache(64)
def _days_by_name(country: str, year: int) -> dict[DateName, Positions]:
    """For each name, list the days of the year that have it, counted from 0."""
    days = days_of(country, range(max(year - 1, 1), year + 2))
    rest_days = set(days.dates[days.is_rest_day].tolist())
    first, by_name = date(year, 1, 1), dict[DateName, list[int]]()
    easter = (pd.Timestamp(first) + pd.offsets.Easter()).date()
    for number in range((date(year + 1, 1, 1) - first).days):
        day = first + timedelta(number)
        names = (*_holiday_names(day, days.holidays, rest_days), *_plain_names(day, easter))
        for name in (*names, *_working_day_names(day, days.holidays.keys() | rest_days)):
            by_name.setdefault(name, []).append(number)
    return {name: np.array(numbers) for name, numbers in by_name.items()}


def _holiday_names(
    day: date, holidays: dict[date, str], rest_days: set[date]
) -> Iterator[DateName]:
    for distance in sorted(range(-NEARBY, NEARBY + 1), key=abs):
        if names := holidays.get(holiday := day - timedelta(distance)):
            evidence = PLAUSIBLE if distance else LIKELY
            yield from (DateName(_from(name, distance), evidence) for name in names.split("; "))
            if (
                abs(distance) <= 1
                and holiday not in rest_days
                and not (distance and day in holidays)
            ):
                yield DateName(_from("a holiday on a working day", distance), LIKELY)
    before, after = (day + timedelta(distance) for distance in (-1, 1))
    is_between = {before, after} & holidays.keys() and {before, after} & rest_days
    if is_between and day not in holidays and day not in rest_days:
        yield DateName("a day between a holiday and a weekend", LIKELY)


def _plain_names(day: date, easter: date) -> Iterator[DateName]:
    days_left = ((day.replace(day=28) + timedelta(4)).replace(day=1) - day).days - 1
    weekdays = [f"{WEEKDAYS[day.weekday()]} {(day.day + 6) // 7}"]
    weekdays += [f"last {WEEKDAYS[day.weekday()]}"] * (days_left < 7)
    if days_left < 4:
        yield DateName(_from("a month's last day", -days_left), PLAUSIBLE)
    if not days_left and day.month % 3 == 0:
        yield DateName("a quarter's last day", PLAUSIBLE)
    yield DateName(f"day {day.day} of a month", PLAUSIBLE)
    yield DateName(f"day {day.day} of month {day.month}", UNLIKELY)
    if (distance := (day - easter).days) in EASTER_SEASON:
        yield DateName(_from("Easter", distance), PLAUSIBLE if abs(distance) < 4 else UNLIKELY)
    for weekday in weekdays:
        yield DateName(f"{weekday} of a month", UNLIKELY)
        yield DateName(f"{weekday} of month {day.month}", UNLIKELY)


def _working_day_names(day: date, days_off: set[date]) -> Iterator[DateName]:
    for which, direction in (("first", -1), ("last", 1)) if day not in days_off else ():
        other = day + timedelta(direction)
        while other in days_off:
            other += timedelta(direction)
        if other.month != day.month:
            yield DateName(f"a month's {which} working day", PLAUSIBLE)


def _from(name: str, distance: int) -> str:
    return f"{name} {distance:+}d" if distance else name
