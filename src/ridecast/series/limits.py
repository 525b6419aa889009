"""How large a table may be. Each limit is checked before the memory is allocated."""

from ridecast.series.grid import Grid
from ridecast.settings.errors import require

MAX_BYTES = 4 * 10**9  # of all files together, once unpacked
MAX_COMPRESSION = 200  # unpacked size over packed size; real tables have 5 to 50
ALWAYS_UNPACKED = 10**8  # bytes that are accepted at any compression
MAX_COLUMNS = 5_000
MAX_CELLS = 500_000_000  # rows times columns, in a file
MAX_SERIES = 50_000
MAX_COVARIATES = 100
MAX_LEVELS = 10_000
MAX_VALUES = 75_000_000  # series times steps
MAX_DRAWS = 100_000_000  # paths times rows


def require_at_most(count: int, limit: int, subject: str, noun: str) -> None:
    """Refuse a count over its limit, in words such as "a.csv has 9 columns; the limit is 5"."""
    require(count <= limit, f"{subject} {count:,} {noun}; the limit is {limit:,}")


def require_shape(name: str, rows: int, columns: int) -> None:
    require_at_most(columns, MAX_COLUMNS, f"{name} has", "columns")
    shape = f"{name} has {rows:,} rows of {columns:,} columns"
    require(rows * columns <= MAX_CELLS, f"{shape}; the limit is {MAX_CELLS:,} cells")


def require_grid(series: int, grid: Grid, steps: int) -> None:
    require(
        series * steps <= MAX_VALUES,
        f"{series:,} series in steps of {grid} from {grid.start} to {grid.time(steps - 1)} are "
        f"over the limit of {MAX_VALUES:,} values: is one of those times mistyped?",
    )


def unpacked_limit(packed: int) -> int:
    return min(max(MAX_COMPRESSION * packed, ALWAYS_UNPACKED), MAX_BYTES)


def gigabytes(size: int) -> str:
    return f"{size / 1e9:.3g} GB"
