"""A CSV file as a table of text cells, indexed by line number."""

import csv
import io
from pathlib import Path

import pandas as pd

from ridecast.base.errors import RidecastError, require
from ridecast.base.settings import repeated


def read_cells(path: Path, columns: tuple[str, ...]) -> pd.DataFrame:
    """The named columns, stripped of spaces, without blank lines."""
    require(path.is_file(), f"there is no file {path}: set data.path")
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            cells = _parse(file)
    except UnicodeError:
        raise RidecastError(f"{path.name} is not UTF-8 text: save it as a UTF-8 CSV") from None
    except pd.errors.EmptyDataError:
        raise RidecastError(f"{path.name} does not start with a header line") from None
    except (pd.errors.ParserError, csv.Error) as error:
        cause = str(error).rpartition("error: ")[2].strip()
        raise RidecastError(f"{path.name} is not a comma-separated table: {cause}") from None

    header = [name.strip() for name in cells.iloc[0]]
    require(len(header) > 1, f"{path.name} is not comma-separated: its header is {header[0]!r}")
    absent = ", ".join(repr(name) for name in dict.fromkeys(columns) if name not in header)
    require(not absent, f"{path.name} has no column {absent}; its header is {header}")
    twice = repeated(tuple(name for name in header if name in columns))
    require(not twice, f"{path.name} has more than one column named {twice}")

    cells = cells.iloc[1:].set_axis(header, axis=1)[list(dict.fromkeys(columns))]
    cells = cells.apply(lambda column: column.str.strip()).set_axis(cells.index + 1)
    return pd.DataFrame(cells[(cells != "").any(axis=1)])


def _parse(file: io.TextIOBase) -> pd.DataFrame:
    # The header is read as a row: pandas would rename twins, and take a longer row for an index.
    return pd.read_csv(file, header=None, dtype=str, na_filter=False, skip_blank_lines=False)
