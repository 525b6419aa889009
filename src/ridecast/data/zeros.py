"""Steps without a row, where they mean that there was no demand."""

from datetime import timedelta

import numpy as np
import pandas as pd

from ridecast.base.data_settings import DataSettings
from ridecast.base.errors import require
from ridecast.data.clock import DAY, HOUR, localise, ticks_in
from ridecast.data.findings import Finding, counted, option
from ridecast.data.table import REPEAT, SERIES, TARGET, TIME, in_order, series_codes, ticks

# A series is one of sparse counts if it lacks this share of its steps, and this share of its
# values is 1. Counts that are so often 1 would also show a 0, were such rows written.
SPARSE_ABSENT, SPARSE_ONES = 0.05, 0.15
FEWEST_GAPS = 5
ZEROS = "zeros"


def absent_means_zero(rows: pd.DataFrame, step: timedelta, settings: DataSettings) -> bool:
    """As the settings say or, where they leave it open, if the rows are sparse counts."""
    return settings.fills_zeros or (not settings.absent and _are_sparse_counts(rows, step))


def _are_sparse_counts(rows: pd.DataFrame, step: timedelta) -> bool:
    """Whether all values are whole and never 0, and most gaps are in series of sparse counts."""
    values = rows[TARGET].to_numpy()
    if not (values == 1).any() or (values == 0).any() or (values % 1 > 0).any():
        return False
    series = series_codes(rows)
    absent = (np.diff(ticks(rows)) // ticks_in(step) - 1).clip(0) * (np.diff(series) == 0)
    gaps, lacking = (np.bincount(series[1:], one, series.max() + 1) for one in (absent > 0, absent))
    present, ones = np.bincount(series, ~np.isnan(values)), np.bincount(series, values == 1)
    is_sparse = (lacking >= SPARSE_ABSENT * (present + lacking)) & (ones >= SPARSE_ONES * present)
    return bool(gaps[is_sparse].sum() >= max(FEWEST_GAPS, gaps.sum() / 2))


def with_zeros(
    rows: pd.DataFrame, step: timedelta, settings: DataSettings, findings: list[Finding]
) -> pd.DataFrame:
    """Give each series every step from its own first target to the table's last one.

    Before its first target a station was not open, or a product not on sale. Only a series that
    starts within a day of the table counts as there from the start, as its night may be quiet.
    """
    labelled = rows[TIME].where(rows[TARGET].notna())
    start, end = labelled.min(), labelled.max()
    grid = pd.Series(pd.date_range(start, end, freq=step, unit="us"))
    firsts = labelled.groupby(rows[SERIES], observed=False).min()
    is_absent = grid.to_numpy() >= firsts.mask(firsts < start + DAY, start).to_numpy()[:, None]
    there = rows[rows[TIME].between(start, end) & ~rows[REPEAT]]
    is_absent[there[SERIES].cat.codes, (there[TIME] - start) // step] = False
    if settings.timezone and step <= HOUR:  # the hour that clocks skip did not happen
        is_absent &= localise(grid, settings.timezone, False).notna().to_numpy()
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
    findings += [Finding(ZEROS, len(steps), text)]
    names = pd.Categorical.from_codes(series, rows[SERIES].cat.categories, ordered=True)
    zeros = {SERIES: names, TIME: grid.to_numpy()[steps], TARGET: 0.0}
    flags = dict.fromkeys(rows.select_dtypes(bool), False)
    filled = pd.DataFrame(zeros | flags).reindex(columns=rows.columns).astype(rows.dtypes)
    return in_order(pd.concat([rows, filled], ignore_index=True))
