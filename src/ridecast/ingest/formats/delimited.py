"""Reading a CSV or similar text file as a sheet, detecting its encoding and separator."""

import csv
import io
import itertools
import mmap
import statistics
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv as arrow_csv
lazy import chardet
lazy import clevercsv  # slow to import

from ridecast.ingest.formats.header import TOP_ROWS, find_header
from ridecast.ingest.formats.sheet import Sheet
from ridecast.series.limits import require_shape
from ridecast.series.rows import Finding
from ridecast.settings.data import TableOptions
from ridecast.settings.errors import RidecastError, counted, option, require

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
# A table has too little text to tell legacy code pages apart, so only cp1252 is detected.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
LONGEST_ROW = 2**22  # bytes
SNIFFED = 300  # the characters of each line in which the separator is sought
BLOCK = 2**20  # bytes

Content = bytes | mmap.mmap


def read_delimited(name: str, content: Content, options: TableOptions) -> Sheet:
    is_ascii = bool(np.frombuffer(content, np.uint8).max(initial=0) < 128)
    encoding = options.encoding or _encoding(content[:BLOCK] if is_ascii else content)
    hint = f"If it is text, name its code page with {option('encoding')}"
    require(encoding, f"{name} is not text, xlsx, Parquet, gzip, Zstandard or zip. {hint}")
    head = io.StringIO(content[:BLOCK].decode(encoding, "ignore").replace("\0", ""), newline=None)
    lines = list(itertools.islice(head, TOP_ROWS))
    require("".join(lines).strip(), f"{name} is empty")
    try:
        return _Parser(name, content, encoding, _separator(lines), is_ascii).sheet(lines, options)
    except (UnicodeError, csv.Error, pa.ArrowInvalid) as error:
        if isinstance(error, UnicodeError) or "UTF8" in str(error):
            raise RidecastError(f"{name} is not {encoding} throughout. {hint}") from None
        raise RidecastError(f"{name} has a line without end: is a quote left open?") from None


def _encoding(content: Content) -> str:
    sample = next((block for block in _blocks(content) if not block.isascii()), content[:BLOCK])
    if sample.isascii() and b"\0" not in sample:
        return "utf-8"
    found = chardet.detect(sample, max_bytes=BLOCK, include_encodings=ENCODINGS)
    return (found["encoding"] or "").lower()


def _separator(lines: list[str]) -> str:
    sample = "\n".join(line[:SNIFFED].rstrip("\n") for line in lines)
    if len(present := [one for one in SEPARATORS if one in sample]) < 2:
        return "".join(present) or ","
    dialect = clevercsv.Sniffer().sniff(sample, present)
    return (dialect and dialect.delimiter) or ","


@dataclass(frozen=True)
class _Parser:
    name: str
    content: Content
    encoding: str
    separator: str
    is_ascii: bool

    def sheet(self, lines: list[str], options: TableOptions) -> Sheet:
        top = list(self._split(lines))
        header = find_header(top, options.columns)
        first = len(top[header.row])
        # Exporters may end each row, but not the header, with a separator.
        width = max(first, statistics.mode(map(len, top[header.row :][::-1])))
        named = width if header.is_data else first
        line_count = _count(self.content, "\n") or _count(self.content, "\r")
        require_shape(self.name, line_count, width)

        try:
            table, uneven = self._parse(width, on_threads=True)
        except pa.ArrowInvalid:
            table, uneven = self._parse(width, on_threads=False)
        for line, cells in uneven.items():
            if line > header.row and "".join(cells[named:]).strip():
                raise self._too_long(line, named)
        text = _all_lines(table, uneven)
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
        if count := len(short):
            note = f"{self.name}: took the rest of {counted(count, 'short line')} as empty"
            sheet.findings.append(Finding("short_rows", count, f"{note}, first line {short[0]}."))
        return sheet

    def _split(self, lines: Iterable[str]) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=True)

    def _parse(self, width: int, on_threads: bool) -> tuple[pa.Table, dict[int, list[str]]]:
        """Parse the rows with `width` cells. Others are returned by line, or raise `on_threads`."""
        uneven: dict[int, str] = {}

        def set_aside(row: arrow_csv.InvalidRow) -> str:
            uneven[row.number] = row.text
            return "skip"

        names = list(map(str, range(width)))
        read = arrow_csv.ReadOptions(column_names=names, encoding=self.encoding)
        read.block_size, read.use_threads = LONGEST_ROW, on_threads
        parse = arrow_csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False)
        parse.newlines_in_values = self.content.find(b'"', 0) >= 0
        if not on_threads:  # threads do not know a row's line number
            parse.invalid_row_handler = set_aside
        convert = arrow_csv.ConvertOptions(null_values=[""], strings_can_be_null=True)
        convert.check_utf8 = not self.is_ascii  # cell by cell, which takes a fifth of the time
        convert.column_types = dict.fromkeys(names, pa.large_string())
        table = arrow_csv.read_csv(pa.py_buffer(self.content), read, parse, convert)
        return table, {line: next(self._split([text]), []) for line, text in uneven.items()}

    def _refuse_open_quotes(self, text: pd.DataFrame) -> None:
        """Refuse a cell that contains a whole row, which means that a quote was left open."""
        row = rf"[\r\n][^\r\n]*(?:[{self.separator}][^\r\n]*){{{min(text.shape[1] - 1, 100)}}}"
        for _, column in text.items():
            if (holds_row := column.str.contains(row)).any():
                raise RidecastError(f"{self.name}, line {holds_row.idxmax()}: a quote is left open")

    def _too_long(self, line: int, named: int) -> RidecastError:
        cause = f"{self.name}, line {line} has more cells than the header's {named}"
        return RidecastError(f"{cause}: a cell with the separator in it needs quotes")


def _all_lines(table: pa.Table, uneven: dict[int, list[str]]) -> pd.DataFrame:
    """Return all lines in file order, with the uneven ones cut or padded to the table's width."""
    width = table.num_columns
    lines = pd.RangeIndex(1, len(table) + len(uneven) + 1, name="line")
    if uneven:
        padded = ((cells + [""] * width)[:width] for cells in uneven.values())
        columns = [[cell or None for cell in column] for column in zip(*padded, strict=True)]
        order = np.isin(lines, list(uneven)).argsort(kind="stable").argsort(kind="stable")
        table = pa.concat_tables([table, pa.table(columns, schema=table.schema)]).take(order)
    return pd.DataFrame(table.to_pandas()).set_axis(lines).set_axis(range(width), axis=1)


def _blocks(content: Content) -> Iterator[bytes]:
    return (content[start : start + BLOCK] for start in range(0, len(content), BLOCK))


def _count(content: Content, character: str) -> int:
    views = np.array_split(np.frombuffer(content, np.uint8), 1 + 4 * len(content) // BLOCK)
    return int(sum(np.count_nonzero(view == ord(character)) for view in views))
