"""A Parquet file as a sheet, whose columns keep their types."""

from dataclasses import replace

import pyarrow as pa
import pyarrow.parquet

from ridecast.ingest.formats.delimited import Content
from ridecast.ingest.formats.sheet import Sheet
from ridecast.ingest.values.dtypes import from_arrow
from ridecast.series import limits
from ridecast.series.rows import Finding
from ridecast.settings.errors import quoted, require


def read_parquet(name: str, content: Content) -> Sheet:
    file = pyarrow.parquet.ParquetFile(pa.py_buffer(content))
    about = file.metadata
    limits.require_shape(name, about.num_rows, about.num_columns)
    size = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
    require(
        size <= limits.MAX_BYTES, f"{name} unpacks to over {limits.gigabytes(limits.MAX_BYTES)}"
    )
    table = file.read()
    odd = [field.name for field in table.schema if not _is_plain(field.type)]
    sheet = Sheet.of_frame(from_arrow(table.drop_columns(odd)), name, "Parquet")
    note = Finding(
        "unused", len(odd), f"{name}: left out {quoted(odd)}, for holding lists or bytes."
    )
    return replace(sheet, findings=[note]) if odd else sheet


def _is_plain(kind: pa.DataType) -> bool:
    return not (pa.types.is_nested(kind) or "binary" in str(kind))
