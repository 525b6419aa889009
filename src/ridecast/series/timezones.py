"""Local times, and the hours that daylight saving skips or repeats."""

from typing import Any
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd

from ridecast.series.grid import Mask


def are_dates(times: pd.Series) -> bool:
    """Whether all times are at midnight. A sample is checked first, as it mostly settles that."""
    return not any((some > some.dt.normalize()).any() for some in (times.iloc[::1009], times))


def localise(times: pd.Series, timezone: str, second_pass: Any, skipped: Any = "NaT") -> pd.Series:
    """Attach a time zone. `second_pass` picks the later of a repeated time; `skipped` is
    pandas' `nonexistent`, for times that daylight saving skips.
    """
    is_first_pass = ~np.broadcast_to(second_pass, len(times))
    return pd.Series(times.dt.tz_localize(timezone, ambiguous=is_first_pass, nonexistent=skipped))


def is_repeated_hour(times: pd.Series, timezone: str) -> Mask:
    """Which local times the clock shows twice, as it goes back."""
    if not timezone:
        return np.zeros(len(times), bool)
    return (localise(times, timezone, False) < localise(times, timezone, True)).to_numpy()


def is_second_pass(times: pd.Series) -> pd.Series:
    """Flag the zone-aware times in the second occurrence of the hour when clocks go back."""
    if not times.dt.tz:
        return pd.Series(False, times.index)
    return times > localise(times.dt.tz_localize(None), str(times.dt.tz), False)


def possible_zones(timezone: str) -> list[ZoneInfo]:
    """Return the table's time zone or, if it names none, every zone."""
    return list(map(ZoneInfo, [timezone] if timezone else sorted(available_timezones())))
