"""Whole settings from a table and its user's options. What the user said is never overruled."""

import fnmatch
from dataclasses import asdict, dataclass, replace

import numpy as np
import pandas as pd

from ridecast.ingest.cells import Cells
from ridecast.ingest.guessing.column_kinds import (
    is_number,
    is_row_counter,
    may_be_demand,
    may_be_known,
    why_unused,
)
from ridecast.ingest.guessing.samples import places
from ridecast.ingest.guessing.series_columns import find_series
from ridecast.ingest.guessing.time_columns import find_time
from ridecast.ingest.row_times import read_times
from ridecast.ingest.values.text import clean, fold
from ridecast.series.checks.totals import all_totals
from ridecast.series.timezones import are_dates
from ridecast.settings.data import DataSettings, TableOptions
from ridecast.settings.errors import option, quoted, require

MOST_PAST_ONLY = 30  # as in a wide table, where they are the other counters


@dataclass(frozen=True)
class Guess:
    settings: DataSettings
    unused: dict[str, str]  # the other columns, each with the reason
    likely_known: list[str]  # past-only columns that, by their names, people plan or forecast

    @property
    def reasons(self) -> list[str]:
        """A line for each, with its columns."""
        names: dict[str, list[str]] = {}
        for name, reason in self.unused.items():
            names.setdefault(reason, []).append(name)
        return [f"{quoted(alike)}: {reason}" for reason, alike in names.items()]


def guess(cells: Cells, options: TableOptions) -> Guess:
    require(
        options.target or options.count_rows,
        f"name the column to forecast with --target, or give --count-rows for a log of events: "
        f"{cells.name} has {cells.listing}",
    )
    time, series, known = (
        _spelled(cells, n) for n in (options.time, options.series, options.known)
    )
    is_pattern = options.count_rows or _is_pattern(cells, options.target)
    target = () if is_pattern else _spelled(cells, options.target)
    time = time or find_time(cells, _free(cells, target, series))
    clock, offset = read_times(cells, time, [])
    zone = options.timezone or ("UTC" if (offset == 0).sum() == clock.count() else "")
    dates = cells.date_order(time[0])  # kept, so that a few future rows are read as the history was
    settings = replace(options, time=time, series=series, known=known, timezone=zone, dates=dates)
    if options.count_rows:
        return _of_log(cells, settings, clock)

    totals: list[str] = []
    if not target:
        matches = _matching(cells, options.target[0], _free(cells, time, series, known), clock)
        totals = _totals(cells, matches)
        target = tuple(name for name in matches if name not in totals)
    if not series and options.duplicates == "agree":
        series = find_series(cells, _free(cells, time, target, known), clock, target[0])
    return _with_covariates(cells, replace(settings, target=target, series=series), clock, totals)


def _of_log(cells: Cells, options: TableOptions, clock: pd.Series) -> Guess:
    """What a log says about an event is not known before it, nor for a step without one."""
    columns = quoted(filter(cells.has, options.target))
    require(not columns, f"--count-rows counts rows: to add up {columns}, give --duplicates sum")
    step = options.step or ("1d" if are_dates(clock) else "1h")
    options = replace(options, target=options.target or ("rows",), step=step)
    unused = dict.fromkeys(_free(cells, options.time, options.series), "describes single events")
    return Guess(DataSettings(path="", numbers=options.known, **asdict(options)), unused, [])


def _with_covariates(
    cells: Cells, options: TableOptions, clock: pd.Series, totals: list[str]
) -> Guess:
    for name in options.known:
        require(
            not (is_number(cells, name) and is_row_counter(cells, name)),
            f"{name!r} only counts the rows: leave it out of {option('known')}",
        )
    codes = [cells.levels(name).cat.codes for name in options.series]
    series = np.zeros(len(cells), np.int8) if not codes else codes[0].to_numpy()
    if len(codes) > 1:
        series = codes[0].groupby(codes).ngroup().to_numpy()
    unused = {
        name: "its name is there twice" for name in cells.header if name not in cells.readable
    }
    unused |= dict.fromkeys(totals, "the total of other columns")
    past: list[str] = []
    for name in _free(cells, options.columns, tuple(totals)):
        if len(past) == MOST_PAST_ONLY:
            unused[name] = f"beyond the first {MOST_PAST_ONLY} past-only columns"
        elif reason := why_unused(cells, name, clock, series):
            unused[name] = reason
        else:
            past += [name]
    covariates = [name for name in cells.readable if name in past or name in options.known]
    numbers = tuple(name for name in covariates if is_number(cells, name))
    categories = tuple(name for name in covariates if name not in numbers)
    settings = DataSettings(path="", numbers=numbers, categories=categories, **asdict(options))
    return Guess(settings, unused, list(filter(may_be_known, past)))


def _spelled(cells: Cells, typed: tuple[str, ...]) -> tuple[str, ...]:
    """As the header has them. A name with a comma in it was typed as two."""
    spellings = {fold(name): name for name in cells.header} | {name: name for name in cells.header}
    names, rest = [], list(typed)
    while rest:
        joined = [clean(",".join(rest[:count])) for count in range(1, min(len(rest), 5) + 1)]
        count = max((at for at, name in enumerate(joined) if cells.has(name)), default=0)
        cells.require_columns([joined[count]])
        names += [spellings.get(joined[count]) or spellings[fold(joined[count])]]
        del rest[: count + 1]
    return tuple(names)


def _is_pattern(cells: Cells, target: tuple[str, ...]) -> bool:
    return len(target) == 1 and "*" in target[0] and not cells.has(target[0])


def _matching(cells: Cells, pattern: str, free: list[str], clock: pd.Series) -> tuple[str, ...]:
    matches = (name for name in free if fnmatch.fnmatchcase(fold(name), fold(pattern)))
    names = tuple(name for name in matches if may_be_demand(cells, name, clock))
    require(names, f"{cells.name} has no column of numbers like {pattern!r}: {quoted(free)}")
    return names


def _totals(cells: Cells, names: tuple[str, ...]) -> list[str]:
    """Those among these columns that add up others."""
    some = places(cells)
    return all_totals(pd.concat({name: pd.Series(cells.numbers(name)[some]) for name in names}))


def _free(cells: Cells, *taken: tuple[str, ...]) -> list[str]:
    names = {*some for some in taken}
    return [name for name in cells.readable if name not in names]
