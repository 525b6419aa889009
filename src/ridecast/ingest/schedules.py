"""Schedules: files that hold known covariates and no target, such as a list of prices."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ridecast.ingest.cells import Cells
from ridecast.ingest.future import read_known
from ridecast.ingest.values.text import fold, words
from ridecast.series.grid import DAY, Grid, Mask, Positions
from ridecast.series.limits import require_grid
from ridecast.series.panel import MAX_REACH
from ridecast.series.rows import PARTIAL, REPEAT, TARGET, Finding, times_of
from ridecast.series.table import Table
from ridecast.settings.data import DataSettings
from ridecast.settings.errors import quoted, require

OCCASIONS = re.compile(r"promo\w*|(discount|offer|deal|event|campaign|holiday)s?")
NO_OCCASION = "none"  # as a category. As a number it is 0
MOST_UNEVEN = 1.15  # the longest gap over the shortest in evenly spaced rows, as of months


def without_schedules(cells: Cells, data: DataSettings) -> tuple[Cells, DataSettings, list[Cells]]:
    """Return the cells that hold demand, the settings for these alone, and the schedules."""
    each = [Cells([sheet], cells.options) for sheet in cells.sheets if len(sheet.rows)]
    of_demand = [one for one in each if any(map(one.has, (TARGET, *data.target)))]
    lacking = [name for name in data.known if not any(one.has(name) for one in of_demand)]
    schedules = [one for one in each if one not in of_demand and _is_schedule(one, lacking, data)]
    if len(schedules) in (0, len(each)):
        return cells, data, []
    demand = Cells([one.sheets[0] for one in each if one not in schedules], cells.options)
    numbers, categories, known = (
        tuple(name for name in names if name not in data.known or demand.has(name))
        for names in (data.numbers, data.categories, data.known)
    )
    by_columns: dict[tuple[bool, ...], list[Any]] = {}  # such as the price lists of several years
    for one in schedules:
        by_columns.setdefault(
            tuple(map(one.has, data.series + data.attributes + data.known)), []
        ).extend(one.sheets)
    options = replace(data, numbers=numbers, categories=categories, known=known)
    return demand, options, [Cells(sheets, cells.options) for sheets in by_columns.values()]


def with_schedules(table: Table, schedules: list[Cells], data: DataSettings) -> Table:
    """Add the schedules' covariates to the table, and rows for the coming steps that they reach."""
    listings = [read_known(cells, data, table, is_strict=False) for cells in schedules]
    last_times = [_last_time(times_of(one), table.grid) for one in listings if len(one)]
    rows = _extended(table, max(last_times, default=table.grid.start))
    for cells, listing in zip(schedules, listings, strict=True):
        for name in filter(cells.has, data.known):
            values, is_occasion, holds = _at_rows(listing[name].dropna(), rows, table.grid)
            require(
                values.notna().any(),
                f"{cells.name} has no row for a series and time of {table.name}, in {name!r}",
            )
            filling = _filling(rows, listing[name]) if is_occasion else rows.get(name)
            rows = rows.assign(**{name: _filled(values, filling)})
            rule = "holds until its next row" if holds.any() else "is nothing without a row"
            if is_occasion and holds.any() and not holds.all():
                rule += " in series that have rows of 0, and only on the listed steps in others"
            text = f"From {cells.name}, {name!r} {rule}."
            table.findings += [Finding("schedule", int(listing[name].count()), text)]
    lacking = quoted(name for name in data.covariates if name not in rows)
    require(not lacking, f"{table.name} has no column {lacking}")
    names = [TARGET, REPEAT, *data.covariates, *[PARTIAL] * (PARTIAL in rows)]
    return table.with_rows(rows[names], data)


def _is_schedule(cells: Cells, lacking: list[str], data: DataSettings) -> bool:
    """Tell a schedule from a file of demand whose target is misnamed, which must be refused.

    A schedule has a known covariate that the files of demand are `lacking`, or no other column.
    """
    others = set(map(fold, cells.header)) - set(map(fold, data.columns))
    return any(map(cells.has, lacking if others else data.known))


def _extended(table: Table, last_time: pd.Timestamp) -> pd.DataFrame:
    """Return the table's rows, and empty ones for each series from its end up to a time."""
    rows, grid = table.rows, table.grid
    end = grid.position(times_of(rows).max()) + 1
    stop = min(int(grid.floor(pd.DatetimeIndex([last_time]))[0]) + 1, end + MAX_REACH)
    if stop <= end:
        return rows
    require_grid(len(names := rows.index.unique("series")), grid, stop)
    index = pd.MultiIndex.from_product(
        [names, grid.times(np.arange(end, stop))], names=rows.index.names
    )
    empty = pd.DataFrame(dict.fromkeys(rows.select_dtypes(bool), False), index)
    empty = empty.reindex(columns=rows.columns).astype(rows.dtypes)
    return pd.concat([rows, empty]).sort_index(kind="stable")


def _are_days(times: pd.DatetimeIndex, grid: Grid) -> bool:
    """Whether a schedule gives dates to a table of shorter steps. Each then covers its day."""
    return grid.is_subdaily and times.is_normalized


def _last_time(times: pd.DatetimeIndex, grid: Grid) -> pd.Timestamp:
    last = pd.Timestamp(times.max())
    return last + DAY - pd.Timedelta("1us") if _are_days(times, grid) else last


def _at_rows(listed: pd.Series, rows: pd.DataFrame, grid: Grid) -> tuple[pd.Series, bool, Mask]:
    """Return a schedule's column at a table's rows, and whether it lists only special occasions.

    Also mask the listed series in which a value holds until the next row. An occasion does so
    only in a series that lists its ends.
    """
    index: Any = rows.index
    grid = grid.by_day() if _are_days(times_of(listed), grid) else grid
    steps, listed_steps = grid.floor(index.levels[1])[index.codes[1]], grid.floor(times_of(listed))
    series = index.levels[0].get_indexer(listed.index.get_level_values("series"))
    is_end = listed.isin([0, "0", "no", "false", NO_OCCASION]).to_numpy()
    name = words(str(listed.name))
    is_named = any(map(OCCASIONS.fullmatch, name))
    is_occasion = (is_named or listed[~is_end].nunique() == 1) and "price" not in name
    holds = np.full(len(index.levels[0]), not is_occasion)
    if is_occasion:
        entries = {"series": series, "step": listed_steps, "value": listed.array, "is_end": is_end}
        holds[_series_with_end_rows(pd.DataFrame(entries)[series >= 0])] = True
    is_used = (series >= 0) & (listed_steps <= steps.max()) & (holds[series] | (listed_steps >= 0))
    numbers = np.full((len(holds), steps.max() + 1), -1, np.int32)
    np.maximum.at(
        numbers, (series[is_used], listed_steps[is_used].clip(0)), np.flatnonzero(is_used)
    )
    numbers[holds] = np.maximum.accumulate(numbers[holds], axis=1)
    values = listed.array.take(numbers[index.codes[0], steps], allow_fill=True)
    return pd.Series(values, index), is_occasion, holds[np.unique(series[series >= 0])]


def _series_with_end_rows(entries: pd.DataFrame) -> Positions:
    """Find the series that list each promotion's start and a 0 after its end.

    Others list every promoted step. They repeat a value at least as often as they have a 0, so one
    stray 0 does not count. Evenly spaced rows with 0s, such as one for each week, always count.
    """
    entries = entries.sort_values(["series", "step"])
    before = entries.groupby("series").shift()
    entries["is_repeat"] = (entries["value"] == before["value"]) & ~entries["is_end"]
    gaps = (entries["step"] - before["step"]).groupby(entries["series"])
    counts = entries.groupby("series")[["is_end", "is_repeat"]].sum()
    is_even = (gaps.max() <= MOST_UNEVEN * gaps.min()) & (counts["is_end"] > 0)
    return counts.index[(counts["is_end"] > counts["is_repeat"]) | is_even].to_numpy()


def _filling(rows: pd.DataFrame, listed: pd.Series) -> pd.Series:
    """Return what holds between occasions: nothing, or before the first, the table's own value."""
    nothing = 0 if pd.api.types.is_numeric_dtype(listed) else NO_OCCASION
    if listed.name not in rows:
        return pd.Series(nothing, rows.index)
    own = rows[listed.name].astype(object if nothing else float)
    return own.where(own.notna() & (times_of(rows) < times_of(listed.dropna()).min()), nothing)


def _filled(values: pd.Series, filling: pd.Series | None) -> pd.Series:
    if filling is None:
        return values
    if pd.api.types.is_numeric_dtype(values):
        return values.where(values.notna().to_numpy(), np.asarray(filling))
    texts = np.where(values.notna(), values.astype(object), np.asarray(filling, object))
    return pd.Series(pd.Categorical(texts, ordered=True), values.index)
