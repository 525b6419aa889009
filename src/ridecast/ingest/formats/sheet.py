"""A sheet: one table of one file, with named columns and rows numbered as the user sees them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from ridecast.ingest.formats.header import Header
from ridecast.ingest.values.dtypes import plain
from ridecast.ingest.values.numbers import SAMPLE, shown_mark
from ridecast.ingest.values.text import clean, fold
from ridecast.ingest.values.times import DAY_ZERO
from ridecast.series.rows import Finding
from ridecast.settings.errors import counted, require


@dataclass(frozen=True, eq=False)
class Sheet:
    name: str
    rows: pd.DataFrame  # an empty cell is NaN
    form: str = ""  # the file format, such as "commas, utf-8"
    usual_mark: str = "."  # the decimal mark of such files, or "" if both are common
    findings: list[Finding] = field(default_factory=list)
    has_header: bool = True
    is_hidden: bool = False  # in its workbook
    day_zero: datetime = DAY_ZERO  # from which a spreadsheet counts its days
    titles: Sequence[Sequence[str]] = ()  # the cells of each line above the header

    @classmethod
    def of_frame(cls, frame: pd.DataFrame, name: str, form: str = "") -> Self:
        """Make a sheet of a DataFrame. An index that is named or holds times becomes a column."""
        frame = pd.DataFrame(frame)
        if frame.index.names == [None] and _holds_times(frame.index):
            frame = frame.rename_axis("index")
        named = [level for level in frame.index.names if level not in (None, *frame.columns)]
        rows = (frame.reset_index(named) if named else frame).reset_index(drop=True)
        rows = _with_plain_types(rows, [clean(str(column)) for column in rows])
        return cls(name, rows.rename_axis("row"), form)

    @classmethod
    def below_header(
        cls, name: str, cells: pd.DataFrame, top: Header, form: str, usual_mark: str = "."
    ) -> Self:
        """Make a sheet of a file's cells, without titles, repeated headers and blanks."""
        first = cells.iloc[top.row].astype("str").fillna("")
        header = [clean(cell) if top.has_names else "" for cell in first]
        rows, unit = cells.iloc[top.row + (not top.is_data) :], str(cells.index.name)
        is_empty = _rows_equal_to(rows, [""] * len(header))
        is_header = _rows_equal_to(rows, header) & (not top.is_data)
        if is_empty.any() or is_header.any():
            rows = rows[~(is_empty | is_header)]
        kept = [at for at, title in enumerate(header) if title or not _blank(rows[at]).all()]
        rows = _with_plain_types(rows[kept], [header[at] or f"column {at + 1}" for at in kept])
        left_out = [
            ("title", top.row, unit, "above the table" if top.is_data else "above the header"),
            ("blank_rows", int(is_empty.sum()), f"blank {unit}", "below the header"),
            ("repeated_header", int(is_header.sum()), unit, "with the header again"),
            ("blank_columns", len(header) - len(kept), "blank column", "without a name"),
        ]
        findings = [
            Finding(kind, count, f"{name}: left out {counted(count, noun)} {where}.")
            for kind, count, noun, where in left_out
            if count
        ]
        if top.is_data:
            text = f"{name} has no header: took {unit} {cells.index[top.row]} as data."
            findings += [Finding("no_header", 1, text)]
        return cls(name, rows, form, usual_mark, findings, top.has_names, titles=top.titles)

    def find(self, name: str) -> pd.Series | None:
        """Return the column of this name in any letter case, preferring the exact one, or None."""
        alike = self._columns.get(fold(name), [])
        found = [column for column in alike if column.name == name] or alike
        require(len(found) < 2, f"{self.name} has more than one column named {name!r}")
        return found[0] if found else None

    def decimal_mark(self) -> str:
        """Return the decimal mark that the columns agree on, or else the format's usual one."""
        text = self.rows.iloc[:SAMPLE].select_dtypes(["str", "object"])
        marks = {shown_mark(column) for _, column in text.items()} - {""}
        return marks.pop() if len(marks) == 1 else self.usual_mark

    @cached_property
    def _columns(self) -> dict[str, list[pd.Series]]:
        columns: dict[str, list[pd.Series]] = {}
        for name, column in self.rows.items():
            columns.setdefault(fold(name), []).append(column)
        return columns


def _holds_times(index: pd.Index) -> bool:
    kind = pd.api.types.infer_dtype(plain(index[:1].to_series()))
    return kind in ("datetime64", "datetime", "date")


def _with_plain_types(rows: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    columns = {at: plain(column) for at, (_, column) in enumerate(rows.items())}
    return pd.DataFrame(columns, rows.index, copy=False).set_axis(names, axis=1)


def _blank(cells: pd.Series) -> pd.Series:
    return cells.isna() | cells.astype("str").str.isspace()


def _rows_equal_to(rows: pd.DataFrame, cells: list[str]) -> np.ndarray:
    """Return which rows hold exactly these cells. The first column usually rules out all."""
    is_equal = np.ones(len(rows), bool)
    for at, cell in enumerate(cells):
        is_equal &= ((rows[at].astype("str") == cell) if cell else _blank(rows[at])).to_numpy()
        if not is_equal.any():
            break
    return is_equal
