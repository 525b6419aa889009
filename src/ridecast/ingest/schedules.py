"""Schedules: files that hold known covariates and no target, such as a list of prices."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ridecast.ingest.cells import Cells
from ridecast.ingest.future import read_known
from ridecast.ingest.values.text import fold
from ridecast.series.limits import require_grid
from ridecast.series.panel import MAX_REACH
from ridecast.series.rows import PARTIAL, REPEAT, TARGET, Finding, times_of
from ridecast.series.table import Table
from ridecast.settings.data import DataSettings
from ridecast.settings.errors import quoted, require

OCCASIONS = re.compile("promo|discount|offer|deal|event|campaign|holiday", re.IGNORECASE)
NO_OCCASION = "none"  # as a category. As a number it is 0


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
        by_columns.setdefault(tuple(map(one.has, data.series + data.known)), []).extend(one.sheets)
    options = replace(data, numbers=numbers, categories=categories, known=known)
    return demand, options, [Cells(sheets, cells.options) for sheets in by_columns.values()]


def with_schedules(table: Table, schedules: list[Cells], data: DataSettings) -> Table:
    """Add the schedules' covariates to the table, and rows for the coming steps that they reach."""
    listings = [read_known(cells, data, table) for cells in schedules]
    last_times = [times_of(one).max() for one in listings if len(one)]
    rows = _extended(table, max(last_times, default=table.grid.start))
    index: Any = rows.index
    series, steps = index.codes[0], table.grid.floor(index.levels[1])[index.codes[1]]
    for cells, listing in zip(schedules, listings, strict=True):
        listed = index.levels[0].get_indexer(listing.index.get_level_values("series"))
        listed_steps = table.grid.floor(times_of(listing))
        is_used = (listed >= 0) & (listed_steps <= steps.max())
        require(is_used.any(), f"{cells.name} has no row for a series and time of {table.name}")
        for name in filter(cells.has, data.known):
            column, is_occasion = listing[name], _lists_occasions(name, listing[name])
            numbers = np.flatnonzero(is_used & column.notna() & ~(is_occasion & (listed_steps < 0)))
            places = np.full((len(index.levels[0]), steps.max() + 1), -1, np.int32)
            np.maximum.at(places, (listed[numbers], listed_steps[numbers].clip(0)), numbers)
            places = places if is_occasion else np.maximum.accumulate(places, axis=1)
            values = pd.Series(column.array.take(places[series, steps], allow_fill=True), index)
            rows = rows.assign(**{name: _filled(values, rows.get(name), is_occasion)})
            rule = (
                "is nothing on the steps without a row"
                if is_occasion
                else "holds until the next row"
            )
            table.findings += [
                Finding("schedule", len(numbers), f"From {cells.name}, {name!r} {rule}.")
            ]
    lacking = quoted(name for name in data.covariates if name not in rows)
    require(not lacking, f"{table.name} has no column {lacking}")
    names = [TARGET, REPEAT, *data.covariates, *[PARTIAL] * (PARTIAL in rows)]
    return table.with_rows(rows[names], data)


def _is_schedule(cells: Cells, lacking: list[str], data: DataSettings) -> bool:
    """Tell a schedule from a file of demand whose target is misnamed, which must be refused."""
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


def _lists_occasions(name: str, values: pd.Series) -> bool:
    """Whether a column lists only special steps, such as promotions, and never says `none`."""
    if values.isin([0, "0", "no", "false", NO_OCCASION]).any():
        return False
    return values.nunique() == 1 or bool(OCCASIONS.search(name))


def _filled(values: pd.Series, own: pd.Series | None, is_occasion: bool) -> pd.Series:
    """Fill a schedule's gaps: with nothing between occasions, or from the table's own column."""
    is_number = pd.api.types.is_numeric_dtype(values)
    filling = (0 if is_number else NO_OCCASION) if is_occasion else own
    if filling is None:
        return values
    if is_number:
        return values.where(values.notna().to_numpy(), np.asarray(filling))
    texts = np.where(values.notna(), values.astype(object), np.asarray(filling, object))
    return pd.Series(pd.Categorical(texts, ordered=True), values.index)
