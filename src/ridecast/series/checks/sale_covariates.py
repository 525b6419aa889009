"""Known covariates in an export of sales, which records a price or a promotion only with a sale.

Left empty on the other steps, such a column would give each sale away. So would one that is filled
with 0 or with its last value, as it could then change only with a sale.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ridecast.series.grid import Grid, Mask, Positions
from ridecast.series.rows import TARGET, TIME, series_codes

WEEKS_LOOKED_AT, NEARLY_ALWAYS = 12, 0.9  # a sale is expected if it came at that time in so many
AGREEING = 0.95  # the share of rows that must agree, for a column to hold for all series


def without_giving_sales_away(
    rows: pd.DataFrame, is_added: Mask, grid: Grid, known: Sequence[str]
) -> pd.DataFrame:
    """Give every step values that do not depend on whether it had a sale.

    `is_added` masks the rows of 0 that the file lacked. A step keeps its own values where a sale
    was expected anyway, and otherwise takes those of an earlier sale. A column that all series
    share, such as the weather, comes from another series' row at that time.
    """
    series, steps = series_codes(rows), grid.floor(rows[TIME])
    steps, numbers = steps - steps.min(), np.arange(len(rows))
    is_coming = rows[TARGET].isna().to_numpy()  # such rows are there with or without a sale
    is_sale = ~is_added & ~is_coming
    own = np.full((int(series.max()) + 1, steps.max() + 1), -1, np.int32)
    own[series[is_sale], steps[is_sale]] = numbers[is_sale]

    # The network also sees a covariate's next half day, where a change would betray this sale.
    lag = grid.steps_in(1 / 2) + 1
    latest = np.maximum.accumulate(own, axis=1)
    sources = np.where(steps >= lag, latest[series, (steps - lag).clip(0)], -1)
    is_expected = _is_expected(own, series[is_added], steps[is_added], grid.week)[series, steps]
    sources = np.where(is_coming | (is_sale & is_expected), numbers, sources)

    first, last = np.where(own < 0, len(rows), own).min(axis=0)[steps], own.max(axis=0)[steps]
    others = np.where(first == numbers, last, first)
    has_other = (last >= 0) & (others != numbers) & ~is_coming
    columns = {}
    for name in known:
        codes = pd.factorize(rows[name], use_na_sentinel=False)[0]
        is_telling = is_sale & has_other & (codes != np.bincount(codes[is_sale]).argmax())
        is_shared = (
            np.sum(codes[is_telling] == codes[others[is_telling]]) > AGREEING * is_telling.sum()
        )
        chosen = np.where(has_other & is_shared, others, sources)
        columns[name] = rows[name].array.take(chosen, allow_fill=True)
    return rows.assign(**columns)


def _is_expected(own: np.ndarray, series: Positions, steps: Positions, week: int) -> Mask:
    """Mask the (series, steps) that nearly always had a sale at that time of the last weeks.

    `own` is at least 0 where there was a sale, and `series` and `steps` say where there was none.
    """
    is_zero = np.zeros(own.shape, np.int8)
    is_zero[series, steps] = 1
    zeros, sales = np.zeros((2, *own.shape), np.int8)
    for lag in range(week, WEEKS_LOOKED_AT * week + 1, week):
        zeros[:, lag:] += is_zero[:, :-lag]
        sales[:, lag:] += own[:, :-lag] >= 0
    return np.asarray(sales >= np.float32(NEARLY_ALWAYS) * (sales + zeros))
