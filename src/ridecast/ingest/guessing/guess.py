"""Completing a table's settings from its cells. Options that the user gave are never overruled."""

import fnmatch
from dataclasses import asdict, dataclass, replace

import numpy as np
import pandas as pd

from ridecast.ingest.cells import Cells, sample_positions
from ridecast.ingest.guessing import column_kinds
from ridecast.ingest.guessing.series_columns import find_series
from ridecast.ingest.guessing.time_columns import find_time
from ridecast.ingest.offsets import zone_column
from ridecast.ingest.row_times import read_times
from ridecast.ingest.values.text import clean, fold
from ridecast.series.checks.totals import all_totals
from ridecast.series.steps import months_apart
from ridecast.series.timezones import are_dates
from ridecast.settings.data import DataSettings, TableOptions
from ridecast.settings.errors import RidecastError, option, quoted, require
from ridecast.settings.spans import MONTH, spell

MAX_PAST_ONLY = 30  # in a wide table, every other counter would be a past-only covariate


@dataclass(frozen=True)
class Guess:
    settings: DataSettings
    unused: dict[str, str]  # the other columns, each with the reason
    likely_known: list[str]  # past-only columns that, by their names, people plan or forecast

    @property
    def reasons(self) -> list[str]:
        """A line for each reason why columns are unused, with the names of those columns."""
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
    time, series = spelled(cells, options.time), spelled(cells, options.series)
    known, target = spelled(cells, options.known), options.target
    is_pattern = len(target) == 1 and "*" in target[0] and not cells.has(target[0])
    target = () if options.count_rows or is_pattern else spelled(cells, target)
    time = time or find_time(cells, remaining(cells, target, series))
    clock, offset = read_times(cells, time, [])
    zone = options.timezone or ("UTC" if (offset == 0).sum() == clock.count() else "")
    dates = cells.date_order(time[0])  # kept, so that a few future rows are read as the history was
    settings = replace(options, time=time, series=series, known=known, timezone=zone, dates=dates)
    if options.count_rows:
        return _guess_event_log(cells, settings, clock)

    totals: list[str] = []
    if not target:
        free = remaining(cells, time, series, known)
        matches = _targets_like(cells, options.target[0], free, clock)
        some = sample_positions(len(cells))
        totals = all_totals(pd.concat({n: pd.Series(cells.numbers(n)[some]) for n in matches}))
        target = tuple(name for name in matches if name not in totals)
    if not series and options.duplicates == "agree":
        series = find_series(cells, remaining(cells, time, target, known), clock, target[0])
    return _with_covariates(cells, replace(settings, target=target, series=series), clock, totals)


def _guess_event_log(cells: Cells, options: TableOptions, clock: pd.Series) -> Guess:
    """Complete the settings of an event log, whose other columns cannot serve as covariates."""
    columns = quoted(filter(cells.has, options.target))
    require(not columns, f"--count-rows counts rows: to add up {columns}, give --duplicates sum")
    months = months_apart(clock.dropna())
    step = options.step or (spell(months * MONTH) if months else "1d" if are_dates(clock) else "1h")
    options = replace(options, target=options.target or ("rows",), step=step)
    others = remaining(cells, options.time, options.series)
    unused = dict.fromkeys(others, "describes single events")
    return Guess(DataSettings(path="", numbers=options.known, **asdict(options)), unused, [])


def _with_covariates(
    cells: Cells, options: TableOptions, clock: pd.Series, totals: list[str]
) -> Guess:
    for name in options.known:
        if column_kinds.is_number(cells, name) and column_kinds.is_row_counter(cells, name):
            raise RidecastError(f"{name!r} only counts the rows: leave it out of {option('known')}")
    codes = [cells.levels(name).cat.codes for name in options.series]
    series = np.zeros(len(cells), np.int8) if not codes else codes[0].to_numpy()
    if len(codes) > 1:
        series = codes[0].groupby(codes).ngroup().to_numpy()
    twice = [name for name in cells.header if name not in cells.readable]
    unused = dict.fromkeys(twice, "its name is there twice")
    unused |= dict.fromkeys(totals, "the total of other columns")
    past: list[str] = []
    zone = zone_column(cells, options.time)
    for name in remaining(cells, options.columns, (*totals, zone)):
        if len(past) == MAX_PAST_ONLY:
            unused[name] = f"beyond the first {MAX_PAST_ONLY} past-only columns"
        elif reason := column_kinds.why_unused(cells, name, clock, series):
            unused[name] = reason
        else:
            past += [name]
    covariates = [name for name in cells.readable if name in past or name in options.known]
    numbers = tuple(name for name in covariates if column_kinds.is_number(cells, name))
    categories = tuple(name for name in covariates if name not in numbers)
    settings = DataSettings(path="", numbers=numbers, categories=categories, **asdict(options))
    return Guess(settings, unused, list(filter(column_kinds.is_named_as_planned, past)))


def spelled(cells: Cells, typed: tuple[str, ...]) -> tuple[str, ...]:
    """Match the user's column names to the header's, rejoining any split at a comma."""
    spellings = {fold(name): name for name in cells.header} | {name: name for name in cells.header}
    names, rest = [], list(typed)
    while rest:
        joined = [clean(",".join(rest[:count])) for count in range(1, min(len(rest), 5) + 1)]
        count = max((at for at, name in enumerate(joined) if cells.has(name)), default=0)
        cells.require_columns([joined[count]])
        names += [spellings.get(joined[count]) or spellings[fold(joined[count])]]
        del rest[: count + 1]
    return tuple(names)


def _targets_like(cells: Cells, pattern: str, free: list[str], clock: pd.Series) -> tuple[str, ...]:
    matches = (name for name in free if fnmatch.fnmatchcase(fold(name), fold(pattern)))
    names = tuple(name for name in matches if column_kinds.may_be_demand(cells, name, clock))
    require(names, f"{cells.name} has no column of numbers like {pattern!r}: {quoted(free)}")
    return names


def remaining(cells: Cells, *taken: tuple[str, ...]) -> list[str]:
    """List the columns that are in none of these groups of names."""
    names = {*some for some in taken}
    return [name for name in cells.readable if name not in names]
