"""A table's newest rows as the file has them, to show what a served model takes."""

import numpy as np
import pandas as pd

from ridecast.base.data_settings import DataSettings
from ridecast.data.moments import read_times
from ridecast.data.reading.cells import Cells

ROWS = 200


def example_rows(cells: Cells, data: DataSettings) -> pd.DataFrame:
    """Those up to the last target, as rows that lack one make no history."""
    names = list(dict.fromkeys(data.columns + data.covariates))
    cells.require_columns(names)
    numbers = data.numbers if data.count_rows else data.target + data.numbers
    times = read_times(cells, data.time, []).clock
    is_dated = times.notna().to_numpy()
    if not data.count_rows:
        targets = (cells.checked_numbers(name, is_dated) for name in data.target)
        times = times[np.any([~np.isnan(values) for values in targets], axis=0)]
    newest = np.sort(times.dropna().nlargest(ROWS).index)
    columns = {name: cells.at(name, newest).fillna("").to_numpy() for name in names}
    return pd.DataFrame(columns | {name: cells.numbers(name)[newest] for name in numbers})
