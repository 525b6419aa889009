"""The values that features start from: a table's columns, its clock, and their recent means."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from ridecast.base.durations import parse_duration
from ridecast.base.errors import require

CLOCK: dict[str, Callable[[pd.DatetimeIndex], Any]] = {
    "hour_of_day": lambda times: times.hour + times.minute / 60,
    "day_of_week": lambda times: times.day_of_week,
    "day_of_year": lambda times: times.day_of_year,
}


def source(table: pd.DataFrame, name: str) -> pd.Series:
    if name in table:
        return table[name]
    require(
        name in CLOCK,
        f"the features use {name!r}, which is not in data.numbers or data.categories "
        f"and is none of {', '.join(CLOCK)}",
    )
    return pd.Series(CLOCK[name](pd.DatetimeIndex(table.index)), table.index, dtype=float)


def elapsed_years(table: pd.DataFrame) -> pd.Series:
    elapsed = pd.DatetimeIndex(table.index) - pd.Timestamp(0)
    return pd.Series(elapsed / pd.Timedelta(days=365.25), table.index)


def recent_means(values: pd.DataFrame, windows: tuple[str, ...]) -> dict[str, pd.Series]:
    """Each column's mean over each window up to the row. By time, so a gap shortens a window."""
    return {
        f"{name} over {window}": means
        for window in windows
        for name, means in values.rolling(parse_duration(window)).mean().items()
    }
