"""Finding the header among a file's first rows, or that it has none."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ridecast.ingest.values.period_labels import is_period_label
from ridecast.ingest.values.text import fold
from ridecast.ingest.values.times import STAMP

TOP_ROWS = 200  # the rows among which the header is sought
LEFT_COLUMNS = 50  # the columns among which a time is sought, to tell a header from data
NUMERIC = re.compile(r"[\W_]*\d")
DATED = re.compile(r"(\w+[-/., ]+){1,3}\d{1,2}[-/., ]+\d{2,4}\b|\d+[-/. ]\w{3,9}[-/. ]\d{2,4}\b")
# A time as text, or else as a number: a year, a spreadsheet's day or Unix time.
TIMES: tuple[Callable[[str], object], ...] = (
    re.compile(rf"(?=.*\d){STAMP}").match,
    lambda cell: not cell.replace(".", "").isdigit() and is_period_label(cell),
    re.compile(r"\d{4,}([.,]\d+)?$").match,
)


class Header(NamedTuple):
    row: int  # the table's first row, from 0; those above it are titles
    has_names: bool = True  # whether that row's cells name the columns
    is_data: bool = False  # whether that row is data, as in a file without a header
    titles: Sequence[Sequence[str]] = ()  # the cells of the rows above it


def find_header(top: Sequence[Sequence[str]], wanted: Sequence[str]) -> Header:
    """Find the row that is most like a header, or else the first row of data."""
    names = set(map(fold, wanted))
    rows = [list(map(fold, row)) for row in top]
    best = max(range(len(rows)), key=lambda at: _header_rank(rows[at], names))
    timed = _timed_rows(rows)
    if best not in timed and (names & {*rows[best]} or _is_header(rows, best, timed)):
        return Header(best, titles=top[:best])
    # A date that stands alone above wider rows is a title.
    first = next((at for at in timed if _width(rows[at]) > 1), timed[0])
    # Saved settings may call the columns after the first row's cells.
    has_names = bool(names) and names <= {*rows[first]}
    return Header(first, has_names, is_data=True, titles=top[:first])


def _header_rank(row: list[str], names: set[str]) -> tuple[int, bool, int]:
    """Score a row as a header: by expected column names, then no dates, then non-numeric cells."""
    cells = set(row) - {""}
    is_dated = any(map(DATED.match, cells))
    return len(cells & names), not is_dated, sum(1 if NUMERIC.match(c) else 2 for c in cells)


def _timed_rows(rows: list[list[str]]) -> list[int]:
    """List the rows with a time in the first column that mostly holds times."""
    most = sum(map(any, rows)) / 2
    for is_time in TIMES:
        for column in range(min(max(map(len, rows)), LEFT_COLUMNS)):
            cells = (row[column] if column < len(row) else "" for row in rows)
            if len(timed := [at for at, cell in enumerate(cells) if is_time(cell)]) > most:
                return timed
    return []


def _is_header(rows: list[list[str]], at: int, timed: list[int]) -> bool:
    """Whether a row is a header, and not a title, a footnote, a total or data without a time."""
    if not timed:
        return True
    above = [rows[one] for one in timed if one < at]
    is_title = _width(rows[at]) == 1 and _width(rows[timed[-1]]) > 2
    has_number = any(map(NUMERIC.match, rows[at]))
    is_among_data = has_number and any(_width(row) >= _width(rows[at]) for row in above)
    return not (is_title or is_among_data or 2 * len(above) > len(timed))


def _width(row: list[str]) -> int:
    """Count the cells of a row that are not empty."""
    return sum(map(bool, row))
