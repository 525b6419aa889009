"""A table as CSV, and back."""

import io
import re
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ridecast.data.clock import DAY, are_dates
from ridecast.nn import Array

DIGITS = 10
FORMULA = re.compile(r"(?![+-]?[\d.]+$)[=+@\t\r-]")


def to_csv(table: pd.DataFrame, step: timedelta = DAY) -> bytes:
    """Text that a spreadsheet would run as a formula gets an apostrophe, which keeps it text.

    Times are written as dates if the step is whole days and all are at midnight.
    Cells are formatted and joined by Arrow: pandas takes ten seconds for a large backtest.
    """
    times = table.select_dtypes("datetime64")
    are_days = not step % DAY and all(are_dates(column) for _, column in times.items())
    columns = [_cells(column, are_days) for _, column in table.items()]
    lines = pc.binary_join_element_wise(*columns, ",", null_handling="replace")
    return "\n".join([",".join(map(_text, table.columns)), *lines.to_pylist(), ""]).encode()


def _cells(column: pd.Series, are_days: bool) -> pa.Array:
    if pd.api.types.is_numeric_dtype(column):
        return pa.array(_rounded(column.to_numpy(float)), from_pandas=True).cast(pa.string())
    codes, distinct = pd.factorize(column)
    if isinstance(distinct, pd.DatetimeIndex):
        texts = [str(time.date() if are_days and not time.tz else time) for time in distinct]
    else:
        texts = list(map(_text, distinct))
    return pa.array(texts, pa.string()).take(pa.array(codes, mask=codes < 0))


def _text(value: object) -> str:
    text = f"'{value}" if FORMULA.match(str(value)) else str(value)
    return '"{}"'.format(text.replace('"', '""')) if re.search('[,"\r\n]', text) else text


def _rounded(values: Array) -> Array:
    with np.errstate(all="ignore"):
        places = np.nan_to_num(DIGITS - 1 - np.floor(np.log10(np.abs(values)))).clip(0, 22)
    return np.asarray(np.round(values * 10**places) / 10**places + 0.0)  # and no -0


def from_csv(path: Path, rows: int, text: Sequence[str], times: Sequence[str] = ()) -> pd.DataFrame:
    """What `to_csv` wrote, with the times as the local clock showed them."""
    content = path.read_bytes()
    types = dict.fromkeys([*text, *times], "str")
    table = pd.read_csv(
        io.BytesIO(content), dtype=types, keep_default_na=False, na_values="", low_memory=False
    )
    if len(table) != rows or not content.endswith(b"\n"):
        raise ValueError(f"it should have {rows:,} whole rows")
    for name in text:
        escaped = [one for one in table[name].dropna().unique() if one[0] == "'"]
        table[name] = table[name].replace(
            {one: one[1:] for one in escaped if FORMULA.match(one[1:])}
        )
    return table.assign(**{name: pd.to_datetime(table[name].str[:19]) for name in times})
