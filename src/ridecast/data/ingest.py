"""A user's rows as a tidy table: typed, in order, and one row for each series and time.

Its index is (series, time), with times on the local clock. Its columns are TARGET, REPEAT and the
covariates. An empty cell is NaN.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from ridecast.base.errors import RidecastError, require
from ridecast.base.files import digest, to_json
from ridecast.base.settings import DataSettings, repeated
from ridecast.data import cells
from ridecast.data.clock import is_repeated_hour, is_second_pass
from ridecast.data.reading import read_cells

# Names that no header has, since headers are stripped of spaces.
TARGET = " target"
REPEAT = " repeat"  # marks the second pass through the hour in which clocks go back
SERIES, TIME = " series", " time"
KEYS = ["series", "time"]


def ingest(settings: DataSettings, root: Path) -> pd.DataFrame:
    path = root / settings.path
    return tidy(read_cells(path), settings, path.name)


def tidy(rows: pd.DataFrame, settings: DataSettings, source: str = "the table") -> pd.DataFrame:
    """Several target columns become as many series. A table that is tidy already stays as it is."""
    if TARGET in rows:
        return rows
    try:
        rows = _named_columns(with_plain_index(rows), settings)
        typed = _typed(rows, settings)
        several = len(settings.target) > 1
        parts = []
        for name in settings.target:
            series = typed[SERIES] + f": {name}" * several if settings.series else name
            parts += [typed.assign(**{SERIES: series, TARGET: cells.numbers(rows[name])})]
        table = _without_duplicates(pd.concat(parts), settings)
    except RidecastError as error:
        raise RidecastError(f"{source}: {error}") from None
    table = table.sort_values([SERIES, TIME, REPEAT]).set_index([SERIES, TIME]).rename_axis(KEYS)
    return table[[TARGET, REPEAT, *settings.covariates]]


def times_of(table: pd.DataFrame) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(table.index.get_level_values("time"))


def table_hash(table: pd.DataFrame) -> str:
    """Identifies the values that a run used, however the file spelled or ordered them."""
    rows = pd.util.hash_pandas_object(table).to_numpy()
    return digest(to_json(list(table.columns)) + rows.tobytes())


def with_plain_index(rows: pd.DataFrame) -> pd.DataFrame:
    """Indexed by a file's lines, or else by row number. A caller's index may hold the time."""
    if rows.index.name in ("line", "row") and rows.index.is_unique:
        return rows
    named = [name for name in rows.index.names if name not in (None, *rows.columns)]
    return (rows.reset_index(named) if named else rows).reset_index(drop=True).rename_axis("row")


def _named_columns(rows: pd.DataFrame, settings: DataSettings) -> pd.DataFrame:
    header = list(rows.columns)
    named = [*settings.time, settings.series, *settings.target, *settings.covariates]
    named = [name for name in dict.fromkeys(named) if name]
    absent = ", ".join(repr(name) for name in named if name not in header)
    require(not absent, f"there is no column {absent}; the header is {header}")
    twice = repeated(tuple(name for name in header if name in named))
    require(not twice, f"there is more than one column named {twice}")
    require(len(rows), "there are no rows below the header")
    return rows[named]


def _typed(rows: pd.DataFrame, settings: DataSettings) -> pd.DataFrame:
    times = cells.times(rows[list(settings.time)], settings.timezone)
    columns = {TIME: times.dt.tz_localize(None), REPEAT: is_second_pass(times)}
    if settings.series:
        columns[SERIES] = cells.levels(rows[settings.series])
        cells.refuse(columns[SERIES].isna(), rows[settings.series], "the name of a series")
    columns |= {name: cells.numbers(rows[name]) for name in settings.numbers}
    columns |= {name: cells.levels(rows[name]) for name in settings.categories}
    return pd.DataFrame(columns)


def _without_duplicates(table: pd.DataFrame, settings: DataSettings) -> pd.DataFrame:
    """Rows that agree on the target become one. Two that differ may be an hour's two passes."""
    keys = [SERIES, TIME, REPEAT]
    is_twin = table.duplicated(keys, keep=False).to_numpy()
    if not is_twin.any():
        return table
    twins = table[is_twin].copy()
    has_value = twins[TARGET].notna().to_numpy()
    is_new_value = ~twins.duplicated([*keys, TARGET]).to_numpy() & has_value
    groups = twins.groupby(keys).ngroup().to_numpy()
    nth_value = pd.Series(is_new_value).groupby(groups).cumsum().to_numpy()
    twins[REPEAT] |= (nth_value == 2) & is_repeated_hour(twins[TIME], settings.timezone)

    values = twins[is_new_value]
    if len(clashes := values[values.duplicated(keys, keep=False)]):
        pair = clashes[(clashes[keys] == clashes[keys].iloc[0]).all(axis=1)]
        first, second = np.sort(pair.index[:2])
        raise RidecastError(
            f"{table.index.name}s {first} and {second} have the same time, {pair[TIME].iloc[0]}, "
            "and different targets: keep one, name the column that tells them apart in "
            "data.series, or set data.timezone if the clocks went back then"
        )
    # Neither rule depends on the order of the rows.
    rules = dict.fromkeys([TARGET, *settings.categories], "min")
    merged = twins.groupby(keys).agg(rules | dict.fromkeys(settings.numbers, "mean"))
    return pd.concat([table[~is_twin], merged.reset_index()])
