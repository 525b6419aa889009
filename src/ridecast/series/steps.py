"""Finding a table's step from its times, which are in order within each series.

`continues` says of each row but the first whether the row before it is of the same series.
"""

from datetime import timedelta

import numpy as np
import pandas as pd

from ridecast.series.grid import DAY, WEEK, Grid, Mask, ticks_in
from ridecast.series.months import MonthDay, are_first_or_last_days, month_numbers
from ridecast.settings.spans import MONTH

FEWEST_RECURRENCES = 2
SHORTEST_MONTH = timedelta(days=25)  # between two first or two last working days
MOSTLY = 0.8  # of the dates of a monthly table. The others are then refused as mistakes


def infer_grid(times: np.ndarray, continues: Mask) -> Grid | None:
    """Take the most common distance between a series' rows as the step. None if there is none.

    A market on Tuesdays, Thursdays and Saturdays has distances of two and three days. Where such
    uneven distances recur every week or day, the step is what they all are multiples of.
    """
    ticks = times.view(np.int64)
    distances = np.diff(ticks)
    counts = continues & (distances != 0)
    if not counts.any():
        return None
    usual = distances[counts.argmax()]
    others = np.flatnonzero(counts & (distances != usual))
    if 2 * len(others) >= np.count_nonzero(counts):
        usual = pd.Series(distances[counts]).mode()[0]
        others = np.flatnonzero(counts & (distances != usual))
    if usual >= ticks_in(SHORTEST_MONTH) and _are_months(times, distances[counts]):
        months = np.diff(month_numbers(times))[counts]
        return Grid.of(max(int(pd.Series(months).mode()[0]), 1) * MONTH)
    uneven = others[distances[others] % usual != 0]
    ends = ticks[uneven + 1]
    periods = [period for period in map(ticks_in, (DAY, WEEK)) if period > usual]
    recurs = np.isin(ends, [ends + sign * period for period in periods for sign in (1, -1)])
    if recurs.sum() >= len(ends) / 2 and len(np.unique(ends[recurs])) >= FEWEST_RECURRENCES:
        usual = np.gcd.reduce(distances[uneven[recurs]], initial=usual)
    return Grid.of(timedelta(microseconds=int(usual)))


def coarsest_grid(times: np.ndarray) -> Grid:
    """Find the longest step that all distances are multiples of. At least two times differ."""
    distinct = np.sort(pd.unique(times))
    distances = np.diff(distinct.view(np.int64))
    if _are_months(distinct, distances):
        return Grid.of(int(np.gcd.reduce(np.diff(month_numbers(distinct)))) * MONTH)
    return Grid.of(timedelta(microseconds=int(np.gcd.reduce(distances))))


def months_apart(times: pd.Series) -> int:
    """Return the months that all distances are multiples of, or 0 if the times are not months."""
    for some in (times.iloc[:1000], times):  # the first rows mostly settle it
        if len(distinct := pd.unique(some.to_numpy())) > 2 and not coarsest_grid(distinct).months:
            return 0
    return coarsest_grid(distinct).months if len(distinct) > 1 else 0


def are_whole_steps(times: pd.Series, grid: Grid) -> bool:
    """Whether the times are whole steps apart, so that there is nothing to gather into steps."""
    if not np.ptp(grid.divide(times)[1]):
        return True
    months = months_apart(times) if grid.months else 0
    return bool(months) and months % grid.months == 0


def _are_months(times: np.ndarray, distances: np.ndarray) -> bool:
    """Whether times with these distances between them stand for months, quarters or years."""
    if np.median(distances) < ticks_in(SHORTEST_MONTH):
        return False
    distinct = pd.unique(times)
    if np.ptp(month_numbers(distinct)) == 0:
        return False
    if are_first_or_last_days(distinct) or pd.DatetimeIndex(distinct).day.nunique() == 1:
        return True
    least = max(distances.min(), ticks_in(SHORTEST_MONTH))
    is_even = not (distances % least).any()  # such as every 4 weeks, or 30 days
    return not is_even and bool(MonthDay.of(distinct).is_near(distinct).mean() >= MOSTLY)
