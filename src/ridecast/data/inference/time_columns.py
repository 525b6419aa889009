"""Which columns hold the time."""

import pandas as pd

from ridecast.base.errors import require
from ridecast.data.clock import DAY, are_dates
from ridecast.data.findings import option, quoted
from ridecast.data.inference.sampling import places, sample, words
from ridecast.data.reading.cells import Cells
from ridecast.data.reading.numbers import looks_numeric
from ridecast.data.reading.times import to_clock_times, to_times

YEARS = {"year", "yr", "yyyy", "jahr", "année", "annee", "año", "ano", "anno", "jaar"}
MONTHS = {"month", "mnth", "mo", "mm", "monat", "mois", "mes", "mês", "mese", "maand"}
DAYS = {"day", "dy", "dd", "month day", "day of month", "tag", "jour", "día", "dia", "dag"}
HOURS = {"hour", "hr", "hh", "he", "stunde", "heure", "hora", "ora", "uur"}
MINUTES = {"minute", "min", "minuto", "minuut"}
CLOCKS = {"time", "zeit", "uhrzeit"}
DATES = {"date", "datetime", "timestamp", "epoch", "datum", "fecha", "data", "ds", "dt", "ts"}
FILLERS = {"of", "day", "local", "start", "starting", "beginning", "ending"}
NO_CLOCKS = {"sunrise", "sunset", "duration", "length"}


def find_time(cells: Cells, free: list[str]) -> tuple[str, ...]:
    """A column of dates or times, or else a year, month and day; and any hour."""
    if candidates := [name for name in free if holds_times(cells, name)]:
        written = [name for name in candidates if not _is_numeric(cells, name)]
        name = _main_time(cells, written or candidates)
        clock = cells.times(name).clock
        is_whole = not are_dates(clock) or clock.dropna().is_unique
        return (name,) if is_whole else (name, *_time_of_day(cells, free, name))
    date = tuple(filter(None, (_named(free, names) for names in (YEARS, MONTHS, DAYS))))
    require(
        len(date) == 3,
        f"{cells.name} has no column of dates or times such as 2011-01-31 17:00 among "
        f"{quoted(cells.header)}: name it with {option('time')}. Months are too long a step",
    )
    return date + _time_of_day(cells, free, "")


def holds_times(cells: Cells, name: str) -> bool:
    """Numbers count, as 20240131 or as Unix time, only under a name that says so."""
    values = sample(cells, name).iloc[:200]
    is_named = (DATES | CLOCKS | DAYS) & {*words(name)}
    if not values.str.contains(r"\d").any() or (_is_numeric(cells, name) and not is_named):
        return False
    readings = (to_times(values, order).clock for order in ("day-first", "month-first"))
    return any(2 * clock.count() > len(values) for clock in readings)


def _main_time(cells: Cells, names: list[str]) -> str:
    """The finest and, of a start and an end, the start. Unrelated times need a telling name."""
    detail = {name: sample(cells, name).nunique() for name in names}
    plain = [name for name in names if {*words(name)} <= DATES | CLOCKS | DAYS]
    finest = [name for name in names if 2 * detail[name] > max(detail.values())]
    # A table with the wrong time has clashing rows. A log has no such check.
    rivals = [name for name in names if detail[name] > 1] if cells.options.count_rows else finest
    rivals = list(dict.fromkeys([*finest, *rivals, *plain]))
    if len(rivals) == 1:
        return rivals[0]
    times = pd.DataFrame({name: cells.times(name).clock.iloc[places(cells)] for name in rivals})
    if (times.max(axis=1) - times.min(axis=1)).median() < DAY:
        return min(finest, key=lambda name: times[name].mean())
    require(
        len(plain) == 1,
        f"{cells.name} has several times, {quoted(rivals)}: name one with {option('time')}",
    )
    return plain[0]


def _time_of_day(cells: Cells, free: list[str], date: str) -> tuple[str, ...]:
    ranks = {}
    for name in free:
        values, own = sample(cells, name), {*words(name)}
        times = to_clock_times(values)
        if times.count() < 0.9 * len(values) or times.nunique() < 2:
            continue
        is_named = bool(own & (HOURS | CLOCKS)) and own <= {*HOURS, *CLOCKS, *FILLERS, *words(date)}
        # Under any other name, it must be written as times, and be more than a few opening hours.
        is_written = not (_is_numeric(cells, name) or own & NO_CLOCKS) and times.nunique() >= 12
        if is_named or is_written:
            ranks[name] = is_named, len(own & {*words(date)}), times.nunique()
    if not ranks:
        return ()
    hour = max(ranks, key=ranks.__getitem__)
    minute = _named(free, MINUTES) if _is_numeric(cells, hour) else ""
    return (hour, minute) if minute and sample(cells, minute).nunique() > 1 else (hour,)


def _is_numeric(cells: Cells, name: str) -> bool:
    return bool(looks_numeric(sample(cells, name).iloc[:200]).mean() > 0.5)


def _named(free: list[str], names: set[str]) -> str:
    return next((name for name in free if " ".join(words(name)) in names), "")
