"""Parsing months, quarters and years as people write them: 2024-01, Jan-24, Q1 2024 or 2024."""

import re
from itertools import pairwise

import pandas as pd

from ridecast.ingest.values.text import bare_text

YEAR = r"(?P<year>(?:1[6-9]|2[01])\d\d)"
ANY_YEAR = r"(?P<year>(?:1[6-9]|2[01])\d\d|\d\d)"
MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
NAME = rf"(?P<name>{MONTHS})[a-z]{{0,6}}\.?"
PART = r"(?P<unit>[mqhs])(?P<number>\d\d?)"
GAP = r"[-/ _,:']*"
LAYOUTS = [
    re.compile(layout)
    for layout in (
        rf"{YEAR}(?:[-/_ ]|[年년] ?)(?P<number>\d\d?)[月월]?",
        rf"{YEAR}\.?(?P<number>\d\d)(?:\.0)?",
        rf"(?P<number>\d\d?)[-/. ]{YEAR}",
        rf"{NAME}{GAP}{ANY_YEAR}",
        rf"{YEAR}{GAP}{NAME}",
        rf"{YEAR}{GAP}{PART}",
        rf"{PART}[-/ _,']+{ANY_YEAR}",
        rf"(?P<number>\d)(?P<unit>[qh]){GAP}{ANY_YEAR}",
        rf"(?:fy ?)?{YEAR}(?:\.0|[年년])?",
    )
]
TWO_YEARS = re.compile(rf"(?:fy ?)?{YEAR}[-/](?:\d\d)?(?P<next>\d\d)")  # such as 2019/20
MONTH_NUMBERS = {name: number for number, name in enumerate(MONTHS.split("|"), 1)}
MONTHS_IN = {"m": 1, "q": 3, "h": 6, "s": 6}  # a month, a quarter, a half year or semester
LAST_SHORT_YEAR = 45  # Jan-45 is in 2045, and Jan-46 in 1946
SAMPLE = 100


def is_period_label(label: str) -> bool:
    """Whether a text in lower case is written as a month, a quarter or a year."""
    return bool(_fields(label) or TWO_YEARS.fullmatch(label))


def are_period_labels(text: pd.Series) -> bool:
    """Whether most of the first texts are written as months, quarters or years."""
    first = [label for label in bare_text(text.iloc[:SAMPLE]).dropna() if label]
    return 2 * sum(map(is_period_label, first)) > len(first)


def period_starts(distinct: pd.Series) -> pd.Series:
    """Return the first day of the period that each distinct text names, or NaT for other text."""
    labels = list(bare_text(distinct))
    fields = _as_fiscal_years(labels) or list(map(_fields, labels))
    if _may_be_days(fields):
        fields = [{} for _ in fields]
    return pd.Series(list(map(_start, fields)), distinct.index, "datetime64[us]")


def _fields(label: str) -> dict[str, str]:
    matches = (layout.fullmatch(label) for layout in LAYOUTS)
    return next((match.groupdict() for match in matches if match), {})


def _as_fiscal_years(labels: list[str]) -> list[dict[str, str]]:
    """Read 2010/11 as the year from 2010, if all such labels name two years in a row."""
    matches = list(map(TWO_YEARS.fullmatch, labels))
    pairs = [(int(match["year"]), int(match["next"])) for match in matches if match]
    if not pairs or any((year + 1) % 100 != second for year, second in pairs):
        return []
    if len(pairs) == 1 and pairs[0][1] <= 12:  # 2010-11 alone is November
        return []
    return [{"year": match["year"]} if match else {} for match in matches]


def _may_be_days(fields: list[dict[str, str]]) -> bool:
    """Whether labels such as Jan 24 run like days without a year: Jan 24, Jan 25, Jan 26."""
    named = [one for one in fields if "name" in one]
    if len(named) < 2 or any(int(one["year"]) > 31 for one in named):
        return False
    return 2 * sum(a["name"] == b["name"] for a, b in pairwise(named)) >= len(named)


def _start(fields: dict[str, str]) -> pd.Timestamp | None:
    if not fields:
        return None
    year = int(fields["year"])
    if year < 100:
        year += 2000 if year <= LAST_SHORT_YEAR else 1900
    number = MONTH_NUMBERS[fields["name"]] if "name" in fields else int(fields.get("number", 1))
    month = (number - 1) * MONTHS_IN[fields.get("unit", "m")] + 1
    return pd.Timestamp(year, month, 1) if 1 <= month <= 12 else None
