"""Reading each row's time from one column or several, and converting it to the local clock."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ridecast.ingest.cells import Cells
from ridecast.ingest.offsets import stated_offsets
from ridecast.ingest.values.dates import to_dates
from ridecast.ingest.values.period_labels import period_starts
from ridecast.ingest.values.text import distinct_text, fold, words
from ridecast.ingest.values.times import Times, no_offsets, to_clock_times
from ridecast.series.rows import Finding
from ridecast.series.timezones import is_second_pass
from ridecast.settings.errors import counted, option, require

MAX_REMARKS, MAX_REMARK_SHARE = 5, 0.01  # rows without a time, whichever allows more
YEAR = r" *\d{4}(\.0)? *$"
EXPECTED_TIME = "a date or time such as 2011-01-31 17:00 or 2011-01, written like the others"
MONTHS = {"month", "mnth", "mo", "mm", "monat", "mois", "mes", "mês", "mese", "maand"}
QUARTERS = {"quarter", "qtr", "q", "quartal", "trimestre", "kwartaal"}

Parts = list[tuple[str, pd.Series, str]]  # a column's name, its values, and what they should be


def read_times(cells: Cells, names: Sequence[str], findings: list[Finding]) -> Times:
    """Return each row's time, with NaT for the few rows of units, totals or footnotes."""
    offset = no_offsets(pd.RangeIndex(len(cells)))
    is_year = cells.column(names[0]).iloc[:100].astype("str").str.match(YEAR)
    if len(names) > 3 or (len(names) == 3 and is_year.any()):
        parts = _date_parts(cells, *names[:3])
    elif len(names) == 2 and is_year.mean() >= 0.5:
        parts = _period_parts(cells, *names)
    else:
        dates, offset = cells.times(names[0])
        parts = [(names[0], dates, EXPECTED_TIME)]
    clock, of_day = parts[-1][1], _clock_parts(cells, names[len(parts) :])
    if of_day:
        clock = sum((values for _, values, _ in of_day), clock.dt.normalize())
    if clock.isna().any():
        _refuse_all_but_remarks(cells, parts + of_day)
        remarks = np.flatnonzero(clock.isna())
        text = f"Left out {counted(len(remarks), 'row')} without a time, first "
        findings += [Finding("no_time", len(remarks), f"{text}{cells.place(int(remarks[0]))}.")]
    times = Times(clock.dt.as_unit("us"), offset)
    # Without a time zone nothing is converted, so the zone that a file names makes no difference.
    if cells.options.timezone:
        return times._replace(offset=stated_offsets(cells, names, times, findings))
    return times


def on_local_clock(
    times: Times, series: pd.Series, timezone: str, source: str
) -> tuple[pd.Series, pd.Series]:
    """Return the local times, and flags for their second occurrence when clocks go back.

    Without a time zone, the local clock is the one that the file shows.
    """
    clock, offset = times
    if not (has_offset := offset.notna()).any():
        return clock, has_offset
    if timezone:
        utc = (clock - pd.to_timedelta(offset, unit="s")).dt.as_unit("us").dt.tz_localize("UTC")
        local = utc.dt.tz_convert(timezone)
        return local.dt.tz_localize(None).where(has_offset, clock), is_second_pass(local)
    by_series = offset.groupby(series)
    hint = f"set {option('timezone')} to the one that counts"
    widest = (by_series.max() - by_series.min()).max()  # summer time explains an hour
    require(widest <= 3600, f"{source} has times from several zones: {hint}")
    return clock, offset < offset.groupby([series, clock]).transform("max")


def _date_parts(cells: Cells, year: str, month: str, day: str) -> Parts:
    codes, text = distinct_text(cells.column(month))
    months = to_dates("2000 " + text.map(fold) + " 1", "").dt.month.to_numpy()[codes]
    parts = pd.DataFrame({"year": cells.numbers(year), "month": months, "day": cells.numbers(day)})
    parts = parts.where((parts % 1 == 0) & (parts >= [1000, 1, 1]) & (parts <= [9999, 12, 31]))
    return [
        (year, parts["year"], "a year; the order is year, month, day, hour"),
        (month, parts["month"], "a month"),
        (day, pd.to_datetime(parts, errors="coerce"), "a day of that month"),
    ]


def _period_parts(cells: Cells, year: str, part: str) -> Parts:
    """Read a year beside a month or a quarter, such as 3, Mar, M03 or Q1."""
    codes, text = distinct_text(cells.column(part))
    text, own = text.map(fold), {*words(part)}
    is_number = text.str.fullmatch(r"\d+")
    has_four = {*text[is_number]} == {*"1234"} and not own & MONTHS
    unit = "q" if own & QUARTERS or has_four else "m"
    starts = period_starts("2000 " + text.mask(is_number, unit + text).replace("", "?"))
    years = pd.Series(cells.numbers(year))
    years = years.where((years % 1 == 0) & years.between(1000, 9999))
    parts = pd.DataFrame({"year": years, "month": starts.dt.month.to_numpy()[codes], "day": 1})
    return [
        (year, years, "a year; the order is year, then month or quarter"),
        (part, pd.to_datetime(parts, errors="coerce"), "a month or a quarter"),
    ]


def _clock_parts(cells: Cells, names: Sequence[str]) -> Parts:
    parts = []
    for name in names[:1]:
        parts += [(name, to_clock_times(cells.column(name)), "an hour or a time of day")]
    for name in names[1:]:
        numbers = pd.Series(cells.numbers(name))
        minutes = pd.to_timedelta(numbers.where(numbers.isin(range(60))), "min")
        parts += [(name, minutes, "a minute")]
    return parts


def _refuse_all_but_remarks(cells: Cells, parts: Parts) -> None:
    """Refuse unparsable times, except in a few rows that look like units, totals or notes."""
    most = min(max(MAX_REMARKS, MAX_REMARK_SHARE * len(cells)), len(cells) / 2)
    is_remark = np.zeros(len(cells), bool)
    for name, values, expected in parts:
        unparsed = np.flatnonzero(values.isna() & ~is_remark)
        if len(unparsed) > most:
            cells.refuse(unparsed, name, expected)
        has_digit = cells.at(name, unparsed).str.contains(r"\d").to_numpy()
        is_alone = (cells.rows(unparsed).count(axis=1).to_numpy() == 1) & (len(cells.header) > 1)
        cells.refuse(unparsed[has_digit & ~is_alone], name, expected)
        is_remark[unparsed] = True
