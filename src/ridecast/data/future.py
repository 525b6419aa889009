"""Adding the known covariates of the coming steps to a history."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ridecast.base.data_settings import DataSettings
from ridecast.base.durations import spell
from ridecast.base.errors import RidecastError, require
from ridecast.data.ingest import one_row_a_step
from ridecast.data.panel import Panel
from ridecast.data.reading.cells import Cells
from ridecast.data.reading.names import fold
from ridecast.data.table import PARTIAL, REPEAT, indexed, times_of
from ridecast.data.typed import typed_rows, with_targets

SOURCE = "the future rows"


def with_future(panel: Panel, future: Cells) -> pd.DataFrame:
    """Only known covariates after the last target are read. Without a series column, a row holds
    for every series. Where both tables have a value, the future's is the newer and wins.
    """
    history, data, grid = panel.table, panel.settings.data, panel.grid
    columns = history.columns.drop(PARTIAL, errors="ignore")
    future.options = replace(future.options, step=spell(grid.step))  # one row cannot show it
    is_by_series = any(map(future.has, data.series))
    rows = _tidy(future, data if is_by_series else replace(data, series=(), target=data.target[:1]))
    times, horizon = times_of(rows), grid.times(panel.end + panel.delay + np.arange(panel.horizon))
    is_on_grid = (times - grid.start) % grid.step == pd.Timedelta(0)
    require(
        is_on_grid.all(), f"{SOURCE} have times between the model's steps of {spell(grid.step)}"
    )
    require(
        times.isin(horizon).any(),
        f"{SOURCE} run from {times.min()} to {times.max()}, and none is a step of the horizon, "
        f"which runs from {horizon[0]} to {horizon[-1]}",
    )
    rows = rows[(times >= grid.time(panel.end)) & (times <= horizon[-1])]
    if is_by_series:
        spellings = {fold(name): name for name in panel.series}
        rows = rows.rename(lambda name: spellings.get(fold(name), name), level="series")
    else:
        rows = pd.concat(dict.fromkeys(panel.series, rows.droplevel("series")), names=["series"])
    if strangers := list(rows.index.unique("series").difference(list(panel.series))):
        raise RidecastError(
            f"{SOURCE} name a series that the history lacks, {strangers[0]!r}: correct it or, for "
            "a new one, add a row with an empty target to the history"
        )
    if (is_ahead := times_of(history) >= grid.time(panel.end)).any():
        new, old = (
            _as_text(one).set_index(REPEAT, append=True) for one in (rows, history[is_ahead])
        )
        rows = new.combine_first(old).reset_index(REPEAT)
        history = history[~is_ahead]
    return pd.concat([history, rows]).sort_index(kind="stable")[columns]


def _as_text(table: pd.DataFrame) -> pd.DataFrame:
    return table.astype(dict.fromkeys(table.select_dtypes("category"), "str"))


def _tidy(future: Cells, data: DataSettings) -> pd.DataFrame:
    require(data.known, "future rows have no effect, as data.known names no covariate")
    given = tuple(filter(future.has, data.known))
    require(given, f"{SOURCE} have none of the known covariates: {', '.join(data.known)}")
    settings = replace(
        data,
        numbers=tuple(name for name in data.numbers if name in given),
        categories=tuple(name for name in data.categories if name in given),
        known=given,
    )
    rows = typed_rows(future, settings, [])
    require(
        data.timezone or len(data.time) > 2 or future.times(data.time[0]).offset.isna().all(),
        f"{SOURCE} have offsets, and the model no data.timezone to place them in: leave them out, "
        "and write the times on the history's clock",
    )
    rows = with_targets(rows, settings, [np.nan] * len(settings.target))
    return indexed(one_row_a_step(rows, future, settings, []), None)
