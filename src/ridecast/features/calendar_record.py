"""The calendar that a model was trained with, since a release of holidays may change any day."""

from dataclasses import dataclass
from datetime import date
from typing import Self

import numpy as np

from ridecast.base.installed import release
from ridecast.data.findings import some
from ridecast.features.regions import find_region
from ridecast.features.working_days import days_of, is_on

YEARS_AHEAD = 2  # after the last one trained on, as the model's forecasts lie there


@dataclass(frozen=True)
class CalendarRecord:
    holidays_version: str
    years: list[int]  # the first and the last
    holidays: dict[str, str]  # names by ISO date
    weekend: list[int]  # Monday is 0
    exceptions: list[str]  # to that weekend: its days that are worked, and an earlier one's days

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
        """Name the days up to a date on which the installed calendar differs, or return ""."""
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
        """Say what has become of each day that changed. A holiday's new name is no change."""
        days = days_of(country, range(self.years[0], self.years[1] + 1))
        is_exception = np.isin(days.dates, np.array(self.exceptions, days.dates.dtype))
        is_changed = days.is_rest_day != (is_on(self.weekend, days.dates) ^ is_exception)
        kinds = np.where(days.is_rest_day[is_changed], "now a day off", "now a working day")
        changes = dict(zip(days.dates[is_changed].tolist(), kinds.tolist(), strict=True))
        old, new = {date.fromisoformat(d): name for d, name in self.holidays.items()}, days.holidays
        changes |= {day: f"no longer {old[day]}" for day in old.keys() - new.keys()}
        return changes | {day: f"now {new[day]}" for day in new.keys() - old.keys()}
