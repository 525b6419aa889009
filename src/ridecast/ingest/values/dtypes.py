"""Reducing the many column types of pandas and Arrow to the few that ingestion handles."""

from datetime import time, timedelta
from decimal import Decimal
from numbers import Real

import numpy as np
import pandas as pd
import pyarrow as pa

from ridecast.series.grid import Mask

NUMBERS = (Real, Decimal, np.bool_)


def plain(column: pd.Series) -> pd.Series:
    """Return the column as text, numbers, timestamps or Python objects, losing no digit."""
    if isinstance(column.dtype, pd.ArrowDtype):
        values = from_arrow(pa.table({"values": column.array}))["values"]
        column = pd.Series(values.array, column.index, name=column.name)
    match column.dtype:
        case pd.CategoricalDtype(categories=levels) if levels.inferred_type != "string":
            values = plain(pd.Series(levels, name=column.name))
            values = values.convert_dtypes() if levels.dtype.kind in "iu" else values
            return values.reindex(column.cat.codes).set_axis(column.index)
        case pd.PeriodDtype():
            return pd.Series(column.dt.start_time)
        case np.dtype(kind="m"):
            return _as_clock_text(column)
        case np.dtype(kind="O"):
            match pd.api.types.infer_dtype(column):
                case "string" | "empty":
                    return column.astype("str")
                case "time" | "timedelta":
                    return _as_clock_text(column)
    return column


def from_arrow(table: pa.Table) -> pd.DataFrame:
    """Convert an Arrow table, keeping integers with nulls exact: floats would merge long ids."""
    integers = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
    return pd.DataFrame(table.to_pandas(date_as_object=False, types_mapper=integers.get))


def is_typed_number(cells: pd.Series) -> Mask:
    """Return which cells of a column of Python objects are numbers rather than text."""
    if cells.dtype != object:
        return np.zeros(len(cells), bool)
    kinds = cells.map(type)
    numeric = [kind for kind in kinds.unique() if issubclass(kind, NUMBERS)]
    return (kinds.isin(numeric) & cells.notna()).to_numpy()


def clock_text(value: time | timedelta) -> str:
    """Write a time of day or a duration as 17:00:00, to the nearest second.

    A spreadsheet holds both as fractions of a day, which drift as they are filled down.
    """
    if isinstance(value, time):
        if value.tzinfo:  # keep its offset from UTC
            return str(value)
        value = pd.Timedelta(value.isoformat())
    minutes, seconds = divmod(round(value.total_seconds()), 60)
    return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"


def _as_clock_text(column: pd.Series) -> pd.Series:
    return column.map({one: clock_text(one) for one in column.dropna().unique()}).astype("str")
