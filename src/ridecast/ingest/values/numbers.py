"""Parsing a column as numbers, and finding out whether it has a decimal point or comma."""

import re
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from ridecast.ingest.values.dtypes import is_typed_number
from ridecast.ingest.values.text import bare_text, cast, distinct_text, has_point
from ridecast.nn import Array
from ridecast.settings.errors import RidecastError, option

OTHER_MARK = {".": ",", ",": "."}
AMBIGUOUS = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"  # 1.234 is about one, or about a thousand
SAMPLE = 1000  # the rows in which a decimal mark is first sought


def _pattern(mark: str) -> str:
    point, gap = re.escape(mark), f"[{OTHER_MARK[mark]} '\u2019]"
    whole = rf"\d+|[1-9]\d{{0,2}}({gap}\d{{2,3}})*{gap}\d{{3}}"  # India has groups of two
    return rf"[+-]?(({whole})({point}\d*)?|{point}\d+)(e[+-]?\d+)?"


def to_numbers(cells: pd.Series, given: str, fallback: Callable[[], str]) -> Array:
    """Return a column's numbers, with NaN where a cell is not one.

    A cell that is stored as a number is taken as it is. In text, the decimal mark is the one
    `given`, or else the one that the column shows, or else the one that `fallback` returns.
    """
    if pd.api.types.is_numeric_dtype(cells):
        return cells.to_numpy(float, na_value=np.nan)
    if not (is_typed := is_typed_number(cells)).any():
        return _parse(cells.astype("str"), given, fallback)
    values = np.empty(len(cells))
    values[is_typed] = typed = cells[is_typed].to_numpy(float)
    if not is_typed.all():
        text = cells[~is_typed].astype("str")
        values[~is_typed] = _parse(text, given, lambda: _mark_by_size(text, typed) or fallback())
    return values


def _parse(cells: pd.Series, given: str, fallback: Callable[[], str]) -> Array:
    mark = given or shown_mark(cells.iloc[:SAMPLE])
    if mark == "." or not has_point(cells):
        with suppress(pa.ArrowInvalid):  # plain numbers need none of what follows
            return cast(cells, pa.float64())

    codes, distinct = distinct_text(cells)
    text = _without_symbols(distinct)
    mark = given or _majority_mark(text)
    if not mark and (ambiguous := text[text.str.fullmatch(AMBIGUOUS)]).size:
        mark = _mark_of_counts(text, ambiguous) or fallback()
        if not mark:
            raise RidecastError(
                f"column {cells.name!r}: {ambiguous.iloc[0]!r} may have a decimal mark or a "
                f"thousands separator: set {option('decimal')} to point or comma"
            )
    mark = mark or "."
    text = text.where(text.str.fullmatch(_pattern(mark)))
    digits = text.str.replace(f"[^0-9e{mark}+-]", "", regex=True).str.replace(mark, ".")
    return np.asarray(cast(digits, pa.float64())[codes])


def shown_mark(cells: pd.Series) -> str:
    """Return the decimal mark that the text cells show, or "" if they leave it open."""
    text = cells[~is_typed_number(cells)].astype("str").dropna()
    if text.str.fullmatch(r"-?\d+").all():  # whole numbers show none
        return ""
    is_plain = text.str.fullmatch(r"-?[\d.,]+").all()  # which spares several slow patterns
    return _majority_mark(text if is_plain else _without_symbols(text))


def looks_numeric(cells: pd.Series) -> pd.Series:
    return _without_symbols(cells.astype("str")).str.fullmatch("|".join(map(_pattern, OTHER_MARK)))


def _without_symbols(text: pd.Series) -> pd.Series:
    """Strip currency and percent signs, and write negatives such as (5) and 5- as -5."""
    text = bare_text(text).str.replace(" ?[$€£¥%] ?", "", regex=True).str.replace("\u2212", "-")
    return text.str.replace(r"^\((.+)\)$|^(.+)-$", r"-\1\2", regex=True)


def _majority_mark(text: pd.Series) -> str:
    points, commas = (text.str.fullmatch(_pattern(mark)).sum() for mark in ".,")
    return "." if points > commas else "," if commas > points else ""


def _mark_by_size(text: pd.Series, typed: Array) -> str:
    """Take the separator in 1,234 as decimal if numeric cells are small fractions, else ""."""
    ambiguous = (text := _without_symbols(text))[text.str.fullmatch(AMBIGUOUS)]
    is_small = np.abs(typed).max() < 100 and (typed % 1).any()
    return str(ambiguous.iloc[0][-4]) if is_small else ""


def _mark_of_counts(text: pd.Series, ambiguous: pd.Series) -> str:
    """Infer the decimal mark from a column that has both 987 and 1.230, or return "".

    A format that pads 1.23 to 1.230 would pad 987 as well, so that point separates thousands.
    """
    has_hundreds = text.str.fullmatch(r"\d{3}").sum() >= 3
    is_padded = ambiguous.str.endswith("0").any()
    return OTHER_MARK[ambiguous.iloc[0][-4]] if has_hundreds and is_padded else ""
