"""Guessing which columns hold the time, from their values and their names."""

from datetime import timedelta

import numpy as np
import pandas as pd

from ridecast.ingest.cells import SAMPLE_ROWS, Cells, sample_positions
from ridecast.ingest.row_times import MONTHS, QUARTERS
from ridecast.ingest.values.numbers import looks_numeric
from ridecast.ingest.values.period_labels import are_period_labels
from ridecast.ingest.values.text import words
from ridecast.ingest.values.times import to_clock_times, to_times
from ridecast.ingest.values.zones import stated_zone, without_zone
from ridecast.series.grid import DAY
from ridecast.series.timezones import are_dates
from ridecast.settings.errors import option, quoted, require

YEARS = {"year", "yr", "yyyy", "jahr", "année", "annee", "año", "ano", "anno", "jaar"}
PERIODS = {"period", "periode", "période", "periodo", "ym", "yyyymm", "yearmonth", "fy"}
WEEKS = {"week", "wk", "woche", "kw", "semaine", "semana"}
DAYS = {"day", "dy", "dd", "month day", "day of month", "tag", "jour", "día", "dia", "dag"}
HOURS = {"hour", "hr", "hh", "he", "stunde", "heure", "hora", "ora", "uur"}
MINUTES = {"minute", "min", "minuto", "minuut"}
CLOCKS = {"time", "zeit", "uhrzeit"}
DATES = {"date", "datetime", "timestamp", "epoch", "datum", "fecha", "data", "ds", "dt", "ts"}
TIMES = DATES | CLOCKS | DAYS
ENDINGS = ("date", "day", "time", "stamp", "datum")  # of words such as `orderdate`
FILLERS = {"of", "day", "local", "start", "starting", "beginning", "ending"}
FORMATS = {"unix", "serial", "key", "id", "s", "ms", "us", "ns", "seconds", "millis"}
ENDS = {"end", "ended", "ending", "stop", "to", "until", "ende", "bis", "fin"}
NO_CLOCKS = {"sunrise", "sunset", "duration", "length", "avg", "average", "mean", "total", "spent"}
LONGEST_SHUFFLED = 3653 * DAY  # a quantity misread as day numbers scatters over decades


def find_time(cells: Cells, free: list[str]) -> tuple[str, ...]:
    """Find a column of dates or times, or else a year, month and day; and any hour beside it.

    A table without days may have its months, quarters or years in one column or two.
    Almost any number can be read as a time, so text is preferred to numbers, and numbers under
    a name such as `Day total` come last.
    """
    readable = [name for name in free if _reads_as_times(cells, name)]
    written = [name for name in readable if not _is_numeric(cells, name)]
    candidates = written or [name for name in readable if _is_named_as_time(name)]
    date = tuple(filter(None, (_column_named(free, names) for names in (YEARS, MONTHS, DAYS))))
    if not candidates and len(date) == 3:
        return date + _time_of_day(cells, free, "")
    # A date beside the periods may be only that of the export, or of a revision.
    period = _find_period(cells, free)
    if period and all(_count(cells, period) > _count(cells, (name,)) for name in candidates):
        return period
    candidates = candidates or [name for name in readable if _is_in_order(cells, name)]
    candidates = candidates or [name for name in readable if _may_be_shuffled_times(cells, name)]
    require(
        candidates,
        f"{cells.name} has no column of dates or times such as 2011-01-31 17:00 or 2011-01 among "
        f"{cells.listing}: name it with {option('time')}",
    )
    name = _main_time(cells, candidates)
    clock = cells.times(name).clock
    is_whole = not are_dates(clock) or clock.dropna().is_unique
    return (name,) if is_whole else (name, *_time_of_day(cells, free, name))


def is_another_time(cells: Cells, name: str, clock: pd.Series) -> bool:
    """Whether a column holds times. Numbers need a date-like name, or to track `clock`."""
    if are_period_labels(cells.sample(name)):
        return not _is_numeric(cells, name)
    if not _reads_as_times(cells, name):
        return False
    if not _is_numeric(cells, name) or _head_word(name) in DATES - {"data"}:
        return True
    own = clock.iloc[sample_positions(len(cells))]
    lead = _sampled_times(cells, name) - own
    return bool(_spread(lead) <= max(_spread(own) / 4, DAY))


def _find_period(cells: Cells, free: list[str]) -> tuple[str, ...]:
    """Find the finest column of months, quarters or years, or a year beside a month or quarter."""
    labelled = [name for name in free if _holds_periods(cells, name)]
    found: list[tuple[str, ...]] = [(name,) for name in labelled]
    years = [name for name in labelled if _is_numeric(cells, name) and _words(name) & YEARS]
    others = [name for name in free if name not in labelled]
    parts = [name for name in others if _head_word(name) in MONTHS | QUARTERS | PERIODS]
    found += [(year, part) for year in years[:1] for part in parts]
    if _column_named(others, WEEKS | DAYS):  # the rows are finer than these periods
        return ()
    return max(found, key=lambda names: _count(cells, names), default=())


def _holds_periods(cells: Cells, name: str) -> bool:
    """Whether a column has labels such as 2024-01. Numbers such as 2024 need a fitting name."""
    own = _words(name) - FORMATS - FILLERS - {"fiscal", "financial", "calendar", "column"}
    is_named = own <= YEARS | QUARTERS | MONTHS | PERIODS | TIMES or _head_word(name) in PERIODS
    return are_period_labels(cells.sample(name)) and (is_named or not _is_numeric(cells, name))


def _count(cells: Cells, names: tuple[str, ...]) -> int:
    """Count the distinct combinations of these columns in a sample of the rows."""
    some = sample_positions(len(cells))
    return len(pd.DataFrame({name: cells.at(name, some) for name in names}).drop_duplicates())


def _reads_as_times(cells: Cells, name: str) -> bool:
    """Whether most cells parse as times. A numeric column needs a time-like name, or none."""
    values, own = cells.sample(name).iloc[:200], _words(name)
    is_unnamed = own == {"column"} or (not own and stated_zone(name))
    is_named = is_unnamed or TIMES & own or any(word.endswith(ENDINGS) for word in own)
    if not values.str.contains(r"\d").any() or (_is_numeric(cells, name) and not is_named):
        return False
    if are_period_labels(values):
        return False
    readings = (to_times(values, order).clock for order in ("day-first", "month-first"))
    return any(2 * clock.count() > len(values) for clock in readings)


def _is_named_as_time(name: str) -> bool:
    return _words(name) - FORMATS - FILLERS <= TIMES


def _is_in_order(cells: Cells, name: str) -> bool:
    """Whether the first rows mostly rise or mostly fall, as times do and quantities do not."""
    first = cells.at(name, np.arange(min(SAMPLE_ROWS, len(cells))))
    changes = to_times(first, "").clock.diff().dt.total_seconds()
    rises, falls = (changes > 0).sum(), (changes < 0).sum()
    is_running_total = "to date" in " ".join(words(name))
    return bool(max(rises, falls) > 9 * min(rises, falls)) and not is_running_total


def _may_be_shuffled_times(cells: Cells, name: str) -> bool:
    return _head_word(name) in TIMES and _spread(_sampled_times(cells, name)) < LONGEST_SHUFFLED


def _head_word(name: str) -> str:
    """Return a column name's head noun: `date` in both `Order date` and `Date of sale`."""
    own = [word for word in words(without_zone(name)) if word not in FORMATS] or [""]
    if own[0] in DATES - {"data"} and not NO_CLOCKS & {*own}:
        return own[0]
    return "" if {"to", "per"} & {*own[-2:-1]} else own[-1]  # as in `Sales to date`


def _sampled_times(cells: Cells, name: str) -> pd.Series:
    return to_times(cells.at(name, sample_positions(len(cells))), "").clock


def _spread(values: pd.Series) -> timedelta:
    return pd.TimedeltaIndex(values.quantile([0.1, 0.9]).diff())[1]


def _main_time(cells: Cells, names: list[str]) -> str:
    """Choose the main time column: the finest, a period's start, or one named like `date`."""
    distinct = {name: cells.sample(name).nunique() for name in names}
    plain = [name for name in names if _words(name) <= TIMES]
    finest = [name for name in names if 2 * distinct[name] > max(distinct.values())]
    # A wrong choice shows later as clashing rows, but not in an event log, so ask more there.
    rivals = [name for name in names if distinct[name] > 1] if cells.options.count_rows else finest
    rivals = list(dict.fromkeys([*finest, *rivals, *plain]))
    if len(rivals) == 1:
        return rivals[0]
    some = sample_positions(len(cells))
    times = pd.DataFrame({name: cells.times(name).clock.iloc[some] for name in rivals})
    if (times.max(axis=1) - times.min(axis=1)).median() < DAY:
        return _start_time(cells, times[finest])
    several = f"{cells.name} has several times, {quoted(rivals)}"
    require(len(plain) == 1, f"{several}: name one with {option('time')}")
    return plain[0]


def _start_time(cells: Cells, times: pd.DataFrame) -> str:
    """Choose the earliest column. If the same time is there in UTC and locally, choose one.

    With a time zone set, UTC wins, as it converts without doubt. Otherwise the local clock does.
    """
    names = sorted(map(str, times), key=lambda name: times[name].mean())
    fixed = [name for name in names if _has_fixed_offset(cells, name)]
    local = [name for name in names if name not in fixed]
    if not (fixed and local):
        return names[0]
    pair = [fixed[0], local[0]] if cells.options.timezone else [local[0], fixed[0]]
    apart = (times[pair[0]] - times[pair[1]]).dropna().dt.total_seconds()
    if (apart % 900).any():  # all zones are whole quarters of an hour apart
        return names[0]
    return min(pair, key=lambda name: bool(ENDS & _words(name)))


def _has_fixed_offset(cells: Cells, name: str) -> bool:
    zone = stated_zone(name)
    return bool((zone and not zone.place) or (cells.times(name).offset == 0).mean() > 0.99)


def _time_of_day(cells: Cells, free: list[str], date: str) -> tuple[str, ...]:
    ranks, clock_words, date_words = {}, HOURS | CLOCKS, _words(date)
    for name in free:
        values, own = cells.sample(name), _words(name)
        times = to_clock_times(values)
        if times.count() < 0.9 * len(values) or times.nunique() < 2:
            continue
        is_named = bool(own & clock_words) and own <= clock_words | FILLERS | date_words
        # Under any other name, it must be written as times, and be more than a few opening hours.
        is_written = not (_is_numeric(cells, name) or own & NO_CLOCKS) and times.nunique() >= 12
        # Only events happen at odd seconds. In a table of steps, those are durations.
        is_written &= cells.options.rule != "agree" or not (times.dt.total_seconds() % 60).any()
        if is_named or is_written:
            is_same_zone = _zone(name) == _zone(date)
            ranks[name] = is_named, is_same_zone, len(own & date_words), times.nunique()
    if not ranks:
        return ()
    hour = max(ranks, key=ranks.__getitem__)
    minute = _column_named(free, MINUTES) if _is_numeric(cells, hour) else ""
    return (hour, minute) if minute and cells.sample(minute).nunique() > 1 else (hour,)


def _is_numeric(cells: Cells, name: str) -> bool:
    return bool(looks_numeric(cells.sample(name).iloc[:200]).mean() > 0.5)


def _column_named(free: list[str], names: set[str]) -> str:
    return next((name for name in free if " ".join(words(without_zone(name))) in names), "")


def _words(name: str) -> set[str]:
    return {*words(without_zone(name))}


def _zone(name: str) -> tuple[float | None, str] | None:
    return (zone.offset, zone.place) if (zone := stated_zone(name)) else None
