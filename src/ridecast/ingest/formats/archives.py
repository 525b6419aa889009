"""Files, folders and archives as sheets. A file's first bytes tell its kind, and not its name."""

import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Sequence
from compression import zstd
from dataclasses import replace
from pathlib import Path, PurePosixPath

import pyarrow as pa

from ridecast.ingest.formats.delimited import Content, content_of, read_delimited
from ridecast.ingest.formats.sheet import Sheet
from ridecast.ingest.values.text import fold
from ridecast.series import limits
from ridecast.series.rows import Finding
from ridecast.settings.data import TableOptions
from ridecast.settings.errors import RidecastError, quoted, require
lazy from ridecast.ingest.formats.parquet import read_parquet
lazy from ridecast.ingest.formats.workbook import read_workbook

TABLES = (".csv", ".tsv", ".xlsx", ".parquet", ".gz", ".zst", ".zip")
HIDDEN = (".", "~$", "__MACOSX")
WORKBOOK = "xl/workbook.xml"
MOST_LAYERS = 3  # of archives within archives
STREAMS: dict[bytes, Callable[[io.BytesIO], io.BufferedIOBase]] = {
    b"\x1f\x8b": lambda packed: gzip.GzipFile(fileobj=packed),
    b"\x28\xb5\x2f\xfd": zstd.ZstdFile,
}
DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    zstd.ZstdError,
    lzma.LZMAError,
    EOFError,
    pa.ArrowException,
    OSError,
)


def files_in(paths: Sequence[Path]) -> list[Path]:
    """The files themselves, and those of a folder by name."""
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
    require(
        size <= limits.MAX_BYTES,
        f"{quoted(file.name for file in files)}: {limits.gigabytes(size)} is over the limit of "
        + limits.gigabytes(limits.MAX_BYTES),
    )
    reader = _Reader(options, size)
    return [*reader.read(file.name, content_of(file)) for file in files]


class _Reader:
    def __init__(self, options: TableOptions, packed: int) -> None:
        self.options = options
        most = max(limits.MAX_PACKING * packed, limits.ALWAYS_UNPACKED)
        self.limit = self.room = min(most, limits.MAX_BYTES)

    def read(self, name: str, content: Content, layer: int = 0) -> list[Sheet]:
        require(layer <= MOST_LAYERS, f"{name} is packed more than {MOST_LAYERS} times over")
        start = content[:4]
        try:
            for signature, open_stream in STREAMS.items():
                if start.startswith(signature):
                    unpacked = self._unpack(name, open_stream(io.BytesIO(content)))
                    return self.read(name, unpacked, layer + 1)
            if start.startswith(b"PK\x03\x04"):
                return self._unzip(name, content, layer)
            if start.startswith(b"PAR1"):
                return [read_parquet(name, content)]
        except DAMAGE as error:
            raise RidecastError(f"{name} is damaged or cut short: {error}") from None
        return [read_delimited(name, content, self.options)]

    def _take_room(self, name: str, size: int) -> None:
        self.room -= size
        require(
            self.room >= 0,
            f"{name} unpacks to over {limits.gigabytes(self.limit)}, the limit at its size",
        )

    def _unpack(self, name: str, file: io.BufferedIOBase) -> bytes:
        with file:
            while block := file.read(2**24):  # a stream states no size that can be trusted
                self._take_room(name, len(block))
            file.seek(0)
            return file.read()

    def _unzip(self, name: str, content: Content, layer: int) -> list[Sheet]:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            self._take_room(name, sum(member.file_size for member in archive.infolist()))
            if WORKBOOK in archive.namelist():
                sheets = read_workbook(name, content[:], archive.read(WORKBOOK), self.options)
                return self._one_table(name, sheets, [])
            members = sorted(filter(_is_shown, archive.namelist()))
            tables = [member for member in members if member.lower().endswith(TABLES)] or members
            try:
                contents = {member: archive.read(member) for member in tables}
            except RuntimeError as error:  # a password, or an unknown way of packing
                raise RidecastError(f"{name} cannot be unpacked: {error}") from None
        sheets = [*self.read(f"{name}/{one}", contents.pop(one), layer + 1) for one in tables]
        return self._one_table(name, sheets, sorted(set(members) - set(tables)))

    def _one_table(self, name: str, sheets: list[Sheet], others: list[str]) -> list[Sheet]:
        """The sheet with the wanted columns, or else the most rows, and all that are like it.

        A hidden sheet counts only where no visible one has as many of the wanted columns.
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
        left_out = {
            "not having the table's columns": unlike,
            "being hidden": [sheet.name for sheet in hidden],
        }
        findings = [
            Finding("other_sheets", len(names), f"{name}: left out {quoted(names)}, for {reason}.")
            for reason, names in left_out.items()
            if names
        ]
        parts[0] = replace(parts[0], findings=findings + parts[0].findings)
        return parts


def _is_shown(member: str) -> bool:
    is_hidden = any(part.startswith(HIDDEN) for part in PurePosixPath(member).parts)
    return not (is_hidden or member.endswith("/"))
