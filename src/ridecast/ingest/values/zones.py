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
# The letters must begin and end a word, so that `outcome` and `mgmt` name no zone.
UTC = re.compile(
    r"(?:(?<![a-z])|(?<=date)|(?<=time)|(?<=stamp)|(?-i:(?<=[a-z])(?=[A-Z])))(?:utc|gmt|zulu)"
    rf"(?: ?{OFFSET}|(?=date|time|hour|(?-i:[A-Z][a-z])|[^a-z]|$))|[(\[]z[)\]]",
    re.IGNORECASE,
)
BARE_OFFSET = re.compile(rf"(?<=[(\[ ])(?=.\d\d:?\d\d\b){OFFSET}")
SECOND_OFFSET = re.compile(r" ?/ ?(utc|gmt)? ?[+-]?\d", re.IGNORECASE)
# As the last word, and in capitals or after a word for the time: `est` may be an estimate.
ABBREVIATION = re.compile(
    r"(?:(?<![A-Z])(?:(?P<first>[A-Z]{3,4}) ?/ ?)?(?P<capitals>[A-Z]{2,4})"
    r"|(?i:date|time|stamp|hour|ing)[\W_]+(?P<small>[a-z]{3,4}))\W*$"
)


class Zone(NamedTuple):
    name: str  # as it was written
    offset: float | None = None  # in seconds ahead of UTC, if the name stands for one offset
    place: str = ""  # the IANA zone whose clock it may stand for


def stated_zone(title: str, timezone: str = "") -> Zone | None:
    """Find the zone in a column's name or unit. `timezone` settles an ambiguous abbreviation."""
    if (match := IANA.search(title)) and (place := _iana_names().get(match[0].lower())):
        return Zone(match[0], place=place)
    if match := UTC.search(title) or BARE_OFFSET.search(title):
        if SECOND_OFFSET.match(title, match.end()):  # UTC+1/+2 describes a local clock
            return None
        minutes = 60 * int(match["hours"] or 0) + int(match["minutes"] or 30 * bool(match["half"]))
        return Zone(match[0], minutes * (60 if match["sign"] == "+" else -60))
    if match := ABBREVIATION.search(title):
        name = match["capitals"] or match["small"]
        if zone := abbreviated_zone(name, timezone):
            return Zone(f"{match['first']}/{name}", place=zone.place) if match["first"] else zone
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
    """Tell whether the database has letters for this zone, as for most it has only `+08`."""
    return any(map(str.isalpha, _abbreviations(place)))


@cache
def _abbreviations(place: str) -> dict[str, float]:
    # Of a fixed year, so that a file is read the same whenever it is read.
    seasons = [datetime(2024, month, 1, tzinfo=ZoneInfo(place)) for month in (1, 7)]
    return {str(day.tzname()): (day.utcoffset() or timedelta()).total_seconds() for day in seasons}


@cache
def _iana_names() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}
