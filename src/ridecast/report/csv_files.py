"""Writing tables as CSV files for people and their spreadsheets."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ridecast.nn import Array
from ridecast.series.grid import Grid
from ridecast.series.timezones import are_dates
lazy from ridecast.forecasting.evaluation import Evaluation

DIGITS = 10  # significant ones
FORMULA = re.compile(r"(?![+-]?[\d.]+$)[=+@\t\r-]")


def to_csv(table: pd.DataFrame, step: str = "1d") -> bytes:
    """Return a table as CSV, made by Arrow, as pandas takes ten seconds for a large backtest.

    Text that a spreadsheet would run as a formula gets an apostrophe before it. Times are written
    as dates if the step is whole days and all are at midnight.
    """
    times = table.select_dtypes("datetime64")
    are_days = Grid.of(step).is_whole_days and all(are_dates(column) for _, column in times.items())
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
    return np.asarray(np.round(values * 10**places) / 10**places + 0.0)  # adding 0 turns -0 into 0


def plot_tables(evaluation: Evaluation) -> dict[str, bytes]:
    """Return, by file name, the CSV files that `dvc plots` overlays across experiments."""
    curves, test = evaluation.network.curves, evaluation.dataset.parts["test"]
    # Without validation rows the column stays empty, as DVC insists that it exists.
    losses = pd.DataFrame({"training": curves.train_loss, "validation": curves.valid_loss or None})
    losses.insert(0, "epoch", losses.index + 1)
    days = test.times.astype("datetime64[D]")
    by_day = evaluation.errors("test").scores_by(days, "mae")[["mae"]].reset_index(names="date")
    by_day.insert(0, "day", (by_day["date"] - days.min()).dt.days + 1)
    return {"loss.csv": to_csv(losses), "test_error.csv": to_csv(by_day)}
