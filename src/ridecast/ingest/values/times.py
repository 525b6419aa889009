"""Parsing a column as timestamps with their offsets from UTC, or as times of day."""

import re
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ridecast.ingest.values.dates import DATE, to_dates
from ridecast.ingest.values.period_labels import are_period_labels, period_starts
from ridecast.ingest.values.text import bare_text, cast, distinct_text
from ridecast.series.grid import EPOCH

WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? "
CLOCK = (
    r"(?P<hour>\d\d?)(?:[:.h]?(?P<minute>\d\d)(?:[:.]?(?P<second>\d\d(?:\.\d+)?))?|\.0|h)?"
    r"(?: ?(?P<half>[ap])\.?m\.?)?"
)
ZONE = r"(?P<zone>z|utc|gmt|(?:utc|gmt)?(?P<sign>[+-])(?P<ahead>\d\d?):?(?P<ahead_minutes>\d\d)?)"
ZONE_NAME = r"[a-z]{1,2}[sdep]t|[ecmp]t|a[ekcw][sd]t|hkt|pkt|sgt|msk|mes?z|utc|gmt"
# What may follow a time: the end of a range, then the name of a zone.
TAIL = rf"(?: - \d[\d/.: -]+)?(?: \(?(?P<zone_name>{ZONE_NAME})\)?)?"
STAMP = rf"^(?:{WEEKDAY})?(?P<date>{DATE})[.日일]?(?:[ t_,:]+{CLOCK} ?{ZONE}?)?{TAIL}$"
COMPACT = r"^(\d{8})((?:\d\d){0,3})(?:\.0)?$"  # 202401311700
ZONED_CLOCK = rf"^(?P<clock>\d\d?:[\d:]+(?: ?[ap]m)?) ?\(?(?P<zone_name>z|{ZONE_NAME})\)?$"
CLOCK_OR_RANGE = rf"^{CLOCK}(?: ?[-\x{{2013}}] ?\d[\d:. apm]*)?$"
COMPACT_HOUR = r" *(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])([01]\d|2[0-4])(\.0)? *"
LETTER = re.compile(r"[^\W\d_]")

DAY_ZERO = datetime(1899, 12, 30)  # of most spreadsheets
DAY_NUMBERS = (2e4, 8e4)  # from 1954 to 2119
UNIX_SECONDS = (3e8, 4.2e9)  # from 1979 to 2103
UNIX_UNITS = (1, 1e3, 1e6, 1e9)  # per second


class Times(NamedTuple):
    clock: pd.Series  # as written, and NaT where a cell is not a time
    offset: pd.Series  # from UTC in seconds, and NaN where the cell states none


def no_offsets(index: pd.Index) -> pd.Series:
    return pd.Series(np.broadcast_to(np.nan, len(index)), index, copy=False)  # takes no memory


def to_times(cells: pd.Series, order: str, day_zero: datetime = DAY_ZERO) -> Times:
    no_offset = no_offsets(cells.index)
    if pd.api.types.is_datetime64_any_dtype(cells):
        clock = cells.dt.tz_localize(None).dt.as_unit("us")
        ahead = (clock - cells.dt.tz_convert(None)).dt.total_seconds() if cells.dt.tz else no_offset
        return Times(clock, ahead)
    if (clock := _from_iso(cells)) is not None:
        return Times(clock, no_offset)
    codes, distinct = distinct_text(cells)
    if are_period_labels(distinct):
        return Times(pd.Series(period_starts(distinct).to_numpy()[codes], cells.index), no_offset)
    times = _from_numbers(distinct, day_zero) or _from_text(distinct, order)
    return Times(*(pd.Series(part.to_numpy()[codes], cells.index) for part in times))


def to_clock_times(cells: pd.Series) -> pd.Series:
    """Return the time since midnight of cells such as 17, 5 PM or 17:00-18:00, or else NaT."""
    with suppress(pa.ArrowInvalid):
        hours = cast(cells.astype("str"), pa.uint8()).astype(float)
        if (hours <= 24).all():
            return _seconds(pd.Series(3600 * hours, cells.index))
    codes, distinct = distinct_text(cells)
    since = _fractions_of_a_day(distinct)
    if since is None:
        text = bare_text(distinct)
        clocks = _extract(text, ZONED_CLOCK)["clock"]
        since = _since_midnight(_extract(text.where(clocks == "", clocks), CLOCK_OR_RANGE))
    return pd.Series(since.to_numpy()[codes], cells.index)


def written_dates(cells: pd.Series) -> pd.Series:
    """Return the date part of each distinct cell, or nothing for timestamps and ISO text."""
    if pd.api.types.is_datetime64_any_dtype(cells) or _from_iso(cells.iloc[:100]) is not None:
        return pd.Series([], dtype="str")
    return _extract(bare_text(distinct_text(cells)[1]), STAMP)["date"]


def written_zones(cells: pd.Series) -> pd.Series | None:
    """Return the zone name, such as cet, after each time, or None if the first 100 have none."""

    def names(text: pd.Series) -> pd.Series:
        text = bare_text(text)
        found = _extract(text, STAMP)["zone_name"] + _extract(text, ZONED_CLOCK)["zone_name"]
        return found.replace("", np.nan)

    first = cells.iloc[:100].astype("str")
    if not LETTER.search("".join(first.dropna())) or names(first).isna().all():
        return None
    codes, distinct = distinct_text(cells)
    return names(distinct).take(codes)


def _from_iso(cells: pd.Series) -> pd.Series | None:
    with suppress(pa.ArrowInvalid):
        return pd.Series(cast(cells.astype("str"), pa.timestamp("us")), cells.index, copy=False)
    return None


def _from_numbers(text: pd.Series, day_zero: datetime) -> Times | None:
    """Read spreadsheet day numbers or Unix time, told apart by size. Return None for others."""
    numbers = _unsigned_numbers(text)
    if 2 * numbers.count() < len(text) or 2 * text.str.fullmatch(COMPACT_HOUR).sum() > len(text):
        return None  # 2024013117 would also be a Unix time in 2034
    counts = [(numbers, DAY_NUMBERS, 86400, day_zero, np.nan)]
    counts += [(numbers / unit, UNIX_SECONDS, 1, EPOCH, 0.0) for unit in UNIX_UNITS]
    for values, (low, high), seconds, origin, offset in counts:
        if low < values.median() < high:
            since = (values.where(values.between(low, high)) * seconds).round()
            return Times(pd.Timestamp(origin) + _seconds(since), pd.Series(offset, text.index))
    return None


def _fractions_of_a_day(text: pd.Series) -> pd.Series | None:
    """Read 0.25 as 06:00, which is how a spreadsheet shows a time that has lost its format."""
    seconds = (86400 * _unsigned_numbers(text)).round()
    is_fraction = seconds.between(0, 86400, "neither")
    is_usual = seconds.max() <= 86400 and is_fraction.any() and 2 * seconds.count() > len(text)
    return _seconds(seconds) if is_usual else None


def _unsigned_numbers(text: pd.Series) -> pd.Series:
    is_number = text.str.fullmatch(r" *\d+([.,]\d+)? *")
    return text.where(is_number).str.replace(",", ".").astype(float)


def _from_text(text: pd.Series, order: str) -> Times:
    spaced = bare_text(text).str.replace(COMPACT, r"\1 \2", regex=True).str.strip()
    parts = _extract(spaced, STAMP)
    codes, days = pd.factorize(parts["date"])
    dates = to_dates(pd.Series(days), order).to_numpy()[codes]
    since = _since_midnight(parts).where(parts["hour"] != "", pd.Timedelta(0))
    ahead = 3600 * _number(parts["ahead"]) + 60 * _number(parts["ahead_minutes"])
    offset = ahead.where(parts["sign"] != "-", -ahead).where(parts["zone"] != "")
    return Times((dates + since).where(ahead <= 14 * 3600), offset)


def _since_midnight(parts: pd.DataFrame) -> pd.Series:
    hour, minute, second = (_number(parts[name]) for name in ("hour", "minute", "second"))
    has_half = parts["half"] != ""
    is_valid = (parts["hour"] != "") & (minute < 60) & (second < 60) & ~(has_half & (hour > 12))
    hour = hour.where(~has_half, hour % 12 + 12 * (parts["half"] == "p"))
    seconds = 3600 * hour + 60 * minute + second
    return _seconds(seconds.where(is_valid & (seconds <= 86400)))  # 24:00 ends the day


def _extract(text: pd.Series, pattern: str) -> pd.DataFrame:
    """Return a column for each group of a pattern, with "" for no match. pandas is slower."""
    groups = pc.extract_regex(pa.array(text, pa.large_string()), pattern)
    return pd.DataFrame(pa.Table.from_struct_array(groups).to_pandas()).fillna("")


def _number(digits: pd.Series) -> pd.Series:
    return pd.Series(cast(digits.where(digits != "", "0"), pa.float64()), digits.index)


def _seconds(seconds: pd.Series) -> pd.Series:
    return pd.Series((seconds.to_numpy() * 1e6).round().astype("timedelta64[us]"), seconds.index)
