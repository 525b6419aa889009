"""A column, as text or already typed, into numbers, category names or times."""

import numpy as np
import pandas as pd

from ridecast.base.errors import RidecastError, require

NO_VALUE = ["", "na", "n/a", "nan", "null"]
LARGEST = 1e30  # leaves float32 room to compute
LOCAL_TIME = r"\d{4}-\d\d?-\d\d?([ T][\d:.]+)?"
OFFSET = r"(Z|[+-]\d\d:?(\d\d)?)"


def refuse(wrong: pd.Series, cells: pd.Series, expected: str) -> None:
    if wrong.any():
        text, others = str(cells[wrong].iloc[0]), wrong.sum() - 1
        more = f" ({others:,} more like it)" if others else ""
        place = f"{cells.index.name} {wrong.idxmax()}, column {cells.name!r}"
        raise RidecastError(f"{place}: {text!r} is not {expected}{more}")


def numbers(cells: pd.Series) -> pd.Series:
    values = pd.to_numeric(cells, errors="coerce").astype(float)
    odd = cells[~(values.abs() < LARGEST)].dropna()
    refuse(~odd.astype(str).str.lower().isin(NO_VALUE), odd, "a number")
    return values


def levels(cells: pd.Series) -> pd.Series:
    """Category names, with 2.0 and 2 as one: a gap makes many exporters write codes as decimals."""
    codes, distinct = pd.factorize(cells)
    names = distinct.astype(str).str.replace(r"^(-?\d+)\.0+$", r"\1", regex=True)
    names = names.where(names != "")
    return pd.Series(names.array.take(codes, allow_fill=True), cells.index)


def times(cells: pd.DataFrame, timezone: str) -> pd.Series:
    """From a column of times, or one of dates and one of hours. With a zone if they name one."""
    dates, *hour_column = (cells[name] for name in cells)
    found = dates if pd.api.types.is_datetime64_any_dtype(dates) else _parse(dates.astype(str))
    expected = "a date or time such as 2011-01-31 or 2011-01-31 17:00, written like the others"
    refuse(found.isna(), dates, expected)
    if found.dt.tz:
        require(timezone, f"the times in {dates.name!r} have an offset: set data.timezone")
        found = found.dt.tz_convert(timezone)
    for column in hour_column:
        hours = numbers(column)
        refuse(~hours.isin(np.arange(24)), column, "an hour from 0 to 23")
        found = found.dt.tz_localize(None).dt.normalize() + pd.to_timedelta(hours, unit="h")
    return pd.Series(found.dt.as_unit("us"))


def _parse(text: pd.Series) -> pd.Series:
    has_offsets = bool(text.iloc[:1].str.fullmatch(rf".*\d:\d\d[\d:.]*{OFFSET}").all())
    is_iso = text.str.fullmatch(LOCAL_TIME + OFFSET * has_offsets)
    return pd.to_datetime(text.where(is_iso), format="ISO8601", errors="coerce", utc=has_offsets)
