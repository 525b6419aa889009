"""Opening files, folders and archives as sheets. A file's format is told by its first bytes."""

import gzip
import io
import lzma
import mmap
import zipfile
import zlib
from collections.abc import Callable, Sequence
from compression import zstd
from pathlib import Path, PurePosixPath

import pyarrow as pa
lazy from pyarrow.parquet import ParquetFile

from ridecast.ingest.formats.delimited import BLOCK, Content, read_delimited
from ridecast.ingest.formats.sheet import Sheet
from ridecast.ingest.values.dtypes import from_arrow
from ridecast.ingest.values.text import fold
from ridecast.series.limits import MAX_BYTES, gigabytes, require_shape, unpacked_limit
from ridecast.series.rows import Finding
from ridecast.settings.data import TableOptions
from ridecast.settings.errors import RidecastError, quoted, require
lazy from ridecast.ingest.formats.workbook import read_workbook

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", ".gz", ".zst", ".zip")
HIDDEN = (".", "~$", "__MACOSX")  # name prefixes of the files to skip
WORKBOOK = "xl/workbook.xml"
MAX_NESTING = 3  # of archives within archives
STREAMS: dict[bytes, Callable[[io.BytesIO], io.BufferedIOBase]] = {
    b"\x1f\x8b": lambda packed: gzip.GzipFile(fileobj=packed),
    b"\x28\xb5\x2f\xfd": zstd.ZstdFile,
}
UNPACKING_ERRORS = (zipfile.BadZipFile, zlib.error, zstd.ZstdError, lzma.LZMAError)


def files_in(paths: Sequence[Path]) -> list[Path]:
    """List the given files and the visible files of the given folders, each once."""
    files = []
    for path in paths:
        found = [path]
        if path.is_dir():
            found = sorted(file for file in path.iterdir() if not file.name.startswith(HIDDEN))
            require(found, f"the folder {path} is empty")
        for file in found:
            require(file.is_file(), f"there is no file {file}")
        files += found
    return list({file.resolve(): file for file in files}.values())


def read_sheets(paths: Sequence[Path], options: TableOptions) -> list[Sheet]:
    files = files_in(paths)
    size = sum(file.stat().st_size for file in files)
    names, limit = quoted(file.name for file in files), gigabytes(MAX_BYTES)
    require(size <= MAX_BYTES, f"{names}: {gigabytes(size)} is over the limit of {limit}")
    reader = _Reader(options, size)
    return [*reader.read(file.name, _content(file)) for file in files]


def _content(path: Path) -> Content:
    with path.open("rb") as file:
        is_small = path.stat().st_size <= BLOCK
        return file.read() if is_small else mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


class _Reader:
    """A reader of any format, which limits the total size of all that it unpacks."""

    def __init__(self, options: TableOptions, packed: int) -> None:
        self.options = options
        self.limit = self.bytes_left = unpacked_limit(packed)

    def read(self, name: str, content: Content, layer: int = 0) -> list[Sheet]:
        require(layer <= MAX_NESTING, f"{name} is packed more than {MAX_NESTING} times over")
        start = content[:4]
        try:
            for signature, open_stream in STREAMS.items():
                if start.startswith(signature):
                    unpacked = self._unpack(name, open_stream(io.BytesIO(content)))
                    return self.read(name, unpacked, layer + 1)
            if start.startswith(b"PK\x03\x04"):
                return self._unzip(name, content, layer)
            if start.startswith(b"PAR1"):
                return [_read_parquet(name, content)]
        except (*UNPACKING_ERRORS, EOFError, OSError, pa.ArrowException) as error:
            raise RidecastError(f"{name} is damaged or cut short: {error}") from None
        return [read_delimited(name, content, self.options)]

    def _reserve(self, name: str, size: int) -> None:
        self.bytes_left -= size
        limit = gigabytes(self.limit)
        require(self.bytes_left >= 0, f"{name} unpacks to over {limit}, the limit at its size")

    def _unpack(self, name: str, file: io.BufferedIOBase) -> bytes:
        with file:
            while block := file.read(2**24):  # a stream states no size that can be trusted
                self._reserve(name, len(block))
            file.seek(0)
            return file.read()

    def _unzip(self, name: str, content: Content, layer: int) -> list[Sheet]:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            self._reserve(name, sum(member.file_size for member in archive.infolist()))
            if WORKBOOK in archive.namelist():
                sheets = read_workbook(name, content[:], archive.read(WORKBOOK), self.options)
                return self._one_table(name, sheets, [])
            members = sorted(filter(_is_visible_file, archive.namelist()))
            tables = [one for one in members if one.lower().endswith(TABLE_SUFFIXES)] or members
            try:
                contents = {member: archive.read(member) for member in tables}
            except RuntimeError as error:  # a password, or an unknown way of packing
                raise RidecastError(f"{name} cannot be unpacked: {error}") from None
        sheets = [*self.read(f"{name}/{one}", contents.pop(one), layer + 1) for one in tables]
        return self._one_table(name, sheets, sorted(set(members) - set(tables)))

    def _one_table(self, name: str, sheets: list[Sheet], others: list[str]) -> list[Sheet]:
        """Choose the main sheet of a workbook or archive, and those that share its columns.

        The main sheet has the most wanted columns; ties go to a visible one, then to the longest.
        """
        require(sheets, f"{name} is empty")
        headers = {sheet: set(map(fold, sheet.rows.columns)) for sheet in sheets}
        wanted = set(map(fold, self.options.columns))
        main = max(sheets, key=lambda s: (len(headers[s] & wanted), not s.is_hidden, len(s.rows)))
        hidden = [sheet for sheet in sheets if sheet.is_hidden and not main.is_hidden]
        shown = [sheet for sheet in sheets if sheet not in hidden]
        columns = headers[main]
        parts = [one for one in shown if 2 * len(headers[one] & columns) > len(columns)] or shown
        unlike = others + [sheet.name for sheet in shown if sheet not in parts]
        left_out = {"not having the table's columns": unlike}
        left_out["being hidden"] = [sheet.name for sheet in hidden]
        parts[0].findings[:0] = [
            Finding("other_sheets", len(names), f"{name}: left out {quoted(names)}, for {reason}.")
            for reason, names in left_out.items()
            if names
        ]
        return parts


def _read_parquet(name: str, content: Content) -> Sheet:
    file = ParquetFile(pa.py_buffer(content))
    about = file.metadata
    require_shape(name, about.num_rows, about.num_columns)
    size = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
    require(size <= MAX_BYTES, f"{name} unpacks to over {gigabytes(MAX_BYTES)}")
    # Names repeat in every row, and take a tenth of the memory as categories.
    texts = [one.name for one in file.schema_arrow if one.type in (pa.string(), pa.large_string())]
    table = ParquetFile(pa.py_buffer(content), read_dictionary=texts).read()
    unused = [f.name for f in table.schema if pa.types.is_nested(f.type) or "binary" in str(f.type)]
    sheet = Sheet.of_frame(from_arrow(table.drop_columns(unused)), name, "Parquet")
    if unused:
        note = f"{name}: left out {quoted(unused)}, for holding lists or bytes."
        sheet.findings.append(Finding("unused", len(unused), note))
    return sheet


def _is_visible_file(member: str) -> bool:
    is_hidden = any(part.startswith(HIDDEN) for part in PurePosixPath(member).parts)
    return not (is_hidden or member.endswith("/"))
