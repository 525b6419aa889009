"""Either kind of features, applied to a few series at a time so that memory stays bounded."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ridecast.base.threads import map_on_threads
from ridecast.data.clock import Positions
from ridecast.data.panel import Panel
from ridecast.features.calendar import require_holidays
from ridecast.features.columns import ColumnEncoding
from ridecast.features.history import HistoryEncoding
from ridecast.features.rows import Queries, Rows

Encoding = HistoryEncoding | ColumnEncoding

VALUES_AT_ONCE = 250_000


def encoding_from_json(saved: dict[str, Any]) -> Encoding:
    return (HistoryEncoding if "rankers" in saved else ColumnEncoding).from_json(saved)


def encode(encoding: Encoding, panel: Panel, queries: Queries) -> Rows:
    parts, order = encode_in_parts(encoding, panel, queries, lambda rows: rows)
    return parts[0] if len(parts) == 1 else Rows.joined(parts)[order]


def encode_in_parts[T](
    encoding: Encoding, panel: Panel, queries: Queries, use: Callable[[Rows], T]
) -> tuple[list[T], Positions]:
    """What `use` makes of each part, and each query's place once those are joined."""

    def run(series: Positions) -> tuple[T, Positions]:
        places = np.flatnonzero((queries.series >= series[0]) & (queries.series <= series[-1]))
        own = queries[places]
        renumbered = replace(own, series=series.searchsorted(own.series))
        rows = encoding.apply(panel.select(series), renumbered)
        return use(replace(rows, series=own.series)), places

    require_holidays(panel, queries.steps)
    asked, count = np.unique(queries.series), max(VALUES_AT_ONCE // panel.shape[1], 1)
    groups = np.split(asked, range(count, len(asked), count))
    results, places = zip(*map_on_threads(run, groups), strict=True)
    return list(results), np.concatenate(places).argsort()
