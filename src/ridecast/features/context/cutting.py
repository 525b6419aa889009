"""Cutting the context windows that some queries need from a table's history."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ridecast.features.context.context import context_length
from ridecast.features.context.related import MOST_RELATED
from ridecast.features.context.stock_outs import find_stock_outs
from ridecast.features.windows import Track
from ridecast.nn import Array
from ridecast.series.grid import Mask, Positions
from ridecast.series.panel import Panel
from ridecast.series.queries import Queries

VALUES_AT_ONCE, ROWS_AT_ONCE = 200_000, 20_000
RECENT_DAYS, MISLEADING_SHARE = 28, 0.2  # of those days, that a stock-out must fill to mislead


class Cut(NamedTuple):
    """One group of series, seen from a few cut-offs, and the queries that ask about them."""

    series: Positions
    limits: Positions
    leads: Positions
    queries: Positions  # their numbers
    cells: tuple[Positions, Positions, Positions]  # their places in (limits, series, leads)


def read_windows(history: Track, series: Positions, limits: Positions, length: int) -> Array:
    """Read the `length` steps before each cut-off, as (limits, series, ages)."""
    limits = limits[:, None, None]
    return history.at(series[:, None], limits - 1 - np.arange(length), limits)


def cuts(queries: Queries, is_started: Mask, length: int) -> Iterator[Cut]:
    """Divide the queries by cut-off and group of series, in parts of a bounded size.

    A group is a run of neighbours among the series that have begun by the cut-off, which
    `is_started` says for each (series, step). So neither the future nor other queries affect it.
    """
    leads, lead_of = np.unique(queries.steps - queries.limits, return_inverse=True)
    most_windows = min(VALUES_AT_ONCE // length, ROWS_AT_ONCE // max(len(leads), 1))
    for series, asked in _groups(queries, is_started):
        limits, limit_of = np.unique(queries.limits[asked], return_inverse=True)
        series_of = series.searchsorted(queries.series[asked])
        count = max(most_windows // len(series), 1)
        for first in range(0, len(limits), count):
            part = np.flatnonzero(limit_of // count == first // count)
            cells = limit_of[part] - first, series_of[part], lead_of[asked[part]]
            yield Cut(series, limits[first : first + count], leads, asked[part], cells)


def _groups(queries: Queries, is_started: Mask) -> Iterator[tuple[Positions, Positions]]:
    """Yield each group of series, with the numbers of the queries that ask about it."""
    limits = queries.limits.clip(0)
    started_by = is_started.sum(axis=0)[limits]  # the same number means the same series
    for count in np.unique(started_by):
        alike = np.flatnonzero(started_by == count)
        has_begun = is_started[:, limits[alike[0]]]
        for members in (np.flatnonzero(has_begun), np.flatnonzero(~has_begun)):
            for series in np.array_split(members, max(-(-len(members) // MOST_RELATED), 1)):
                if len(asked := alike[np.isin(queries.series[alike], series)]):
                    yield series, asked


def after_stock_outs(panel: Panel, queries: Queries) -> Mask:
    """Mask the queries whose recent history lies in good part in a stock-out that has ended."""
    follows, seasons = np.zeros(len(queries), bool), panel.grid.seasons
    length, recent = context_length(seasons), panel.grid.steps_in(RECENT_DAYS)
    zeros = Track((panel.target == 0).astype(np.float32))
    share = zeros.mean(queries.series, queries.limits - recent, queries.limits, queries.limits)
    suspects = np.flatnonzero((share >= MISLEADING_SHARE) & (share < 1))
    history = Track(panel.target)
    for cut in cuts(queries[suspects], panel.last_seen >= 0, length):
        is_out = find_stock_outs(read_windows(history, cut.series, cut.limits, length), seasons)
        is_misleading = is_out[..., :recent].mean(axis=-1) >= MISLEADING_SHARE
        follows[suspects[cut.queries]] = is_misleading[cut.cells[:2]]
    return follows
