"""Text cells to a typed table with one row a time, in time order."""

from pathlib import Path

import numpy as np
import pandas as pd

from ridecast.base.errors import RidecastError, require
from ridecast.base.files import digest, to_json
from ridecast.base.settings import DataSettings
from ridecast.data.reading import read_cells

NO_VALUE = ["", "na", "n/a", "nan", "null"]
LARGEST = 1e30  # leaves float32 room to compute


def ingest(settings: DataSettings, root: Path) -> pd.DataFrame:
    """The targets and covariates, indexed by time. An empty cell is NaN."""
    path = root / settings.path
    numbers = settings.target + settings.numbers
    cells = read_cells(path, settings.time + numbers + settings.categories)
    try:
        require(len(cells), "there are no rows below the header")
        times = _times(cells, settings.time)
        columns = {name: _numbers(cells[name]) for name in numbers}
        columns |= {name: _levels(cells[name]) for name in settings.categories}
    except RidecastError as error:
        raise RidecastError(f"{path.name}: {error}") from None
    return pd.DataFrame(columns).set_axis(pd.DatetimeIndex(times, name=None)).sort_index()


def table_hash(table: pd.DataFrame) -> str:
    """Identifies the values that a run used, however the file spelled or ordered them."""
    rows = pd.util.hash_pandas_object(table).to_numpy()
    return digest(to_json(list(table.columns)) + rows.tobytes())


def _refuse(wrong: pd.Series, cells: pd.Series, expected: str) -> None:
    if wrong.any():
        line, text, others = wrong.idxmax(), cells[wrong].iloc[0], wrong.sum() - 1
        more = f" ({others:,} more like it)" if others else ""
        raise RidecastError(f"line {line}, column {cells.name!r}: {text!r} is not {expected}{more}")


def _numbers(cells: pd.Series) -> pd.Series:
    values = pd.to_numeric(cells, errors="coerce").astype(float)
    _refuse(~(values.abs() < LARGEST) & ~cells.str.lower().isin(NO_VALUE), cells, "a number")
    return values


def _levels(cells: pd.Series) -> pd.Series:
    """Category names, with 2.0 and 2 as one: a gap makes many exporters write codes as decimals."""
    return cells.str.replace(r"^(-?\d+)\.0+$", r"\1", regex=True).mask(cells == "")


def _times(cells: pd.DataFrame, columns: tuple[str, ...]) -> pd.Series:
    dates = cells[columns[0]]
    is_local_iso = dates.str.fullmatch(r"\d{4}-\d\d?-\d\d?([ T][\d:.]+)?")
    times = pd.to_datetime(dates.where(is_local_iso), format="ISO8601", errors="coerce")
    _refuse(times.isna(), dates, "a local date or time such as 2011-01-31 or 2011-01-31 17:00")
    for name in columns[1:]:
        hours = _numbers(cells[name])
        _refuse(~hours.isin(np.arange(24)), cells[name], "an hour from 0 to 23")
        times = times.dt.normalize() + pd.to_timedelta(hours, unit="h")

    if (repeats := times.duplicated()).any():
        time = times[repeats].iloc[0]
        first, second = times.index[times == time][:2]
        raise RidecastError(f"lines {first} and {second} have the same time, {time}: keep one")
    return times.dt.as_unit("us")
