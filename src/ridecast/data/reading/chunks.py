"""A column of text converted by Arrow, whose chunks can spread over the cores."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow as pa


def cast(text: pd.Series, kind: pa.DataType) -> np.ndarray:
    """Raises ArrowInvalid unless every cell is empty or plainly of that kind."""
    return np.asarray(_map(lambda chunk: chunk.cast(kind), text))


def encode(text: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """Each cell's place among the distinct ones, and those. An empty cell is ""."""
    encoded = _map(lambda chunk: chunk.fill_null("").dictionary_encode(), text).combine_chunks()
    return np.asarray(encoded.indices), encoded.dictionary.to_pandas()


def take(cells: pd.Series, positions: np.ndarray) -> pd.Series:
    """At rising positions. Arrow's own `take` would first copy all chunks into one."""
    if cells.dtype != "str" or not len(positions):
        return cells.take(positions)
    chunks = _chunks(cells)
    starts = np.cumsum([0, *map(len, chunks)])
    places = np.split(positions, positions.searchsorted(starts[1:-1]))
    parts = [chunks[n].take(some - starts[n]) for n, some in enumerate(places)]
    return pd.Series(pa.concat_arrays(parts), cells.index[positions], "str", cells.name)


def _map(convert: Callable[[pa.Array], pa.Array], text: pd.Series) -> pa.ChunkedArray:
    if len(chunks := _chunks(text)) == 1:
        return pa.chunked_array([convert(chunks[0])])
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return pa.chunked_array(list(pool.map(convert, chunks)))


def _chunks(text: pd.Series) -> list[pa.Array]:
    return list(pa.table({"": text.array}).column(0).chunks) or [pa.array([], pa.large_string())]
