"""An Excel workbook as sheets of text, which are then read as a CSV file's are."""

import io
from datetime import datetime, timedelta

import pandas as pd
from python_calamine import CalamineError, load_workbook

from ridecast.base.data_settings import TableOptions
from ridecast.base.errors import RidecastError
from ridecast.data.limits import require_shape
from ridecast.data.reading.sheet import TOP, Sheet, find_header


def read_workbook(name: str, content: bytes, options: TableOptions) -> list[Sheet]:
    try:
        book = load_workbook(io.BytesIO(content))
        pages = {
            title: book.get_sheet_by_name(title, load_merged_cells=False)
            for title in book.sheet_names
        }
    except CalamineError as error:
        raise RidecastError(f"{name} cannot be read as a workbook: {error}") from None
    sheets = []
    for title, page in pages.items():
        if page.end:
            label = f"{name}, sheet {title!r}" if len(pages) > 1 else name
            require_shape(label, page.end[0] + 1, page.end[1] + 1)
            rows = [list(map(_as_text, row)) for row in page.to_python(skip_empty_area=False)]
            text = pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1, name="row"), dtype="str")
            header = find_header(rows[:TOP], options.columns)
            sheets += [Sheet.below_header(label, text.where(text != ""), header, "xlsx")]
    return sheets


def _as_text(cell: object) -> str:
    if isinstance(cell, datetime):  # times that were filled down drift by milliseconds
        return str((cell + timedelta(seconds=0.5)).replace(microsecond=0))
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
