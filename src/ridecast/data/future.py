"""Adding the known covariates of the coming steps to a history."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ridecast.base.errors import RidecastError, require
from ridecast.data.clock import spell
from ridecast.data.ingest import REPEAT, tidy, times_of, with_plain_index
from ridecast.data.panel import Panel

SOURCE = "the future rows"


def with_future(panel: Panel, future: pd.DataFrame) -> pd.DataFrame:
    """Only known covariates after the last target are read. Without a series column, a row holds
    for every series. Where both tables have a value, the future's is the newer and wins.
    """
    history, data, grid = panel.table, panel.settings.data, panel.grid
    require(data.known, "future rows have no effect, as data.known names no covariate")
    future = with_plain_index(future)
    given = tuple(name for name in data.known if name in future)
    require(given, f"{SOURCE} have none of the known covariates: {', '.join(data.known)}")
    settings = replace(
        data,
        series=data.series if data.series in future else "",
        target=data.target if data.series in future else data.target[:1],
        numbers=tuple(name for name in data.numbers if name in given),
        categories=tuple(name for name in data.categories if name in given),
        known=given,
    )
    rows = tidy(future.assign(**dict.fromkeys(data.target, np.nan)), settings, SOURCE)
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
    if not settings.series:
        rows = pd.concat(dict.fromkeys(panel.series, rows.droplevel("series")), names=["series"])
    if strangers := list(rows.index.unique("series").difference(list(panel.series))):
        raise RidecastError(
            f"{SOURCE} name a series that the history lacks, {strangers[0]!r}: correct it or, for "
            "a new one, add a row with an empty target to the history"
        )
    new, old = (table.set_index(REPEAT, append=True) for table in (rows, history))
    return new.combine_first(old).sort_index().reset_index(REPEAT)[history.columns]
