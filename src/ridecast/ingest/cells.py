"""The raw cells of all files as one table, which converts columns and names a bad cell's line."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, wraps
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from ridecast.ingest.formats.archives import read_sheets
from ridecast.ingest.formats.sheet import Sheet
from ridecast.ingest.values.dates import date_order
from ridecast.ingest.values.numbers import to_numbers
from ridecast.ingest.values.text import (
    as_categories,
    bare_text,
    distinct_text,
    fold,
    take,
    usual_spellings,
)
from ridecast.ingest.values.times import Times, to_times, written_dates, written_zones
from ridecast.nn import Array
from ridecast.series.grid import Mask
from ridecast.series.rows import Source
from ridecast.settings.data import TableOptions
from ridecast.settings.errors import RidecastError, option, quoted, require

NO_VALUE = ["", "na", "n/a", "nan", "null", "\\n", "#n/a", "#div/0!", "#value!", "#ref!", "#num!"]
NO_NUMBER = ["none", "?"]  # missing among numbers, but valid as categories
LARGEST = 1e30  # leaves float32 room to compute
MARKS = {"point": ".", "comma": ",", "": ""}
SAMPLE_ROWS = 2000  # enough to tell what a column holds


def sample_positions(count: int) -> np.ndarray:
    """Draw ascending row positions at random: every nth row might always be the same hour."""
    return np.sort(np.random.default_rng(0).choice(count, min(SAMPLE_ROWS, count), False))


def _cached[T](convert: Callable[[Cells, str], T]) -> Callable[[Cells, str], T]:
    """Cache a method's result for each column. `functools.cache` would keep every table alive."""

    @wraps(convert)
    def cached(cells: Cells, name: str) -> Any:
        if (convert, name) not in cells.converted:
            cells.converted[convert, name] = convert(cells, name)
        return cells.converted[convert, name]

    return cached


def _joined(parts: Sequence[pd.Series]) -> pd.Series:
    return (pd.concat(parts) if len(parts) > 1 else parts[0]).reset_index(drop=True)


SCHEDULE_HINT = (
    ". A file of promotions or prices needs a time column named as in the sales, and a column "
    'that is listed as known: see "Prices and promotions" in the manual'
)


class Cells:
    """The rows of all sheets, one after another. A row's position counts from 0 across them."""

    def __init__(self, sheets: Sequence[Sheet], options: TableOptions) -> None:
        self.sheets, self.options = sheets, options
        self.name = sheets[0].name if len(sheets) == 1 else f"{sheets[0].name} and the other files"
        self.starts = np.cumsum([0, *(len(sheet.rows) for sheet in sheets)])
        require(len(self), f"{self.name} has no rows below its header")
        self.header = list(sheets[0].rows.columns)
        for sheet in sheets[1:]:
            seen = set(map(fold, self.header))
            self.header += [name for name in sheet.rows.columns if fold(name) not in seen]
        self.missing = [fold(str(value)) for value in options.missing]
        self.converted: dict[tuple[object, str], Any] = {}

    @classmethod
    def read(cls, paths: Sequence[Path], options: TableOptions) -> Self:
        return cls(read_sheets(paths, options), options)

    @classmethod
    def of_frame(cls, frame: pd.DataFrame, options: TableOptions, name: str) -> Self:
        return cls([Sheet.of_frame(frame, name)], options)

    def __len__(self) -> int:
        return int(self.starts[-1])

    @cached_property
    def readable(self) -> list[str]:
        """The column names, except those that occur twice in one file."""
        twice = {*s.rows.columns[s.rows.columns.duplicated()] for s in self.sheets}
        return [name for name in self.header if name not in twice]

    @property
    def listing(self) -> str:
        """The column names as one text, for a message."""
        has_header = all(sheet.has_header for sheet in self.sheets)
        return quoted(self.header) + ("" if has_header else " (by place, as there is no header)")

    @property
    def source(self) -> Source:
        return Source(self.name, self.place, len(self.sheets) == 1)

    def has(self, name: str) -> bool:
        return any(sheet.find(name) is not None for sheet in self.sheets)

    def require_columns(self, names: Sequence[str], everywhere: bool = False) -> None:
        files = (Cells([sheet], self.options) for sheet in self._nonempty_sheets)
        for part in files if everywhere else [self]:
            absent = quoted(name for name in names if not part.has(name))
            cause = f"{part.name} has no column {absent}; it has {part.listing}"
            is_side_file = part is not self and not any(map(part.has, self.options.target))
            require(not absent, cause + SCHEDULE_HINT * (is_side_file and len(self.sheets) > 1))

    def column(self, name: str) -> pd.Series:
        """Return a column unconverted, or as text if the files store it in different types."""
        parts = [cells for _, cells in self._parts(name)]
        if len({part.dtype for part in parts}) > 1:
            parts = [part.astype("str") for part in parts]
        return _joined(parts)

    def at(self, name: str, positions: np.ndarray) -> pd.Series:
        """Return a column's cells at ascending positions, as text."""
        return take(self.column(name), positions).astype("str")

    def rows(self, positions: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame({name: self.at(name, positions) for name in self.readable})

    @_cached
    def sample(self, name: str) -> pd.Series:
        """Return some non-empty cells as text: random ones, or the first of a sparse column."""
        some = self.at(name, sample_positions(len(self))).dropna()
        if len(some) > SAMPLE_ROWS / 100:
            return some
        return self.at(name, np.flatnonzero(self.column(name).notna())[:SAMPLE_ROWS])

    def release(self) -> None:
        """Free the cells' memory. Only the line numbers remain, for later messages."""
        self.sheets = [replace(s, rows=pd.DataFrame(index=s.rows.index)) for s in self.sheets]
        self.converted.clear()
        pa.default_memory_pool().release_unused()

    def sheet_at(self, positions: np.ndarray | int) -> np.ndarray:
        return np.asarray(self.starts.searchsorted(positions, side="right") - 1)

    def place(self, position: int) -> str:
        """Return a row's file and line, such as "sales.csv, line 7"."""
        at = int(self.sheet_at(position))
        sheet = self.sheets[at]
        lines = sheet.rows.index
        return f"{sheet.name}, {lines.name} {lines[position - self.starts[at]]}"

    def refuse(self, positions: np.ndarray, name: str, expected: str) -> None:
        """Refuse the cells at these positions, if there are any, quoting the first."""
        if len(positions):
            text = self.at(name, positions[:1]).fillna("").iloc[0][:60]
            more = f" ({len(positions):,} such cells)" if len(positions) > 1 else ""
            place = f"{self.place(positions[0])}, column {name!r}{more}"
            raise RidecastError(f"{place}: {text!r} is not {expected}")

    def checked_numbers(self, name: str, rows: Mask) -> Array:
        """Return a column's numbers. In `rows`, refuse a cell that is no number and not missing."""
        values = self.numbers(name)
        if not -LARGEST < values.min() <= values.max() < LARGEST:  # a NaN fails this test too
            suspect = np.flatnonzero(rows & ~(np.abs(values) < LARGEST))
            codes, text = distinct_text(self.at(name, suspect))
            is_gap = bare_text(text).isin(NO_VALUE + NO_NUMBER + self.missing).to_numpy()
            hint = f"a number. If it stands for no value, name it with {option('missing')}"
            self.refuse(suspect[~is_gap[codes]], name, hint)
        markers = []  # numbers, such as -999, that the user says stand for no value
        for marker in self.missing:
            with suppress(ValueError):
                markers += [float(marker.replace(",", "."))]
        return np.where(np.isin(values, markers), np.nan, values) if markers else values

    @_cached
    def numbers(self, name: str) -> Array:
        """Return a column's numbers, with NaN where a cell is not one."""
        parts = []
        for sheet, cells in self._parts(name):
            try:
                parts += [to_numbers(cells, MARKS[self.options.decimal], sheet.decimal_mark)]
            except RidecastError as error:
                raise RidecastError(f"{sheet.name}, {error}") from None
        return np.concatenate(parts) if len(parts) > 1 else parts[0]

    @_cached
    def levels(self, name: str) -> pd.Series:
        """Return a column as lower-case categories, so that a later file's spelling matches."""
        codes, distinct = distinct_text(self.column(name))
        names = distinct.map(fold)
        return as_categories(codes, names.where(~names.isin(NO_VALUE + self.missing)))

    @_cached
    def names(self, name: str) -> tuple[pd.Series, list[str]]:
        """Return a column as categories in their commonest spelling, and the spellings replaced."""
        return usual_spellings(self.column(name))

    @_cached
    def times(self, name: str) -> Times:
        order = self.date_order(name)
        parts = [to_times(cells, order, sheet.day_zero) for sheet, cells in self._parts(name)]
        return Times(*map(_joined, zip(*parts, strict=True)))

    def zone_names(self, name: str) -> pd.Series | None:
        """Return the time zone name that follows each time, or None if no file has any."""
        parts = [(cells, written_zones(cells)) for _, cells in self._parts(name)]
        if all(zones is None for _, zones in parts):
            return None
        return _joined([pd.Series(np.nan, c.index, "str") if z is None else z for c, z in parts])

    @_cached
    def date_order(self, name: str) -> str:
        """Return a column's date order, such as day-first: as set, or inferred from all files."""
        dates = (written_dates(cells) for _, cells in self._parts(name))
        try:
            return self.options.dates or date_order(pd.concat(dates, ignore_index=True), name)
        except RidecastError as error:
            raise RidecastError(f"{self.name}, {error}") from None

    @property
    def _nonempty_sheets(self) -> list[Sheet]:
        return [sheet for sheet in self.sheets if len(sheet.rows)]

    def _parts(self, name: str) -> Iterator[tuple[Sheet, pd.Series]]:
        for sheet in self._nonempty_sheets:
            cells = sheet.find(name)
            yield sheet, pd.Series(np.nan, sheet.rows.index, "str") if cells is None else cells
