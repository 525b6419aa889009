"""A text file of separated cells as a sheet."""

import csv
import io
import itertools
import mmap
import statistics
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
lazy import chardet
lazy import clevercsv  # which takes a tenth of a second

from ridecast.ingest.formats.header import TOP, find_header
from ridecast.ingest.formats.sheet import Sheet
from ridecast.series.limits import require_shape
from ridecast.series.rows import Finding
from ridecast.settings.data import TableOptions
from ridecast.settings.errors import RidecastError, counted, option, require

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
# A few names are too little text to choose between code pages, so there is only one among these.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
LONGEST_ROW = 2**22  # bytes
SNIFFED = 300  # characters of each line

Content = bytes | mmap.mmap
BLOCK = 2**20


def read_delimited(name: str, content: Content, options: TableOptions) -> Sheet:
    encoding = options.encoding or _encoding(content)
    hint = f"If it is text, name its code page with {option('encoding')}"
    require(encoding, f"{name} is not text, xlsx, Parquet, gzip, Zstandard or zip. {hint}")
    head = io.StringIO(content[:BLOCK].decode(encoding, "ignore").replace("\0", ""), newline=None)
    lines = list(itertools.islice(head, TOP))
    require("".join(lines).strip(), f"{name} is empty")
    try:
        return _Text(name, content, encoding, _separator(lines)).sheet(lines, options)
    except (UnicodeError, csv.Error, pa.ArrowInvalid) as error:
        if isinstance(error, UnicodeError) or "UTF8" in str(error):
            raise RidecastError(f"{name} is not {encoding} throughout. {hint}") from None
        raise RidecastError(f"{name} has a line without end: is a quote left open?") from None


def _encoding(content: Content) -> str:
    telling = next((block for block in blocks(content) if not block.isascii()), content[:BLOCK])
    if telling.isascii() and b"\0" not in telling:
        return "utf-8"
    found = chardet.detect(telling, max_bytes=BLOCK, include_encodings=ENCODINGS)
    return (found["encoding"] or "").lower()


def _separator(lines: list[str]) -> str:
    sample = "\n".join(line[:SNIFFED].rstrip("\n") for line in lines)
    if len(present := [one for one in SEPARATORS if one in sample]) < 2:
        return "".join(present) or ","
    dialect = clevercsv.Sniffer().sniff(sample, present)
    return (dialect and dialect.delimiter) or ","


@dataclass(frozen=True)
class _Text:
    name: str
    content: Content
    encoding: str
    separator: str

    def sheet(self, lines: list[str], options: TableOptions) -> Sheet:
        top = list(self._split(lines))
        header = find_header(top, options.columns)
        first = len(top[header.row])
        # Exporters may end each row, but not the header, with a separator.
        width = max(first, statistics.mode(map(len, top[header.row :][::-1])))
        named = width if header.is_data else first
        line_count = count(self.content, "\n") or count(self.content, "\r")
        require_shape(self.name, line_count, width)

        try:
            table, uneven = self._parse(width, on_threads=True)
        except pa.ArrowInvalid:
            table, uneven = self._parse(width, on_threads=False)
        for line, cells in uneven.items():
            if line > header.row and "".join(cells[named:]).strip():
                raise self._too_long(line, named)
        text = _with_rows(table, uneven)
        if len(text) < line_count:
            self._refuse_open_quotes(text)
        for at in range(named, width):
            extra = text[at].iloc[header.row :]
            if len(filled := extra.index[extra.str.strip().str.len() > 0]):
                raise self._too_long(filled[0], named)

        form = f"{SEPARATORS[self.separator]}, {self.encoding}"
        usual_mark = "." if self.separator == "," else ""
        sheet = Sheet.below_header(self.name, text, header, form, usual_mark)
        short = sheet.rows.index.intersection([n for n in uneven if len(uneven[n]) < named])
        if short.empty:
            return sheet
        note = f"{self.name}: took the rest of {counted(len(short), 'short line')} as empty, first "
        finding = Finding("short_rows", len(short), f"{note}line {short[0]}.")
        return replace(sheet, findings=[*sheet.findings, finding])

    def _split(self, lines: Iterable[str]) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=True)

    def _parse(self, width: int, on_threads: bool) -> tuple[pa.Table, dict[int, list[str]]]:
        """The rows of that width, and the others by their line, which threads cannot tell."""
        uneven: dict[int, str] = {}

        def set_aside(row: pyarrow.csv.InvalidRow) -> str:
            uneven[row.number] = row.text
            return "skip"

        names = list(map(str, range(width)))
        table = pyarrow.csv.read_csv(
            pa.py_buffer(self.content),
            pyarrow.csv.ReadOptions(
                column_names=names,
                block_size=LONGEST_ROW,
                encoding=self.encoding,
                use_threads=on_threads,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self.separator,
                newlines_in_values=self.content.find(b'"', 0) >= 0,
                ignore_empty_lines=False,
                invalid_row_handler=None if on_threads else set_aside,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
        return table, {line: next(self._split([text]), []) for line, text in uneven.items()}

    def _refuse_open_quotes(self, text: pd.DataFrame) -> None:
        """A cell may span lines, but one that holds a whole row has swallowed it."""
        row = rf"[\r\n][^\r\n]*(?:[{self.separator}][^\r\n]*){{{min(text.shape[1] - 1, 100)}}}"
        for _, column in text.items():
            if (swallows := column.str.contains(row)).any():
                raise RidecastError(f"{self.name}, line {swallows.idxmax()}: a quote is left open")

    def _too_long(self, line: int, named: int) -> RidecastError:
        return RidecastError(
            f"{self.name}, line {line} has more cells than the header's {named}: a cell with the "
            "separator in it needs quotes"
        )


def _with_rows(table: pa.Table, uneven: dict[int, list[str]]) -> pd.DataFrame:
    """All lines in their order, with the uneven ones cut or padded to the table's width."""
    width = table.num_columns
    lines = pd.RangeIndex(1, len(table) + len(uneven) + 1, name="line")
    if uneven:
        padded = ((cells + [""] * width)[:width] for cells in uneven.values())
        columns = [[cell or None for cell in column] for column in zip(*padded, strict=True)]
        order = np.isin(lines, list(uneven)).argsort(kind="stable").argsort(kind="stable")
        table = pa.concat_tables([table, pa.table(columns, schema=table.schema)]).take(order)
    return pd.DataFrame(table.to_pandas()).set_axis(lines).set_axis(range(width), axis=1)


def content_of(path: Path) -> Content:
    with path.open("rb") as file:
        is_small = path.stat().st_size <= BLOCK
        return file.read() if is_small else mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def blocks(content: Content) -> Iterator[bytes]:
    return (content[start : start + BLOCK] for start in range(0, len(content), BLOCK))


def count(content: Content, character: str) -> int:
    views = (np.frombuffer(block, np.uint8) for block in blocks(content))
    return int(sum(np.count_nonzero(view == ord(character)) for view in views))
