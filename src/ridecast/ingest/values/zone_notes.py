"""Time zones that a file names apart from its times: in a title line, or in a column of zones."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ridecast.ingest.values.text import clean, words
from ridecast.ingest.values.zones import LOCAL, Zone, abbreviated_zone, stated_zone

LOCAL_CLOCK = Zone("local")  # stands for a statement that the times need no conversion
LABEL = re.compile(
    r"(?P<owner>.*?) ?\b(?:time ?zone|tz|tzid|tzname|zeitzone|fuseau horaire|zona horaria|"
    r"(?:utc|gmt) ?offset|offset (?:from|to) (?:utc|gmt))"
    r"(?: (?:name|id|code|abbr|abbreviation|offset|hours?|h|minutes|min|seconds|s))*"
)
CLEAR_ZONE = r"(?i) *(?:utc|gmt|[+-]\d\d:\d\d|(?:africa|america|asia|australia|europe|pacific)/)"
NUMBER = re.compile(r"[+-]?(?:0|[1-9]\d*)(?:\.\d+)?")
OFFSET = re.compile(r"[+\u2212-]\d\d?(?::?\d\d)?")
SPELLED_OUT = re.compile(
    r"\b(central european|eastern european|western european|eastern|central|mountain|pacific)"
    r"(?: (standard|daylight|summer|prevailing))? time\b",
    re.IGNORECASE,
)
CLAUSE_END = re.compile(r"[;|]|(?<=[a-z]{2}|[A-Z]{2})\. ")
ABOUT_TIMES = re.compile(
    r"\b(?:times?|time ?stamps?|time ?zone|tz|hours?|dates|(?:uhr)?zeit\w*|heures?)\b",
    re.IGNORECASE,
)
ABOUT_EXPORT = re.compile(
    r"\b(?:generated|export(?:ed)?|created|download(?:ed)?|printed|updated|retrieved|run|as of|"
    r"erstellt|stand)\b.*?\d:\d\d\S*(?: [ap]m)?(?: \S+)?",
    re.IGNORECASE,
)
CAPITALS = re.compile(r"\b[A-Z]{2,4}(?:/[A-Z]{3,4})?\b")
LEADS_TO_ZONE = re.compile(r"(?:^\W*|\bin |[(\[])$")  # as in `Rides in UTC` or `Rides (UTC)`


class Note(NamedTuple):
    """What a title says about a time zone."""

    text: str
    zone: Zone
    is_clear: bool = True  # whether it is surely about the table's times


def label_owner(label: str) -> set[str] | None:
    """Return the other words of a label such as `station_timezone`, or None for no such label."""
    match = LABEL.fullmatch(" ".join(words(label)))
    return {*match["owner"].split()} - {"iana", "data"} if match else None


def zone_of_value(text: str, timezone: str) -> Zone:
    """Read a value such as UTC, Europe/Berlin, +01:00 or -5. An unknown one has only a name."""
    text = clean(text)
    if NUMBER.fullmatch(text):
        size = abs(number := float(text))
        seconds = number * (3600 if size <= 14 else 60 if size <= 14 * 60 else 1)
        if seconds % 900 == 0 and abs(seconds) <= 14 * 3600:  # as every zone's offset is
            return Zone(text, seconds)
    title = f"UTC{text}" if OFFSET.fullmatch(text) else _abbreviated(text)
    if zone := stated_zone(title, timezone) or abbreviated_zone(title, timezone):
        return zone._replace(name=text) if OFFSET.fullmatch(text) else zone
    return LOCAL_CLOCK if LOCAL.search(text) else Zone(text)


def zones_in_titles(titles: Sequence[Sequence[str]], timezone: str) -> Iterator[Note]:
    """Find what the lines above a header say about time zones, as labelled values or as prose."""
    rows = [list(map(clean, row)) for row in titles]
    is_taken = False  # whether a row holds the values of the labels above it
    for row, below in zip(rows, [*rows[1:], []], strict=False):
        labels = [at for at, cell in enumerate(row) if _is_label(cell)]
        for at in labels:
            values = [cell for cell in (*row[at + 1 : at + 2], *below[at : at + 1]) if cell]
            yield from _of_label(row[at], [one for one in values if not _is_label(one)], timezone)
        if not (labels or is_taken):
            for clause in CLAUSE_END.split(", ".join(filter(None, row))):
                yield from _of_prose(clause.strip(), timezone)
        is_taken = bool(labels) and sum(map(bool, row)) > 2


def _is_label(cell: str) -> bool:
    return label_owner(cell) is not None and not re.search(r"\d", cell)


def _of_label(label: str, values: list[str], timezone: str) -> Iterator[Note]:
    """Read the first of the cells beside and below a label that is a zone, or else the first."""
    zones = [zone_of_value(value, timezone) for value in values]
    known = [zone for zone in zones if zone.offset is not None or zone.place]
    for zone in (known or zones)[:1]:
        yield Note(f"{label.rstrip(':')}: {zone.name}", zone, not label_owner(label))


def _of_prose(clause: str, timezone: str) -> Iterator[Note]:
    label, *value = re.split(" ?[:=] ?", clause, maxsplit=1)
    if any(value) and _is_label(label):
        yield from _of_label(label, value, timezone)
        return
    text = _abbreviated(ABOUT_EXPORT.sub("", clause))  # the time of the export has its own zone
    is_about_times = bool(ABOUT_TIMES.search(ABOUT_EXPORT.sub("", clause)))
    zone = stated_zone(f"{text} x", timezone)  # with a last word, so that none is taken for CET
    for match in CAPITALS.finditer(text) if not zone and not LOCAL.search(text) else ():
        # Without a word for time, CT is as likely a state, and EST an estimate.
        if is_about_times or (len(match[0]) > 2 and LEADS_TO_ZONE.search(text[: match.start()])):
            zone = zone or abbreviated_zone(match[0], timezone)
    if zone:
        is_led_to = bool(LEADS_TO_ZONE.search(text.partition(zone.name)[0]))
        is_offset = bool(re.search(r"offset", text, re.IGNORECASE)) and zone.offset == 0
        yield Note(clause, zone, (is_about_times or is_led_to) and not is_offset)
    elif is_about_times and LOCAL.search(text):
        yield Note(clause, LOCAL_CLOCK)


def _abbreviated(text: str) -> str:
    """Shorten names such as Pacific Time to PT, and Central European Summer Time to CEST."""

    def initials(match: re.Match[str]) -> str:
        name = match[0].upper().replace("EUROPEAN STANDARD", "EUROPEAN")
        return "".join(word[0] for word in name.split())

    return SPELLED_OUT.sub(initials, text)
