"""Reading the known covariates of the coming steps, and adding them to a history."""

from collections.abc import Collection, Container
from dataclasses import replace

import numpy as np
import pandas as pd

from ridecast.ingest.cells import Cells
from ridecast.ingest.columns import KEY_SEPARATOR, typed_rows, with_targets
from ridecast.ingest.values.text import fold
from ridecast.series.checks.duplicates import one_row_a_step
from ridecast.series.panel import Panel
from ridecast.series.rows import SERIES, TIME, indexed, times_of
from ridecast.series.table import Table
from ridecast.settings.data import DataSettings
from ridecast.settings.errors import RidecastError, quoted, require

SOURCE = "the future rows"


def with_future(panel: Panel, future: Cells, data: DataSettings, ended: Collection[str]) -> Table:
    """Add the known covariates of a user's future rows to the panel's table.

    `ended` names series that the panel no longer holds, whose rows are of no use.
    """
    grid = panel.grid
    rows = read_known(future, data, panel.table, is_strict=not ended)
    times, horizon = times_of(rows), grid.times(panel.end + panel.delay + np.arange(panel.horizon))
    steps = grid.floor(times)
    require(
        np.isin(steps, grid.floor(horizon)).any(),
        f"{SOURCE} run from {times.min()} to {times.max()}, and none is a step of the horizon, "
        f"which runs from {horizon[0]} to {horizon[-1]}",
    )
    rows = rows[(steps >= panel.end) & (steps <= grid.position(horizon[-1]))]
    if ended:
        rows = rows[~rows.index.get_level_values("series").map(fold).isin([*map(fold, ended)])]
    if unknown := list(rows.index.unique("series").difference(list(panel.series))):
        raise RidecastError(
            f"{SOURCE} name a series that the history lacks, {unknown[0]!r}: correct it or, for "
            "a new one, add a row with an empty target to the history"
        )
    return panel.table.with_future(rows, grid.time(panel.end))


def read_known(cells: Cells, data: DataSettings, table: Table, is_strict: bool) -> pd.DataFrame:
    """Read rows of known covariates, indexed by series and time.

    A row holds for every series that has its keys and attributes, and so for all if it has none.
    If `is_strict`, a row that holds for no series is refused.
    """
    cells.options = replace(cells.options, step=str(table.grid))  # one row cannot show the step
    series = table.rows.index.unique("series")
    if data.series and all(map(cells.has, data.series)):
        spellings = {fold(name): name for name in series}
        rows = _read(cells, data)
        return rows.rename(lambda name: spellings.get(fold(name), name), level="series")
    _refuse_misnamed_key(cells, data, table)
    keys = tuple(
        name
        for name in data.labels
        if cells.has(name) and name in table.labels and name not in data.known
    )
    rows = _read(cells, replace(_with_known_only(data), series=keys, target=data.target[:1]))
    if not keys:
        each = dict.fromkeys(map(str, series), rows.droplevel("series"))
        return pd.concat(each, names=["series"])
    own: pd.Series = table.labels.loc[series, list(keys)].agg(KEY_SEPARATOR.join, axis=1).map(fold)
    rows = rows.rename(fold, level="series").rename_axis(index={"time": TIME}).reset_index(TIME)
    unknown = quoted(rows.index.difference(pd.Index(own))[:1] if is_strict else [])
    require(not unknown, f"{cells.name}: no series has {unknown} as its {' and '.join(keys)}")
    rows = own.to_frame(SERIES).join(rows, SERIES, "inner").drop(columns=SERIES)
    return pd.DataFrame(rows.set_index(TIME, append=True).rename_axis(["series", "time"]))


def _with_known_only(data: DataSettings, among: Container[str] | None = None) -> DataSettings:
    """Drop the past-only covariates from the settings, and any known ones not `among` some."""
    known = tuple(name for name in data.known if among is None or name in among)
    numbers = tuple(name for name in data.numbers if name in known)
    categories = tuple(name for name in data.categories if name in known)
    return replace(data, numbers=numbers, categories=categories, known=known)


def _refuse_misnamed_key(cells: Cells, data: DataSettings, table: Table) -> None:
    """Refuse a further column that names series, as its rows would otherwise hold for all."""
    used = set(map(fold, data.columns + data.covariates))
    for key in (name for name in data.series if not cells.has(name)):
        names = table.labels.get(key, table.rows.index.unique("series"))
        texts = {fold(name) for name in names if not name.isdigit()}  # a number may be anything
        for column in (name for name in cells.readable if fold(name) not in used):
            is_key = cells.sample(column).map(fold).isin(texts).mean() > 0.5
            cause = f"{cells.name}: {column!r} holds the names of {key!r}"
            require(not is_key or len(set(names)) == 1, f"{cause}: give that column this name")


def _read(future: Cells, data: DataSettings) -> pd.DataFrame:
    cause = "future rows have no effect, as data.known names no covariate"
    require(data.known, f"{cause}. They have the columns {quoted(future.header)}")
    given = tuple(filter(future.has, data.known))
    require(given, f"{SOURCE} have none of the known covariates: {', '.join(data.known)}")
    settings = _with_known_only(data, given)
    rows = typed_rows(future, settings, [])
    require(
        data.timezone or len(data.time) > 2 or future.times(data.time[0]).offset.isna().all(),
        f"{SOURCE} have offsets, and the model no data.timezone to place them in: leave them out, "
        "and write the times on the history's clock",
    )
    rows = with_targets(rows, settings, [np.nan] * len(settings.target))
    return indexed(one_row_a_step(rows, future.source, settings, []), None)
