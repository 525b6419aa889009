"""Time zones as people name them in a header or after a time: UTC+1, CET or Europe/Berlin."""

import re
from datetime import datetime, timedelta
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

# A place for each abbreviation in common use. The time zone database knows the abbreviations.
PLACES = (
    *("Europe/Lisbon", "Europe/London", "Europe/Berlin", "Europe/Athens", "Europe/Moscow"),
    *("America/St_Johns", "America/Halifax", "America/New_York", "America/Chicago"),
    *("America/Denver", "America/Los_Angeles", "America/Anchorage", "Pacific/Honolulu"),
    *("Asia/Karachi", "Asia/Kolkata", "Asia/Jerusalem", "Asia/Shanghai", "Asia/Hong_Kong"),
    *("Asia/Seoul", "Asia/Tokyo", "Africa/Johannesburg", "Pacific/Auckland"),
    *("Australia/Perth", "Australia/Adelaide", "Australia/Sydney"),
)
TRANSLATED = {"MEZ": "CET", "MESZ": "CEST"}
PREVAILING = {  # standard or daylight time, whichever is in force
    **dict.fromkeys(["ET", "EPT"], "America/New_York"),
    **dict.fromkeys(["CT", "CPT"], "America/Chicago"),
    **dict.fromkeys(["MT", "MPT"], "America/Denver"),
    **dict.fromkeys(["PT", "PPT"], "America/Los_Angeles"),
}

IANA = re.compile(r"\b(?:af|am|an|as|at|au|et|eu|in|pa|us)[a-z]*(?:/[\w+-]+)+", re.IGNORECASE)
OFFSET = r"(?P<sign>[+\u2212\u2013-]) ?(?P<hours>[01]?\d)(?::?(?P<minutes>\d\d)|(?P<half>\.5))?"
# The letters must begin a word, so that `outcome` and `mgmt` name no zone.
UTC = re.compile(
    r"(?:(?<![a-z])|(?<=date)|(?<=time)|(?<=stamp)|(?<=start)|(?-i:(?<=[a-z])(?=[A-Z])))"
    r"(?:utc|gmt|zulu|u\.t\.c|g\.m\.t|greenwich mean time|(?:coordinated )?universal time)"
    rf"(?: ?{OFFSET})?|[(\[]z[)\]]",
    re.IGNORECASE,
)
BARE_OFFSET = re.compile(rf"(?<=[(\[ ])(?=.\d\d:?\d\d\b){OFFSET}")
# These mention a zone, but are on a local clock. Windows calls one `(UTC+01:00) Amsterdam`.
LOCAL = re.compile(
    r"lo[ck]al|ortszeit|\bno[tn]\W(utc|gmt)|(utc|gmt).\d\d:\d\d\) *\w"
    r"|(utc|gmt|[+-]\d[\d:]*) ?/ ?(utc|gmt)? ?[+-]?\d",
    re.IGNORECASE,
)
SEASONS = re.compile(r"(?<![A-Z])([A-Z]{3,4}) ?/ ?([A-Z]{3,4})(?![A-Z])")  # as in GMT/BST
ESTIMATE = re.compile(r"(_EST|^[A-Z ]+ EST|[ _]est)\W*$")  # rather than Eastern Standard Time
# As the last word, and in capitals or after a word for the time.
ABBREVIATION = re.compile(
    r"(?:(?<![A-Z])([A-Z]{2,4})|(?i:date|time|stamp|hour|ing)[\W_]+([a-z]{3,4}))\W*$"
)


class Zone(NamedTuple):
    name: str  # as it was written
    offset: float | None = None  # in seconds ahead of UTC, if the name stands for one offset
    place: str = ""  # the IANA zone whose clock it may stand for


def stated_zone(title: str, timezone: str = "") -> Zone | None:
    """Find the time zone in a column's title. `timezone` disambiguates names such as CST."""
    if (match := IANA.search(title)) and (place := _iana_names().get(match[0].lower())):
        return Zone(match[0], place=place)
    for match in SEASONS.finditer(title):
        if zone := abbreviated_zone(match[2] if match[1] in ("UTC", "GMT") else match[1], timezone):
            return Zone(match[0], place=zone.place) if zone.offset != 0 else zone
    if match := UTC.search(title) or BARE_OFFSET.search(title):
        if LOCAL.search(title):
            return None
        minutes = 60 * int(match["hours"] or 0) + int(match["minutes"] or 30 * bool(match["half"]))
        return Zone(match[0], minutes * (60 if match["sign"] == "+" else -60))
    if (match := ABBREVIATION.search(title)) and not ESTIMATE.search(title):
        return abbreviated_zone(match[1] or match[2], timezone)
    return None


def without_zone(title: str) -> str:
    return title.replace(zone.name, " ") if (zone := stated_zone(title)) else title


def abbreviated_zone(name: str, timezone: str) -> Zone | None:
    """Look up a name such as CET, or return None if it is unknown.

    Of the places that share a name, such as CST, `timezone` or one on its continent is meant.
    Where that leaves several, the zone has neither an offset nor a place.
    """
    letters = TRANSLATED.get(name.upper(), name.upper())
    if letters in ("UTC", "GMT", "Z"):
        return Zone(name, 0)
    if letters in PREVAILING:
        return Zone(name, place=PREVAILING[letters])
    if timezone and letters in _abbreviations(timezone):
        places = [timezone]
    elif not (places := [place for place in PLACES if letters in _abbreviations(place)]):
        return None
    if len(places) > 1:
        places = [place for place in places if place.split("/")[0] == timezone.split("/")[0]]
    if len(places) != 1:
        return Zone(name)
    return Zone(name, _abbreviations(places[0])[letters], places[0])


def has_abbreviation(place: str) -> bool:
    """Whether a time zone has an abbreviation such as CET, and not only one such as `+08`."""
    return any(map(str.isalpha, _abbreviations(place)))


def standard_offset(place: str) -> float:
    """Return a time zone's offset from UTC in seconds, outside summer time."""
    return min(_abbreviations(place).values())


@cache
def _abbreviations(place: str) -> dict[str, float]:
    # Of a fixed year, so that a file is read the same whenever it is read.
    seasons = [datetime(2024, month, 1, tzinfo=ZoneInfo(place)) for month in (1, 7)]
    return {str(day.tzname()): (day.utcoffset() or timedelta()).total_seconds() for day in seasons}


@cache
def _iana_names() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}
