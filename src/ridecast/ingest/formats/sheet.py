"""One table of one file: its header, and its rows by the number that the user sees them under."""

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

TIME_INDEXES = ("datetime64", "datetime", "date")  # as pandas infers their types


@dataclass(frozen=True, eq=False)
class Sheet:
    name: str
    rows: pd.DataFrame  # an empty cell is NaN
    form: str = ""  # how it was saved
    usual_mark: str = "."  # of decimals in such files, or "" if either is common
    findings: list[Finding] = field(default_factory=list)
    has_header: bool = True
    is_hidden: bool = False  # in its workbook
    day_zero: datetime = DAY_ZERO  # from which a spreadsheet counts its days

    @classmethod
    def of_frame(cls, frame: pd.DataFrame, name: str, form: str = "") -> Self:
        """Its index may hold the time."""
        frame = pd.DataFrame(frame)
        if frame.index.names == [None] and _holds_times(frame.index):
            frame = frame.rename_axis("index")
        named = [level for level in frame.index.names if level not in (None, *frame.columns)]
        rows = (frame.reset_index(named) if named else frame).reset_index(drop=True)
        return cls(name, _plain(rows, [clean(str(c)) for c in rows]).rename_axis("row"), form)

    @classmethod
    def below_header(
        cls, name: str, cells: pd.DataFrame, top: Header, form: str, usual_mark: str = "."
    ) -> Self:
        """From all of a file's rows, without those and the columns that hold nothing."""
        first = cells.iloc[top.row].astype("str").fillna("")
        header = [clean(cell) if top.has_names else "" for cell in first]
        rows, unit = cells.iloc[top.row + (not top.is_data) :], str(cells.index.name)
        is_empty = _equals(rows, [""] * len(header))
        is_header = _equals(rows, header) & (not top.is_data)
        if is_empty.any() or is_header.any():
            rows = rows[~(is_empty | is_header)]
        kept = [at for at, title in enumerate(header) if title or not _blank(rows[at]).all()]
        rows = _plain(rows[kept], [header[at] or f"column {at + 1}" for at in kept])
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
        return cls(name, rows, form, usual_mark, findings, has_header=top.has_names)

    def find(self, name: str) -> pd.Series | None:
        """The column of that name or, failing that, of that name in other letters."""
        alike = self._columns.get(fold(name), [])
        found = [column for column in alike if column.name == name] or alike
        require(len(found) < 2, f"{self.name} has more than one column named {name!r}")
        return found[0] if found else None

    @property
    def twins(self) -> list[str]:
        return list(self.rows.columns[self.rows.columns.duplicated()])

    def decimal_mark(self) -> str:
        """For a column that does not show its own."""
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
    return pd.api.types.infer_dtype(plain(index[:1].to_series())) in TIME_INDEXES


def _plain(rows: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    columns = {at: plain(column) for at, (_, column) in enumerate(rows.items())}
    return pd.DataFrame(columns, rows.index, copy=False).set_axis(names, axis=1)


def _blank(cells: pd.Series) -> pd.Series:
    return cells.isna() | cells.astype("str").str.isspace()


def _equals(rows: pd.DataFrame, cells: list[str]) -> np.ndarray:
    """Column by column, as the first mostly rules out every row."""
    is_equal = np.ones(len(rows), bool)
    for at, cell in enumerate(cells):
        is_equal &= ((rows[at].astype("str") == cell) if cell else _blank(rows[at])).to_numpy()
        if not is_equal.any():
            break
    return is_equal
