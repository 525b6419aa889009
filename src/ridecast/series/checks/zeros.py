"""Steps without a row, where they mean that there was no demand."""

import numpy as np
import pandas as pd

from ridecast.series.grid import DAY, Grid
from ridecast.series.rows import (
    REPEAT,
    SERIES,
    TARGET,
    TIME,
    Finding,
    Source,
    in_order,
    series_codes,
)
from ridecast.series.timezones import localise
from ridecast.settings.data import DataSettings
from ridecast.settings.errors import counted, option, require

# A series is one of sparse counts if it lacks this share of its steps, and this share of its
# values is 1. Counts that are so often 1 would also show a 0, were such rows written.
SPARSE_ABSENT, SPARSE_ONES = 0.05, 0.15
FEWEST_GAPS = 5


def absent_means_zero(rows: pd.DataFrame, grid: Grid, settings: DataSettings) -> bool:
    """Whether a step without a row is 0: as the settings say, or else if counts are sparse."""
    return settings.fills_zeros or (not settings.absent and _are_sparse_counts(rows, grid))


def _are_sparse_counts(rows: pd.DataFrame, grid: Grid) -> bool:
    """Whether all values are whole and never 0, and most gaps are in series of sparse counts."""
    values = rows[TARGET].to_numpy()
    if not (values == 1).any() or (values == 0).any() or (values % 1 > 0).any():
        return False
    series = series_codes(rows)
    absent = (np.diff(grid.floor(rows[TIME])) - 1).clip(0) * (np.diff(series) == 0)
    gaps, lacking = (np.bincount(series[1:], one, series.max() + 1) for one in (absent > 0, absent))
    present, ones = np.bincount(series, ~np.isnan(values)), np.bincount(series, values == 1)
    is_sparse = (lacking >= SPARSE_ABSENT * (present + lacking)) & (ones >= SPARSE_ONES * present)
    return bool(gaps[is_sparse].sum() >= max(FEWEST_GAPS, gaps.sum() / 2))


def refuse_merged_sales(merged: int, source: Source, settings: DataSettings) -> None:
    """Refuse to take equal rows for copies in what looks like sales, where each may be a sale."""
    require(
        not merged or settings.fills_zeros or settings.rule != "agree" or not source.is_one_file,
        f"{source.name} looks like an export of sales, and has rows with the same series, time and "
        f"target: set {option('duplicates')} to sum if each is a sale, or to mean for copies",
    )


def with_zeros(
    rows: pd.DataFrame, grid: Grid, settings: DataSettings, findings: list[Finding]
) -> pd.DataFrame:
    """Give each series every step from its own first target to the table's last one.

    Before its first target a station was not open, or a product not on sale. Only a series that
    starts within a day of the table counts as there from the start, as its night may be quiet.
    """
    labelled = rows[TIME].where(rows[TARGET].notna())
    start, end = labelled.min(), labelled.max()
    grid = grid.starting_at(start)
    times = pd.Series(grid.times(np.arange(grid.position(end) + 1)))
    firsts = labelled.groupby(rows[SERIES], observed=False).min()
    is_absent = times.to_numpy() >= firsts.mask(firsts < start + DAY, start).to_numpy()[:, None]
    there = rows[rows[TIME].between(start, end) & ~rows[REPEAT]]
    is_absent[there[SERIES].cat.codes, grid.floor(there[TIME])] = False
    if settings.timezone and grid.is_hourly_or_finer:  # the hour that clocks skip did not happen
        is_absent &= localise(times, settings.timezone, False).notna().to_numpy()
    series, steps = np.nonzero(is_absent)
    if not len(steps):
        return rows
    require(
        not settings.known,
        f"{option('known')} cannot go with zeros for absent rows: a known column would be empty "
        "just where the target is 0, and so give it away. Add those rows to the table or, if a "
        f"step without a row is not 0, set {option('absent')} to unknown",
    )
    text = f"Took {counted(len(steps), 'empty step')} as 0."
    if not settings.fills_zeros:
        text += " The table holds small counts and never a 0, as an export of sales does."
    findings += [Finding("zeros", len(steps), text)]
    names = pd.Categorical.from_codes(series, rows[SERIES].cat.categories, ordered=True)
    zeros = {SERIES: names, TIME: grid.times(steps), TARGET: 0.0}
    flags = dict.fromkeys(rows.select_dtypes(bool), False)
    filled = pd.DataFrame(zeros | flags).reindex(columns=rows.columns).astype(rows.dtypes)
    return in_order(pd.concat([rows, filled], ignore_index=True))
