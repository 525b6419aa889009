"""How large a table may be. Each limit is checked before the memory that it guards is taken."""

from ridecast.series.grid import Grid
from ridecast.settings.errors import require

MAX_BYTES = 4 * 10**9  # of all files together, once unpacked
MAX_PACKING = 200  # tables shrink 5 to 50 times
ALWAYS_UNPACKED = 10**8  # bytes, however tightly they are packed
MAX_COLUMNS = 5_000
MAX_CELLS = 500_000_000  # rows times columns, in a file
MAX_SERIES = 20_000
MAX_COVARIATES = 100
MAX_LEVELS = 10_000
MAX_VALUES = 50_000_000  # series times steps


def require_shape(name: str, rows: int, columns: int) -> None:
    require(columns <= MAX_COLUMNS, f"{name} has {columns:,} columns; the limit is {MAX_COLUMNS:,}")
    require(
        rows * columns <= MAX_CELLS,
        f"{name} has {rows:,} rows of {columns:,} columns; the limit is {MAX_CELLS:,} cells",
    )


def require_grid(series: int, grid: Grid, steps: int) -> None:
    require(
        series * steps <= MAX_VALUES,
        f"{series:,} series in steps of {grid} from {grid.start} to {grid.time(steps - 1)} are "
        f"over the limit of {MAX_VALUES:,} values: is one of those times mistyped?",
    )


def gigabytes(size: int) -> str:
    return f"{size / 1e9:.3g} GB"
