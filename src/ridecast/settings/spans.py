"""Parsing and writing spans of time such as 30min, 8w or 3mo.

A span of months is held as that many mean months. No span of minutes, hours, days or weeks that a
table would use is a multiple of one, so `months_in` can tell the two kinds apart.
"""

import re
from datetime import timedelta

from ridecast.settings.errors import RidecastError

YEAR = timedelta(days=365.2425)  # the mean of the Gregorian calendar
MONTH = YEAR / 12
UNITS = {
    "y": YEAR,
    "mo": MONTH,
    "w": timedelta(weeks=1),
    "d": timedelta(days=1),
    "h": timedelta(hours=1),
    "min": timedelta(minutes=1),
    "s": timedelta(seconds=1),
}
# Only seconds may have a fraction, or more than five digits.
SPAN = re.compile(rf"(\d{{1,5}}|\d{{1,9}}(?:\.\d{{1,6}})?(?=s)) ?({'|'.join(UNITS)})")


def parse_span(text: str, setting: str = "") -> timedelta:
    """Return the length of a span. Months and years have their mean length."""
    if not (match := SPAN.fullmatch(text)):
        raise RidecastError(
            f"{setting} {text!r} is not a duration such as 30min, 24h, 21d, 8w, 3mo or 1y"
        )
    return float(match[1]) * UNITS[match[2]]


def months_in(span: timedelta) -> int:
    """Return the number of months in a span of months or years, and 0 for any other span."""
    months, rest = divmod(span, MONTH)
    return 0 if rest else months


def spell(duration: timedelta) -> str:
    """Write a span in the largest unit that fits it whole: 30min, 36h, 21d, 3mo."""
    for unit in ("y", "mo") if months_in(duration) else ("d", "h", "min"):
        count, rest = divmod(duration, UNITS[unit])
        if not rest:
            return f"{count}{unit}"
    return f"{duration.total_seconds():f}".rstrip("0").rstrip(".") + "s"
