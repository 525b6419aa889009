"""A CSV file as a table of text cells, indexed by line number."""

import csv
import io
from pathlib import Path

import pandas as pd

from ridecast.base.errors import RidecastError, require


def read_cells(path: Path) -> pd.DataFrame:
    """Every cell, stripped of spaces, without blank lines."""
    require(path.is_file(), f"there is no file {path}")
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
    cells = cells.iloc[1:].set_axis(header, axis=1)
    cells = cells.apply(lambda column: column.str.strip()).set_axis(
        (cells.index + 1).rename("line")
    )
    return pd.DataFrame(cells[(cells != "").any(axis=1)])


def _parse(file: io.TextIOBase) -> pd.DataFrame:
    # The header is read as a row: pandas would rename twins, and take a longer row for an index.
    return pd.read_csv(file, header=None, dtype=str, na_filter=False, skip_blank_lines=False)
