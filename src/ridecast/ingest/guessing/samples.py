"""Enough of a column to tell its kind, and the words of its name."""

import re
from collections.abc import Sized

import numpy as np
import pandas as pd

from ridecast.ingest.cells import Cells, once

ROWS = 2000


def places(rows: Sized) -> np.ndarray:
    """At random, as every nth row might always be the same hour or series."""
    return np.sort(np.random.default_rng(0).choice(len(rows), min(ROWS, len(rows)), False))


@once
def sample(cells: Cells, name: str) -> pd.Series:
    """As text, without empty cells. A column that is nearly empty gives its first values."""
    some = cells.at(name, places(cells)).dropna()
    if len(some) > ROWS / 100:
        return some
    return cells.at(name, np.flatnonzero(cells.column(name).notna())[:ROWS])


def words(name: str) -> list[str]:
    """Of `sensorID`, `sensor_id` and `Sensor Id` alike."""
    return re.findall(r"[^\W\d_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())
