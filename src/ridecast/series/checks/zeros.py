"""Deciding whether steps without a row mean zero demand, and filling in those zeros."""

import numpy as np
import pandas as pd

from ridecast.series.checks.sale_covariates import without_giving_sales_away
from ridecast.series.grid import DAY, Grid, Mask
from ridecast.series.rows import REPEAT, SERIES, TARGET, TIME, Finding, in_order, series_codes
from ridecast.series.timezones import localise
from ridecast.settings.data import DataSettings
from ridecast.settings.errors import counted, quoted

# A series is one of sparse counts if it lacks this share of its steps, and this share of its
# values is 1. Counts that are so often 1 would also show a 0, were such rows written.
SPARSE_ABSENT, SPARSE_ONES = 0.05, 0.15
FEW_PACKS, RARE_ZEROS = 10, 0.02  # a small value, in pack sizes; the largest share of zeros
FEWEST_GAPS = 5
BUSY_RATE, BUSY_GAPS = 3, 0.25  # a busy series' least value and most gaps, for each of its rows
MOST_MISSED = 9  # a gap is an outage once this many expected sales are missing


def meaning_of_absent(rows: pd.DataFrame, grid: Grid, settings: DataSettings) -> str:
    """Return how to fill absent steps: "zero", "sparse" (0 where plausible) or "unknown"."""
    given = "zero" if settings.count_rows else settings.absent
    return given or ("sparse" if _are_sparse_counts(rows, grid) else "unknown")


def _are_sparse_counts(rows: pd.DataFrame, grid: Grid) -> bool:
    """Whether the rows look like intermittent counts from which the zeros were omitted."""
    values, series, steps = rows[TARGET].to_numpy(), series_codes(rows), grid.floor(rows[TIME])
    continues = np.diff(series) == 0
    if np.count_nonzero(continues & (np.diff(steps) > 1)) < max(FEWEST_GAPS, len(rows) / 1000):
        return False
    if (zeros := np.mean(values == 0)) > RARE_ZEROS or (values % 1 > 0).any():
        return False
    # Number only the steps at which a series is ever open, as a closed Sunday is no gap.
    period = grid.week if np.ptp(steps) >= 3 * grid.week else grid.steps_in(1)
    is_open = np.zeros((series.max() + 1, period), bool)
    is_open[series, steps % period] = True
    numbers = is_open.cumsum(axis=1)
    steps = steps // period * numbers[series, -1] + numbers[series, steps % period]
    absent = np.append(0, (np.diff(steps) - 1).clip(0) * continues)
    packs = np.zeros(len(is_open), np.int64)
    np.gcd.at(packs, series, np.nan_to_num(values).clip(0, 1e9).astype(np.int64))
    is_small = values <= FEW_PACKS * packs[series]
    tallies = (absent > 0, absent, ~np.isnan(values), values == 1, is_small)
    gaps, lacking, present, ones, small = (np.bincount(series, one) for one in tallies)
    is_sparse = (lacking >= SPARSE_ABSENT * (present + lacking)) & (ones >= SPARSE_ONES * present)
    is_sparse = (is_sparse & (not zeros)) | (np.minimum(gaps, small) >= present / 2)
    return bool(gaps[is_sparse].sum() >= max(FEWEST_GAPS, gaps.sum() / 2))


def with_zeros(
    rows: pd.DataFrame, grid: Grid, absent: str, settings: DataSettings, findings: list[Finding]
) -> pd.DataFrame:
    """Add rows of 0 for absent steps, from each series' first target to the table's last.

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
    if absent == "sparse":
        is_absent &= _is_explained(there, grid, is_absent.shape)
    series, steps = np.nonzero(is_absent)
    if not len(steps):
        return rows
    text = f"Took {counted(len(steps), 'empty step')} as 0."
    if not settings.fills_zeros:
        text += " The table holds small counts and hardly a 0, as an export of sales does."
    findings += [Finding("zeros", len(steps), text)]
    names = pd.Categorical.from_codes(series, rows[SERIES].cat.categories, ordered=True)
    zeros = {SERIES: names, TIME: grid.times(steps), TARGET: 0.0}
    flags = dict.fromkeys(rows.select_dtypes(bool), False)
    filled = pd.DataFrame(zeros | flags).reindex(columns=rows.columns).astype(rows.dtypes)
    rows = pd.concat([rows, filled.set_axis(rows.index[:1].repeat(len(filled)))])
    if settings.known:
        is_added = np.arange(len(rows)) >= len(rows) - len(filled)
        rows = without_giving_sales_away(rows, is_added, grid, settings.known)
        text = (
            f"Carried {quoted(settings.known)} over from earlier rows where a sale is uncertain, "
        )
        text += "as a row's own value would give the sale away. A second file for them does better."
        findings += [Finding("carried_over", len(settings.known), text)]
    return in_order(rows)


def _is_explained(rows: pd.DataFrame, grid: Grid, shape: tuple[int, ...]) -> Mask:
    """Mask the (series, steps) where an absent row plausibly means 0, and not an outage."""
    series, steps = series_codes(rows), grid.floor(rows[TIME])
    follows_gap = np.append(False, (np.diff(steps) > 1) & (np.diff(series) == 0))
    tallies = pd.DataFrame({"sold": rows[TARGET].fillna(0), "gaps": follows_gap, "rows": 1})
    sold, gaps, count = tallies.groupby(series).cumsum().to_numpy(float).T
    rate = sold / (count + 7)  # so that one first order does not make a series busy
    is_busy = (rate >= BUSY_RATE) & (gaps <= BUSY_GAPS * count)
    until = np.append(np.where(is_busy, steps + MOST_MISSED / rate.clip(1), np.inf), np.inf)
    latest = np.full(shape, -1, np.int32)
    latest[series, steps] = np.arange(len(rows))
    return np.asarray(np.arange(shape[1]) <= until[np.maximum.accumulate(latest, axis=1)])
