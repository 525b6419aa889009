"""Numbers and times as they are written in sentences."""

import math
from datetime import datetime

import numpy as np
import pandas as pd

from ridecast.series.grid import Grid

Time = str | datetime | np.datetime64


def amount(value: float) -> str:
    """Write a number to three significant digits, or as a whole number from 100 up."""
    if math.isnan(value):
        return "\u2013"
    return f"{value:,.0f}" if 99.95 <= abs(value) < 1e15 else f"{value + 0.0:.3g}"


def day(time: datetime) -> str:
    return f"{time:%a} {time.day} {time:%b %Y}"


def month_quarter_or_year(time: datetime, months: int) -> str:
    """Name a step of so many months: Jan 2024, Q1 2024 or 2024. A fiscal one keeps its month."""
    months_passed = time.month - (time.day <= 15)  # a late day marks the end of a period
    if months not in (3, 12) or months_passed % months:
        return f"{time:%b %Y}"
    return f"Q{(time.month + 2) // 3} {time.year}" if months == 3 else str(time.year)


def day_and_time(time: datetime, grid: Grid) -> str:
    """Name a step: by its date, with the time of day if it is shorter, or by its month."""
    if grid.months:
        return month_quarter_or_year(time, grid.months)
    clock = f"{time:%H:%M:%S}".removesuffix(":00")
    return f"{day(time)}, {clock}" if grid.is_subdaily else day(time)


def period(first: Time, last: Time, grid: Grid | None = None) -> str:
    """Write a range of dates or, if the steps of `grid` are months or longer, of their names."""
    ends = map(pd.Timestamp, (first, last))
    if grid and grid.months:
        names = [month_quarter_or_year(time, grid.months) for time in ends]
    else:
        names = [f"{time.day} {time:%b %Y}" for time in ends]
    return " to ".join(dict.fromkeys(names))
