"""Numbers and times as a reader would say them."""

import math
from datetime import timedelta

import pandas as pd

from ridecast.series.grid import DAY, HOUR
from ridecast.settings.errors import counted


def amount(value: float) -> str:
    """To three digits, but with all of those before the point."""
    if math.isnan(value):
        return "\u2013"
    return f"{value:,.0f}" if 100 <= abs(value) < 1e15 else f"{value + 0.0:.3g}"


def signed(value: float) -> str:
    return f"+{amount(value)}" if value > 0 else amount(value)


def named(value: object) -> str:
    """A column, or one of its values."""
    return f"{value:.6g}" if isinstance(value, float) else f"\u201c{value}\u201d"


def day(time: pd.Timestamp) -> str:
    return f"{time:%a} {time.day} {time:%b %Y}"


def moment(time: pd.Timestamp, step: timedelta) -> str:
    return f"{day(time)}, {time:%H:%M}" if step < DAY else day(time)


def period(first: str | pd.Timestamp, last: str | pd.Timestamp) -> str:
    return " to ".join(day(pd.Timestamp(time))[4:] for time in (first, last))


def lasting(length: timedelta) -> str:
    units = {"week": 7 * DAY, "day": DAY, "hour": HOUR, "minute": timedelta(minutes=1)}
    for noun, unit in units.items():
        if not length % unit:
            return counted(length // unit, noun)
    return counted(length.total_seconds(), "second")
