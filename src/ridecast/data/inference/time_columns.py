"""Which columns hold the time."""

import pandas as pd

from ridecast.base.errors import require
from ridecast.data.clock import are_dates
from ridecast.data.findings import option, quoted
from ridecast.data.inference.sampling import sample, words
from ridecast.data.reading.cells import Cells
from ridecast.data.reading.numbers import looks_numeric
from ridecast.data.reading.times import to_clock_times, to_times

YEAR = {"year", "yr", "yyyy", "jahr", "année", "annee", "año", "ano", "anno", "jaar"}
MONTH = {"month", "mnth", "mo", "mm", "monat", "mois", "mes", "mês", "mese", "maand"}
DAY = {"day", "dy", "dd", "month day", "day of month", "tag", "jour", "día", "dia", "giorno", "dag"}
HOUR = {"hour", "hr", "hh", "he", "stunde", "uhrzeit", "heure", "hora", "ora", "uur"}
MINUTE = {"minute", "min", "minuto", "minuut"}
TIME = ("time", "date", "stamp", "epoch", "day", "datum", "zeit", "fecha", "data", "ds", "dt", "ts")


def find_time(cells: Cells, free: list[str]) -> tuple[str, ...]:
    """The finest column of dates or times, or else a year, month and day; and any hour."""
    detail = {name: sample(cells, name).nunique() for name in free if holds_times(cells, name)}
    if detail:
        finest = [name for name, count in detail.items() if 2 * count > max(detail.values())]
        # Of a start and an end, the start.
        name = min(finest, key=lambda one: cells.times(one).clock.iloc[:10_000].mean())
        clock = cells.times(name).clock
        has_hours = not are_dates(clock) or clock.dropna().is_unique
        return (name,) if has_hours else (name, *_time_of_day(cells, free))
    date = tuple(filter(None, (_named(free, names) for names in (YEAR, MONTH, DAY))))
    require(
        len(date) == 3,
        f"{cells.name} has no column of dates or times such as 2011-01-31 17:00 among "
        f"{quoted(cells.header)}: name it with {option('time')}",
    )
    return date + _time_of_day(cells, free)


def holds_times(cells: Cells, name: str) -> bool:
    """Numbers count, as 20240131 or as Unix time, only under a name that says so."""
    values = sample(cells, name).iloc[:200]
    if not values.str.contains(r"\d").any():
        return False
    if looks_numeric(values).all() and not any(word.endswith(TIME) for word in words(name)):
        return False
    readings = (to_times(values, order).clock for order in ("day-first", "month-first"))
    return any(2 * clock.count() > len(values) for clock in readings)


def _time_of_day(cells: Cells, free: list[str]) -> tuple[str, ...]:
    hours = [name for name in free if _holds_hours(name, sample(cells, name))]
    if not hours:
        return ()
    hour = max(hours, key=_is_named_as_hour)
    minute = _named(free, MINUTE) if looks_numeric(sample(cells, hour)).all() else ""
    return (hour, minute) if minute and sample(cells, minute).nunique() > 1 else (hour,)


def _holds_hours(name: str, values: pd.Series) -> bool:
    times = to_clock_times(values)
    if times.count() < 0.9 * len(values) or times.nunique() < 2:
        return False
    if _is_named_as_hour(name):
        return True
    if not looks_numeric(values).any():  # written as times, and more than a few opening hours
        return times.nunique() >= 12 and not {"sunrise", "sunset", "duration"} & {*words(name)}
    return False


def _is_named_as_hour(name: str) -> bool:
    return bool(HOUR & {*words(name)[:1], *words(name)[-1:]}) or words(name) in (["time"], ["zeit"])


def _named(free: list[str], names: set[str]) -> str:
    return next((name for name in free if " ".join(words(name)) in names), "")
