"""Reading an Excel workbook as sheets. Number cells stay numbers, and all others become text."""

import io
import re
from dataclasses import replace
from datetime import date, datetime, time, timedelta

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, SheetVisibleEnum, load_workbook

from ridecast.ingest.formats.header import TOP_ROWS, find_header
from ridecast.ingest.formats.sheet import Sheet
from ridecast.ingest.values.dtypes import clock_text
from ridecast.ingest.values.text import whole
from ridecast.ingest.values.times import DAY_ZERO
from ridecast.series.grid import DAY
from ridecast.series.limits import require_shape
from ridecast.settings.data import TableOptions
from ridecast.settings.errors import RidecastError

USES_1904 = re.compile(rb"""date1904\s*=\s*["'](1|true)""")  # calamine does not report it
DAY_ZERO_1904 = datetime(1904, 1, 1)
FIRST_DAYS = (date(1900, 1, 1), date(1904, 1, 2))  # the number 1, in the two date systems


def read_workbook(name: str, content: bytes, index: bytes, options: TableOptions) -> list[Sheet]:
    """Read every sheet that has cells. `index` is the workbook's member xl/workbook.xml."""
    day_zero = DAY_ZERO_1904 if USES_1904.search(index) else DAY_ZERO
    sheets = []
    try:
        book = load_workbook(io.BytesIO(content))
        for about in book.sheets_metadata:
            page = book.get_sheet_by_name(about.name, load_merged_cells=False)
            if page.end:
                label = f"{name}, sheet {about.name!r}" if len(book.sheet_names) > 1 else name
                require_shape(label, page.end[0] + 1, page.end[1] + 1)
                sheet = _sheet(label, page, options)
                is_hidden = about.visible != SheetVisibleEnum.Visible
                sheets += [replace(sheet, day_zero=day_zero, is_hidden=is_hidden)]
    except (CalamineError, OverflowError) as error:  # a huge number in a cell formatted as a time
        raise RidecastError(f"{name} cannot be read as a workbook: {error}") from None
    return sheets


def _sheet(name: str, page: CalamineSheet, options: TableOptions) -> Sheet:
    rows = [list(map(_cell_value, row)) for row in page.to_python(skip_empty_area=False)]
    header = find_header([list(map(str, row)) for row in rows[:TOP_ROWS]], options.columns)
    cells = pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1, name="row"), dtype=object)
    return Sheet.below_header(name, cells.where(cells != ""), header, "xlsx")


def _cell_value(cell: object) -> str | float:
    match cell:
        case float():
            return whole(cell)
        case time() | timedelta():
            return clock_text(cell)
        case datetime() if cell.date() in FIRST_DAYS:  # 24:00 or later, formatted as a time
            return clock_text(DAY + (cell - datetime.combine(cell, time())))
        case datetime():  # times that were filled down drift by milliseconds
            return str((cell + timedelta(seconds=0.5)).replace(microsecond=0))
        case date() if cell in FIRST_DAYS:
            return clock_text(DAY)
    return str(cell)
