"""A column as numbers. Text may have a decimal point or a decimal comma."""

import re
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from ridecast.ingest.values.dtypes import is_typed_number
from ridecast.ingest.values.text import bare_text, cast, distinct_text
from ridecast.nn import Array
from ridecast.settings.errors import RidecastError, option

OTHER = {".": ",", ",": "."}
EITHER = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"  # 1.234 is about one, or about a thousand
SAMPLE = 1000


def _pattern(mark: str) -> str:
    point, gap = re.escape(mark), f"[{OTHER[mark]} '\u2019]"
    whole = rf"\d+|[1-9]\d{{0,2}}({gap}\d{{2,3}})*{gap}\d{{3}}"  # India has groups of two
    return rf"[+-]?(({whole})({point}\d*)?|{point}\d+)(e[+-]?\d+)?"


def to_numbers(cells: pd.Series, given: str, elsewhere: Callable[[], str]) -> Array:
    """NaN where a cell is no number.

    A cell that is stored as a number is taken as it is. In text, the decimal mark is the one
    `given`, or else the column's own, or else that used `elsewhere`.
    """
    if pd.api.types.is_numeric_dtype(cells):
        return cells.to_numpy(float, na_value=np.nan)
    if not (is_typed := is_typed_number(cells)).any():
        return _parse(cells.astype("str"), given, elsewhere)
    values = np.empty(len(cells))
    values[is_typed] = typed = cells[is_typed].to_numpy(float)
    if not is_typed.all():
        text = cells[~is_typed].astype("str")
        values[~is_typed] = _parse(text, given, lambda: _mark_by_size(text, typed) or elsewhere())
    return values


def _parse(cells: pd.Series, given: str, elsewhere: Callable[[], str]) -> Array:
    mark = given or shown_mark(cells.iloc[:SAMPLE])
    if mark == "." or not cells.str.contains(".", regex=False).any():
        with suppress(pa.ArrowInvalid):  # plain numbers need none of what follows
            return cast(cells, pa.float64())

    codes, distinct = distinct_text(cells)
    text = _unadorned(distinct)
    mark = given or _mark(text)
    if not mark and (doubtful := text[text.str.fullmatch(EITHER)]).size:
        mark = _mark_of_counts(text, doubtful) or elsewhere()
        if not mark:
            raise RidecastError(
                f"column {cells.name!r}: {doubtful.iloc[0]!r} may have a decimal mark or a "
                f"thousands separator: set {option('decimal')} to point or comma"
            )
    mark = mark or "."
    text = text.where(text.str.fullmatch(_pattern(mark)))
    digits = text.str.replace(f"[^0-9e{mark}+-]", "", regex=True).str.replace(mark, ".")
    return np.asarray(cast(digits, pa.float64())[codes])


def shown_mark(cells: pd.Series) -> str:
    """The decimal mark that the text among these cells leaves no doubt about, or ""."""
    return _mark(_unadorned(cells[~is_typed_number(cells)].astype("str").dropna()))


def looks_numeric(cells: pd.Series) -> pd.Series:
    return _unadorned(cells.astype("str")).str.fullmatch("|".join(map(_pattern, OTHER)))


def _unadorned(text: pd.Series) -> pd.Series:
    """Without a currency or percent sign, and with a minus for those of print and accounting."""
    text = bare_text(text).str.replace(" ?[$€£¥%] ?", "", regex=True).str.replace("\u2212", "-")
    return text.str.replace(r"^\((.+)\)$|^(.+)-$", r"-\1\2", regex=True)


def _mark(text: pd.Series) -> str:
    points, commas = (text.str.fullmatch(_pattern(mark)).sum() for mark in ".,")
    return "." if points > commas else "," if commas > points else ""


def _mark_by_size(text: pd.Series, typed: Array) -> str:
    """Among number cells that are small and have fractions, the text 1,234 is about one."""
    doubtful = (text := _unadorned(text))[text.str.fullmatch(EITHER)]
    is_small = np.abs(typed).max() < 100 and (typed % 1).any()
    return str(doubtful.iloc[0][-4]) if is_small else ""


def _mark_of_counts(text: pd.Series, doubtful: pd.Series) -> str:
    """A format that pads 1.23 to 1.230 would pad 987 as well. So there, the mark groups digits."""
    has_hundreds = text.str.fullmatch(r"\d{3}").sum() >= 3
    return OTHER[doubtful.iloc[0][-4]] if has_hundreds and doubtful.str.endswith("0").any() else ""
