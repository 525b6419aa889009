"""Numbers, names and times as they are written in the page's sentences."""

import math

import pandas as pd

from ridecast.series.grid import Grid


def amount(value: float) -> str:
    """Write a number to three significant digits, or as a whole number from 100 up."""
    if math.isnan(value):
        return "\u2013"
    return f"{value:,.0f}" if 100 <= abs(value) < 1e15 else f"{value + 0.0:.3g}"


def signed(value: float) -> str:
    return f"+{amount(value)}" if value > 0 else amount(value)


def in_quotes(value: object) -> str:
    """Put a name or a category in quotation marks. A float is written without them."""
    return f"{value:.6g}" if isinstance(value, float) else f"\u201c{value}\u201d"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def day(time: pd.Timestamp) -> str:
    return f"{time:%a} {time.day} {time:%b %Y}"


def day_and_time(time: pd.Timestamp, grid: Grid) -> str:
    """Write a date, with the time of day if the steps are shorter than a day."""
    return f"{day(time)}, {time:%H:%M}" if grid.is_subdaily else day(time)


def period(first: str | pd.Timestamp, last: str | pd.Timestamp) -> str:
    return " to ".join(f"{time.day} {time:%b %Y}" for time in map(pd.Timestamp, (first, last)))
