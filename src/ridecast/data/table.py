"""The tidy table: typed, in order, and one row for each series and time.

Its index is (series, time), with times on the local clock. Its columns are TARGET, REPEAT and the
covariates. An empty cell is NaN.
"""

from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd

from ridecast.base.files import digest, to_json
from ridecast.data.clock import Mask, usual_distance

# Names that no header has, since headers are stripped of spaces.
TARGET = " target"
REPEAT = " repeat"  # marks the second pass through the hour in which clocks go back
SERIES, TIME = " series", " time"  # columns until the rows are tidy, and then the index


def in_order(rows: pd.DataFrame) -> pd.DataFrame:
    """By series and time. Rows with the same of both keep their order."""
    series, times = rows[SERIES].cat.codes.to_numpy(), instants(rows)
    # Most files are in time order within each series, which spares the costly sort.
    order = series.argsort(kind="stable")
    if ((np.diff(times[order]) < 0) & (np.diff(series[order]) == 0)).any():
        order = np.lexsort((times, series))
    return rows.take(order)


def instants(rows: pd.DataFrame) -> np.ndarray:
    """A number for each time, with the two passes of a repeated hour apart."""
    return np.asarray(2 * rows[TIME].to_numpy().view(np.int64) + rows[REPEAT].to_numpy())


def indexed(rows: pd.DataFrame) -> pd.DataFrame:
    """The tidy table, from rows that are in order."""
    series = rows[SERIES].cat.remove_unused_categories().cat
    codes, times = pd.factorize(rows[TIME], sort=True)
    levels: Any = [series.categories, times]
    places: Any = [series.codes, codes]
    index = pd.MultiIndex(levels, places, names=["series", "time"], verify_integrity=False)
    table = rows.drop(columns=[SERIES, TIME]).set_axis(index)
    return table.astype(dict.fromkeys(table.select_dtypes("category"), "str"))


def times_of(table: pd.DataFrame) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(table.index.get_level_values("time"))


def continues_series(table: pd.DataFrame) -> Mask:
    """For each row but the first, whether the one before it is of the same series."""
    return np.asarray(np.diff(table.index.codes[0]) == 0)  # type: ignore[attr-defined]


def usual_step(table: pd.DataFrame) -> timedelta | None:
    return usual_distance(times_of(table).to_numpy(), continues_series(table))


def table_hash(table: pd.DataFrame) -> str:
    """Identifies the values that a run used, however the file spelled or ordered them."""
    rows = pd.util.hash_pandas_object(table).to_numpy()
    return digest(to_json(list(table.columns)) + rows.tobytes())
