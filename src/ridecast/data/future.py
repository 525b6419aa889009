"""Adding the known covariates of the coming steps to a history."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ridecast.base.errors import require
from ridecast.base.settings import DataSettings
from ridecast.data.ingest import REPEAT, TARGET, tidy, times_of, with_plain_index

SOURCE = "the future rows"


def with_future(
    history: pd.DataFrame, future: pd.DataFrame, data: DataSettings, horizon: pd.DatetimeIndex
) -> pd.DataFrame:
    """Only known covariates after the last target are read. Without a series column, a row holds
    for every series. Where both tables have a value, the future's is the newer and wins.
    """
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
    times, last_target = times_of(rows), times_of(history.dropna(subset=TARGET)).max()
    require(
        times.isin(horizon).any(),
        f"{SOURCE} run from {times.min()} to {times.max()}, and none is a step of the horizon, "
        f"which runs from {horizon[0]} to {horizon[-1]}",
    )
    rows = rows[(times > last_target) & (times <= horizon[-1])]
    if not settings.series:
        names = history.index.unique("series")
        rows = pd.concat(dict.fromkeys(names, rows.droplevel("series")), names=["series"])
    new, old = (table.set_index(REPEAT, append=True) for table in (rows, history))
    return new.combine_first(old).sort_index().reset_index(REPEAT)[history.columns]
