"""Time as the local clock shows it: a grid of equal steps, and its two odd hours a year.

On this grid 08:00 is always a day after 08:00, which is what demand follows. The hour that
daylight saving skips is an empty step, and the hour that it repeats is one step passed twice.
"""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ridecast.base.durations import parse_duration, spell
from ridecast.base.errors import RidecastError, require

Positions = NDArray[np.intp]
Mask = NDArray[np.bool_]
HOUR, DAY, WEEK = timedelta(hours=1), timedelta(days=1), timedelta(weeks=1)
EPOCH = pd.Timestamp("1970")
MONDAY = pd.Timestamp("2001-01-01")  # where steps start: on the hour, at midnight, on a Monday


def ticks_in(duration: timedelta) -> int:
    """Microseconds, the unit of every time here."""
    return duration // timedelta(microseconds=1)


@dataclass(frozen=True)
class Grid:
    start: pd.Timestamp
    step: timedelta

    def positions(self, times: pd.DatetimeIndex) -> Positions:
        positions, rest = np.divmod((times - self.start).to_numpy(), np.timedelta64(self.step))
        if (off := times[rest.astype(bool)]).size:
            raise RidecastError(
                f"{off[0]} is not a whole number of steps of {spell(self.step)} after "
                f"{self.start}: steps must be of equal length on the local clock"
            )
        return np.asarray(positions, np.intp)

    def position(self, time: pd.Timestamp) -> int:
        return int(self.positions(pd.DatetimeIndex([time]))[0])

    def times(self, positions: Positions) -> pd.DatetimeIndex:
        # In whole numbers, which NumPy multiplies ten times as fast as durations.
        ticks = ticks_in(self.start - EPOCH) + positions * np.int64(ticks_in(self.step))
        return pd.DatetimeIndex(ticks.view("datetime64[us]"), copy=False)

    def time(self, position: int) -> pd.Timestamp:
        return self.start + int(position) * self.step

    def whole_steps(self, duration: str, setting: str) -> int:
        steps, rest = divmod(parse_duration(duration), self.step)
        rule = f"{setting}={duration} is not a whole number of the table's steps of "
        require(not rest, rule + spell(self.step))
        return steps

    def steps_in(self, days: float) -> int:
        """The nearest number, and at least one. Where a step is longer, it stands for a day."""
        return max(round(days * max(DAY / self.step, 1)), 1)

    @property
    def week(self) -> int:
        return max(round(WEEK / self.step), 1)


def are_dates(times: pd.Series) -> bool:
    """Whether all are at midnight. A few mostly tell."""
    return not any((some > some.dt.normalize()).any() for some in (times.iloc[::1009], times))


def localise(times: pd.Series, timezone: str, second_pass: Any, skipped: Any = "NaT") -> pd.Series:
    is_first_pass = ~np.broadcast_to(second_pass, len(times))
    return pd.Series(times.dt.tz_localize(timezone, ambiguous=is_first_pass, nonexistent=skipped))


def is_repeated_hour(times: pd.Series, timezone: str) -> Mask:
    if not timezone:
        return np.zeros(len(times), bool)
    return (localise(times, timezone, False) < localise(times, timezone, True)).to_numpy()


def is_second_pass(times: pd.Series) -> pd.Series:
    """Which times with a zone show what the clock had shown an hour before. None without."""
    if not times.dt.tz:
        return pd.Series(False, times.index)
    return times > localise(times.dt.tz_localize(None), str(times.dt.tz), False)


def possible_zones(timezone: str) -> list[ZoneInfo]:
    """The table's time zone or, where it names none, every zone."""
    return list(map(ZoneInfo, [timezone] if timezone else sorted(available_timezones())))
