"""Parsing and writing spans of time such as 30min or 8w."""

import re
from datetime import timedelta

from ridecast.settings.errors import RidecastError

UNITS = {"s": "seconds", "min": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def parse_span(text: str, setting: str = "") -> timedelta:
    match = re.fullmatch(rf"(\d{{1,5}}) ?({'|'.join(UNITS)})", text)
    if not match:
        raise RidecastError(f"{setting} {text!r} is not a duration such as 30min, 24h, 21d or 8w")
    return timedelta(**{UNITS[match[2]]: int(match[1])})


def spell(duration: timedelta) -> str:
    """Write a span in the largest unit that fits it whole: 30min, 36h, 21d."""
    for unit in ("d", "h", "min"):
        count, rest = divmod(duration, timedelta(**{UNITS[unit]: 1}))
        if not rest:
            return f"{count}{unit}"
    return f"{duration.total_seconds():g}s"
