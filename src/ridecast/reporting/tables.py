"""Tables as CSV: any forecast, and what `dvc plots` overlays across experiments."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ridecast.features.rows import Rows
from ridecast.forecasting.model import Curves
from ridecast.nn import Array

FORMULA = re.compile(r"(?![+-]?[\d.]+$)[=+@\t\r-]")


def to_csv(table: pd.DataFrame) -> bytes:
    """Text that a spreadsheet would run as a formula gets an apostrophe, which keeps it text."""

    def inert(text: str) -> str:
        return f"'{text}" if FORMULA.match(text) else text

    safe = table.copy()
    for name in table.select_dtypes(["str", "object", "category"]):
        texts = table[name].astype("str")
        safe[name] = texts.map({text: inert(text) for text in texts.dropna().unique()})
    times = table.select_dtypes("datetime64")
    if any((column != column.dt.normalize()).any() for _, column in times.items()):
        for name, column in times.items():  # pandas would drop the time from midnights alone
            safe[name] = column.dt.strftime("%Y-%m-%d %H:%M:%S")
    text = safe.rename(columns=inert).to_csv(index=False, float_format="%.10g", lineterminator="\n")
    return text.encode()


def from_csv(path: Path, text: Sequence[str], times: Sequence[str] = ()) -> pd.DataFrame:
    """What `to_csv` wrote, with the times as the local clock showed them."""
    types = dict.fromkeys([*text, *times], "str")
    table = pd.read_csv(path, dtype=types, keep_default_na=False, na_values="", low_memory=False)
    for name in text:
        escaped = [one for one in table[name].dropna().unique() if one[0] == "'"]
        table[name] = table[name].replace(
            {one: one[1:] for one in escaped if FORMULA.match(one[1:])}
        )
    return table.assign(**{name: pd.to_datetime(table[name].str[:19]) for name in times})


def plot_tables(curves: Curves, test: Rows, predicted: Array) -> dict[str, bytes]:
    # Without validation rows the column stays empty, as DVC insists that it exists.
    losses = pd.DataFrame({"training": curves.train_loss, "validation": curves.valid_loss or None})
    losses.insert(0, "epoch", losses.index + 1)
    days = test.times.astype("datetime64[D]")
    errors = pd.DataFrame({"date": days, "mae": np.abs(predicted - test.actual)})
    by_day = errors.groupby("date", as_index=False).mean()
    by_day.insert(0, "day", (by_day["date"] - days.min()).dt.days + 1)
    return {"loss.csv": to_csv(losses), "test_error.csv": to_csv(by_day)}
