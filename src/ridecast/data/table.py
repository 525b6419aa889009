"""The tidy table: typed, in order, and one row for each series and time.

Its index is (series, time), with times on the local clock. Its columns are TARGET, REPEAT and the
covariates, and PARTIAL if it has such a step. An empty cell is NaN.
"""

from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ridecast.base.files import digest, intact, to_json
from ridecast.data.clock import EPOCH, Grid, Mask, ticks_in
from ridecast.data.steps import infer_step

# Names that no header has, since headers are stripped of spaces.
TARGET = " target"
REPEAT = " repeat"  # marks the second pass through the hour in which clocks go back
PARTIAL = " partial"  # marks a step whose target is unknown as its rows cover only part of it
SERIES, TIME = " series", " time"  # columns until the rows are tidy, and then the index


def in_order(rows: pd.DataFrame) -> pd.DataFrame:
    """By series and time. Rows with the same of both keep their order."""
    # Most files are in time order within each series, which spares the costly sort.
    if not rows[SERIES].cat.codes.is_monotonic_increasing:
        rows = _taken(rows, series_codes(rows).argsort(kind="stable"))
    if (advances(rows) < 0).any():
        rows = _taken(rows, np.lexsort((rows[REPEAT], rows[TIME], series_codes(rows))))
    return rows


def _taken(rows: pd.DataFrame, order: np.ndarray) -> pd.DataFrame:
    """Column by column, in a third of the time that `DataFrame.take` needs."""
    columns = {name: column.array[order] for name, column in rows.items()}
    return pd.DataFrame(columns, rows.index[order], copy=False)


def series_codes(rows: pd.DataFrame) -> np.ndarray:
    return np.asarray(rows[SERIES].cat.codes)


def ticks(rows: pd.DataFrame) -> np.ndarray:
    return rows[TIME].to_numpy().view(np.int64)


def advances(rows: pd.DataFrame) -> np.ndarray:
    """For each row but the first: 1 if it is later or starts a series, -1 if earlier, or else 0."""
    times, repeat = ticks(rows), rows[REPEAT].to_numpy().view(np.int8)
    signs = (times[1:] > times[:-1]).view(np.int8) - (times[1:] < times[:-1]).view(np.int8)
    is_new_series = np.diff(series_codes(rows)) != 0
    return np.asarray(np.sign(4 * is_new_series.view(np.int8) + 2 * signs + np.diff(repeat)))


def indexed(rows: pd.DataFrame, step: timedelta | None) -> pd.DataFrame:
    """The tidy table, from rows that are in order and, given a step, on its grid."""
    times: pd.Index
    if step:  # then the times' places need neither sorting nor hashing
        first = rows[TIME].min()
        positions = ticks(rows) - ticks_in(first - EPOCH)
        positions //= ticks_in(step)
        is_used = np.zeros(positions.max() + 1, bool)
        is_used[positions] = True
        codes = positions if is_used.all() else (is_used.cumsum() - 1)[positions]
        times = Grid(first, step).times(np.flatnonzero(is_used))
    else:
        codes, times = pd.factorize(rows[TIME], sort=True)
    levels: Any = [rows[SERIES].cat.categories, times]
    places: Any = [series_codes(rows), codes]
    index = pd.MultiIndex(levels, places, names=["series", "time"], verify_integrity=False)
    return rows.drop(columns=[SERIES, TIME]).set_axis(index)


def load_table(path: Path) -> pd.DataFrame:
    with intact(path):
        table = pd.read_parquet(path)
    pa.default_memory_pool().release_unused()  # or it keeps twice the table's size
    return table


def times_of(table: pd.DataFrame) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(table.index.get_level_values("time"))


def continues_series(table: pd.DataFrame) -> Mask:
    """For each row but the first, whether the one before it is of the same series."""
    return np.asarray(np.diff(table.index.codes[0]) == 0)  # type: ignore[attr-defined]


def usual_step(table: pd.DataFrame) -> timedelta | None:
    return infer_step(times_of(table).to_numpy(), continues_series(table))


def table_hash(table: pd.DataFrame) -> str:
    """Identifies the values that a run used, however the file spelled or ordered them."""
    rows = pd.util.hash_pandas_object(table).to_numpy()
    return digest(to_json(list(table.columns)) + rows.tobytes())
