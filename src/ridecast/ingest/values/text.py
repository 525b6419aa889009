"""Columns of text: normalising names and cells, and fast Arrow operations on them."""

import re
import unicodedata
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa

# A parser keeps quotes that follow a space, and exporters write 7 as 7.0 in a column with gaps.
QUOTED_OR_WHOLE = re.compile(r'"(.*)"|(-?\d+)\.0+')


def clean(text: str) -> str:
    """Convert a name to NFC, collapse whitespace, and strip quotes or an integer's `.0`."""
    text = " ".join(unicodedata.normalize("NFC", text).replace("\0", "").split())
    match = QUOTED_OR_WHOLE.fullmatch(text)
    return (match[1] or match[2] or "") if match else text


@lru_cache(2**14)
def fold(text: str) -> str:
    """Return a name cleaned and in lower case, so that all its spellings compare equal."""
    return clean(text).lower()


def words(name: str) -> list[str]:
    """Split a name such as `sensorID`, `sensor_id` or `Sensor Id` into lower-case words."""
    return re.findall(r"[^\W\d_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())


def distinct_text(cells: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """Return each cell's code, and the distinct texts that the codes index. Empty cells are ""."""
    if cells.dtype == "str":
        chunks = _map_chunks(lambda chunk: chunk.fill_null("").dictionary_encode(), cells)
        encoded = chunks.combine_chunks()
        return np.asarray(encoded.indices), encoded.dictionary.to_pandas()
    if isinstance(cells.dtype, pd.CategoricalDtype) and not cells.hasnans:
        codes, is_used = cells.cat.codes.to_numpy(), np.zeros(len(cells.cat.categories), bool)
        is_used[codes] = True
        if is_used.all() and cells.cat.categories.dtype == "str":
            return codes, pd.Series(cells.cat.categories)
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    text = pd.Series(distinct).astype("str").fillna("")
    if pd.api.types.is_float_dtype(cells):  # a long id must not be spelled 1e+16
        is_long = text.str.contains("e+", regex=False)
        text[is_long] = text[is_long].map(lambda one: str(whole(float(one)))).astype("str")
    return codes, text


def whole(number: float) -> float:
    """Convert a whole float to an int by its printed digits. Return any other unchanged."""
    return int(Decimal(repr(number))) if number.is_integer() else number


def bare_text(text: pd.Series) -> pd.Series:
    """Lower-case a column, collapse whitespace, strip quotes, and narrow full-width digits."""
    if text.str.contains("[\uff01-\uff5e]").any():  # as East Asian keyboards type digits
        text = text.str.normalize("NFKC")
    spaced = text.str.replace("[\\s\u00a0\u2009\u202f\\x00]+", " ", regex=True)
    return spaced.str.strip(' "').str.lower()


def usual_spellings(cells: pd.Series) -> tuple[pd.Series, list[str]]:
    """Return the names as categories in their commonest spelling, and the spellings replaced."""
    codes, distinct = distinct_text(cells)
    spellings = distinct.map(clean)
    if spellings.str.lower().is_unique:  # as is usual, which spares counting the rows
        return as_categories(codes, spellings.where(spellings != "")), []
    counts = pd.Series(np.bincount(codes)).groupby(spellings).sum()
    used = counts.drop("", errors="ignore").sort_values(kind="stable").index
    usual = {name.lower(): name for name in used}
    names = spellings.map(lambda name: usual.get(name.lower()))
    return as_categories(codes, names), [name for name in used if usual[name.lower()] != name]


def as_categories(codes: np.ndarray, names: pd.Series) -> pd.Series:
    """Return `names[codes]` as a categorical column whose categories are sorted."""
    places, levels = pd.factorize(names.astype("str"), sort=True)
    few = pd.Categorical.from_codes(places, levels, ordered=True)
    return pd.Series(
        pd.Categorical.from_codes(few.codes[codes], dtype=few.dtype, validate=False),
        copy=False,
    )


def cast(text: pd.Series, kind: pa.DataType) -> np.ndarray:
    """Convert text to an Arrow type. Raise ArrowInvalid if Arrow cannot parse some cell."""
    return np.asarray(_map_chunks(lambda chunk: chunk.cast(kind), text))


def has_point(text: pd.Series) -> bool:
    """Whether any cell holds a full stop. The raw bytes mostly rule it out at once."""
    raw = (np.frombuffer(chunk.buffers()[2] or b"", np.uint8) for chunk in _chunks(text))
    may_have = any((some == ord(".")).any() for some in raw)  # a slice keeps its parent's bytes
    return may_have and bool(text.str.contains(".", regex=False).any())


def take(cells: pd.Series, positions: np.ndarray) -> pd.Series:
    """Return the cells at ascending positions, without the copy that Arrow's `take` makes."""
    if cells.dtype != "str" or not len(positions):
        return cells.take(positions)
    chunks = _chunks(cells)
    starts = np.cumsum([0, *map(len, chunks)])
    places = np.split(positions, positions.searchsorted(starts[1:-1]))
    parts = [chunks[n].take(some - starts[n]) for n, some in enumerate(places)]
    return pd.Series(pa.concat_arrays(parts), cells.index[positions], "str", cells.name)


def _map_chunks(convert: Callable[[pa.Array], pa.Array], text: pd.Series) -> pa.ChunkedArray:
    if len(chunks := _chunks(text)) == 1:
        return pa.chunked_array([convert(chunks[0])])
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return pa.chunked_array(list(pool.map(convert, chunks)))


def _chunks(text: pd.Series) -> list[pa.Array]:
    return list(pa.table({"": text.array}).column(0).chunks) or [pa.array([], pa.large_string())]
