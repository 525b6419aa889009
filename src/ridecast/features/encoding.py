"""Either kind of features, applied to a few series at a time so that memory stays bounded."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ridecast.data.clock import Positions
from ridecast.data.panel import Panel
from ridecast.features.columns import ColumnEncoding
from ridecast.features.history import HistoryEncoding
from ridecast.features.rows import Queries, Rows

Encoding = HistoryEncoding | ColumnEncoding

VALUES_AT_ONCE = 250_000


def encoding_from_json(saved: dict[str, Any]) -> Encoding:
    return (HistoryEncoding if "rankers" in saved else ColumnEncoding).from_json(saved)


def encode(encoding: Encoding, panel: Panel, queries: Queries) -> Rows:
    places, parts = zip(*encode_in_parts(encoding, panel, queries), strict=True)
    return parts[0] if len(parts) == 1 else Rows.joined(parts)[np.concatenate(places).argsort()]


def encode_in_parts(
    encoding: Encoding, panel: Panel, queries: Queries
) -> Iterator[tuple[Positions, Rows]]:
    """Each part with its places among the queries."""
    asked, count = np.unique(queries.series), max(VALUES_AT_ONCE // panel.shape[1], 1)
    for some in np.split(asked, range(count, len(asked), count)):
        places = np.flatnonzero((queries.series >= some[0]) & (queries.series <= some[-1]))
        own = queries[places]
        renumbered = replace(own, series=some.searchsorted(own.series))
        yield places, replace(encoding.apply(panel.select(some), renumbered), series=own.series)
