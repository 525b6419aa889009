"""Helpers for parsed rows before they become a Table: column names, sorting and indexing."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ridecast.series.grid import Grid, Mask
from ridecast.settings.data import DataSettings

# No header has these names, since headers are stripped of spaces.
SERIES, TIME, TARGET = " series", " time", " target"
REPEAT = " repeat"  # True for the second occurrence of the hour in which clocks go back
PARTIAL = " partial"  # marks a step whose target is unknown, as its rows cover only part of it
LABEL = " label "  # comes before the name of a key or an attribute, in the rows of `ridecast.read`


@dataclass(frozen=True)
class Finding:
    """Something that was left out, merged or added in reading a table, or that looks wrong."""

    kind: str  # docs/your-data.md lists them
    count: int  # of the rows, values or columns concerned
    text: str


class Source(NamedTuple):
    """Where rows came from, so that a message can point to one."""

    name: str
    place: Callable[[int], str]  # from a row's index to words such as "sales.csv, line 7"
    is_one_file: bool = True
    was_checked: bool = False  # true for the rows of a stored Table


def in_order(rows: pd.DataFrame) -> pd.DataFrame:
    """Sort rows by series and time. Rows that are equal in both keep their order."""
    # Most files are in time order within each series, which spares the costly sort.
    if not rows[SERIES].cat.codes.is_monotonic_increasing:
        rows = _taken(rows, series_codes(rows).argsort(kind="stable"))
    if (advances(rows) < 0).any():
        rows = _taken(rows, np.lexsort((rows[REPEAT], rows[TIME], series_codes(rows))))
    return rows


def _taken(rows: pd.DataFrame, order: np.ndarray) -> pd.DataFrame:
    """Reorder rows column by column, which is three times as fast as `DataFrame.take`."""
    columns = {name: column.array[order] for name, column in rows.items()}
    is_numbered = rows.index.equals(pd.RangeIndex(len(rows)))  # then the order is the new index
    index = pd.Index(order, copy=False) if is_numbered else rows.index[order]
    return pd.DataFrame(columns, index, copy=False)


def series_codes(rows: pd.DataFrame) -> np.ndarray:
    return np.asarray(rows[SERIES].cat.codes)


def advances(rows: pd.DataFrame) -> np.ndarray:
    """Compare each row with the previous: 1 if later or a new series, -1 if earlier, else 0."""
    times, repeat = rows[TIME].to_numpy().view(np.int64), rows[REPEAT].to_numpy().view(np.int8)
    signs = (times[1:] > times[:-1]).view(np.int8) - (times[1:] < times[:-1]).view(np.int8)
    is_new_series = np.diff(series_codes(rows)) != 0
    return np.asarray(np.sign(4 * is_new_series.view(np.int8) + 2 * signs + np.diff(repeat)))


def indexed(rows: pd.DataFrame, grid: Grid | None) -> pd.DataFrame:
    """Index sorted rows by (series, time). `grid`, if given, must start at their first time."""
    times: pd.Index
    if grid:  # then the times' places need neither sorting nor hashing
        positions = grid.floor(rows[TIME])
        is_used = np.zeros(positions.max() + 1, bool)
        is_used[positions] = True
        codes = positions if is_used.all() else (is_used.cumsum() - 1)[positions]
        times = grid.times(np.flatnonzero(is_used))
    else:
        codes, times = pd.factorize(rows[TIME], sort=True)
    levels: Any = [rows[SERIES].cat.categories, times]
    places: Any = [series_codes(rows), codes]
    index = pd.MultiIndex(levels, places, names=["series", "time"], verify_integrity=False)
    return rows.drop(columns=[SERIES, TIME]).set_axis(index)


def times_of(rows: pd.DataFrame | pd.Series) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(rows.index.get_level_values("time"))


def continues_series(rows: pd.DataFrame) -> Mask:
    """For each indexed row but the first, whether the row before it is of the same series."""
    return np.asarray(np.diff(rows.index.codes[0]) == 0)  # type: ignore[attr-defined]


def tidy_settings(settings: DataSettings) -> DataSettings:
    """Return settings for rereading a Table's rows, without aggregating or adding zeros again."""
    return replace(
        settings,
        time=(TIME,),
        target=(TARGET,),
        series=(SERIES,),
        attributes=(),
        count_rows=False,
        duplicates="agree",
        absent="unknown",
        missing=(),
    )
