"""Enough of a column to tell its kind, and the words of its name."""

import re

import numpy as np
import pandas as pd

from ridecast.data.reading.cells import Cells

ROWS = 2000


def places(cells: Cells) -> np.ndarray:
    """At random, as every nth row might always be the same hour or series."""
    return np.sort(np.random.default_rng(0).choice(len(cells), min(ROWS, len(cells)), False))


def sample(cells: Cells, name: str) -> pd.Series:
    """Without empty cells. A column that is nearly empty gives its first values."""
    column = cells.column(name)
    some = column.take(places(cells)).dropna()
    return some if len(some) > ROWS / 100 else column.dropna().iloc[:ROWS]


def words(name: str) -> list[str]:
    """Of `sensorID`, `sensor_id` and `Sensor Id` alike."""
    return re.findall(r"[^\W\d_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())
