"""Parsing and writing spans of time such as 30min or 8w."""

import re
from datetime import timedelta

from ridecast.settings.errors import RidecastError

UNITS = {"s": "seconds", "min": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def parse_span(text: str, setting: str = "") -> timedelta:
    whole = re.fullmatch(rf"(\d{{1,5}}) ?({'|'.join(UNITS)})", text)
    if not (match := whole or re.fullmatch(r"(\d{1,9}(?:\.\d{1,6})?)(s)", text)):
        raise RidecastError(f"{setting} {text!r} is not a duration such as 30min, 24h, 21d or 8w")
    return timedelta(**{UNITS[match[2]]: float(match[1])})


def spell(duration: timedelta) -> str:
    """Write a span in the largest unit that fits it whole: 30min, 36h, 21d."""
    for unit in ("d", "h", "min"):
        count, rest = divmod(duration, timedelta(**{UNITS[unit]: 1}))
        if not rest:
            return f"{count}{unit}"
    return f"{duration.total_seconds():f}".rstrip("0").rstrip(".") + "s"
