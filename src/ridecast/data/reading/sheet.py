"""One table of one file: its header, and its rows by the number that the user sees them under."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from ridecast.base.errors import require
from ridecast.data.findings import Finding, counted
from ridecast.data.reading.names import clean, fold
from ridecast.data.reading.numbers import SAMPLE, shown_mark

TOP = 200  # the rows among which the header is sought
NUMERIC = re.compile(r"[\W_]*\d")
DATED = re.compile(r"(\w+[-/., ]+){1,3}\d{1,2}[-/., ]+\d{2,4}\b|\d+[-/. ]\w{3,9}[-/. ]\d{2,4}\b")


@dataclass(frozen=True, eq=False)
class Sheet:
    name: str
    rows: pd.DataFrame  # an empty cell is NaN
    form: str = ""  # how it was saved
    usual_mark: str = "."  # of decimals in such files, or "" if either is common
    findings: list[Finding] = field(default_factory=list)

    @classmethod
    def of_frame(cls, frame: pd.DataFrame, name: str, form: str = "") -> Self:
        """Its index may hold the time."""
        frame = pd.DataFrame(frame)
        if isinstance(frame.index, pd.DatetimeIndex) and frame.index.name is None:
            frame = frame.rename_axis("index")
        named = [level for level in frame.index.names if level not in (None, *frame.columns)]
        rows = (frame.reset_index(named) if named else frame).reset_index(drop=True)
        return cls(name, rows.rename(columns=lambda c: clean(str(c))).rename_axis("row"), form)

    @classmethod
    def below_header(
        cls, name: str, text: pd.DataFrame, header_row: int, form: str, usual_mark: str = "."
    ) -> Self:
        """From all of a file's rows as text, without those and the columns that hold nothing."""
        header = [clean(cell) for cell in text.iloc[header_row].fillna("")]
        rows, unit = text.iloc[header_row + 1 :], str(text.index.name)
        is_empty = _equals(rows, [""] * len(header))
        is_header = _equals(rows, header)
        if is_empty.any() or is_header.any():
            rows = rows[~(is_empty | is_header)]
        kept = [at for at, title in enumerate(header) if title or not _blank(rows[at]).all()]
        rows = rows[kept].set_axis([header[at] or f"column {at + 1}" for at in kept], axis=1)
        left_out = [
            ("title", header_row, unit, "above the header"),
            ("blank_rows", int(is_empty.sum()), f"blank {unit}", "below the header"),
            ("repeated_header", int(is_header.sum()), unit, "with the header again"),
            ("blank_columns", len(header) - len(kept), "blank column", "without a name"),
        ]
        findings = [
            Finding(kind, count, f"{name}: left out {counted(count, noun)} {where}.")
            for kind, count, noun, where in left_out
            if count
        ]
        return cls(name, rows, form, usual_mark, findings)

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


def find_header(top: Sequence[Sequence[str]], wanted: Sequence[str]) -> int:
    """The first row with the most wanted names; then without a date; then with the most words."""
    names = set(map(fold, wanted))
    rows = [set(map(fold, row)) - {""} for row in top]

    def likeness(at: int) -> tuple[int, bool, int]:
        cells = rows[at]
        is_dated = any(map(DATED.match, cells))
        return len(cells & names), not is_dated, sum(1 if NUMERIC.match(c) else 2 for c in cells)

    return max(range(len(top)), key=likeness)


def _blank(cells: pd.Series) -> pd.Series:
    return cells.isna() | cells.str.isspace()


def _equals(rows: pd.DataFrame, cells: list[str]) -> np.ndarray:
    """Column by column, as the first mostly rules out every row."""
    is_equal = np.ones(len(rows), bool)
    for at, cell in enumerate(cells):
        is_equal &= ((rows[at] == cell) if cell else _blank(rows[at])).to_numpy()
        if not is_equal.any():
            break
    return is_equal
