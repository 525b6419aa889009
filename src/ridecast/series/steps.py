"""Finding a table's step from its times, which are in order within each series.

`continues` says of each row but the first whether the row before it is of the same series.
"""

from datetime import timedelta

import numpy as np
import pandas as pd

from ridecast.series.grid import DAY, WEEK, Grid, Mask, ticks_in

FEWEST_RECURRENCES = 2
SHORTEST_MONTH = timedelta(days=25)  # between two first or two last working days
DRIFT_IN_MONTH = 6  # days by which a date such as a month's first Monday moves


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
    uneven = others[distances[others] % usual != 0]
    ends = ticks[uneven + 1]
    periods = [period for period in map(ticks_in, (DAY, WEEK)) if period > usual]
    recurs = np.isin(ends, [ends + sign * period for period in periods for sign in (1, -1)])
    if recurs.sum() >= len(ends) / 2 and len(np.unique(ends[recurs])) >= FEWEST_RECURRENCES:
        usual = np.gcd.reduce(distances[uneven[recurs]], initial=usual)
    return Grid.of(timedelta(microseconds=int(usual)))


def coarsest_grid(times: np.ndarray) -> Grid:
    """Find the longest step that all distances are multiples of. At least two times differ."""
    return Grid.of(timedelta(microseconds=int(np.gcd.reduce(np.diff(times.view(np.int64))))))


def are_months(times: pd.Series) -> bool:
    """Whether the times stand for calendar months, quarters or years."""
    for some in (times.iloc[:1000], times):  # the first rows mostly settle it
        distinct = pd.DatetimeIndex(some.unique()).sort_values()
        distances = pd.TimedeltaIndex(np.diff(distinct))
        if distances.min() < SHORTEST_MONTH:
            return False
    if len(distinct) < 3 or not any(
        (distances % of).to_numpy().any() for of in (WEEK, distances.min())
    ):
        return False
    days = (distinct.day, distinct.days_in_month - distinct.day)
    return any(np.ptp(day) <= DRIFT_IN_MONTH for day in days)
