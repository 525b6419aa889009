"""Guessing which column is to be forecast."""

import pandas as pd

from ridecast.ingest.cells import Cells
from ridecast.ingest.guessing.column_kinds import (
    is_identifier,
    is_named_as_planned,
    is_number,
    may_be_demand,
)
from ridecast.ingest.guessing.series_columns import find_series
from ridecast.ingest.values.text import fold, words
from ridecast.settings.errors import option, quoted, require

TARGETS = {"y", "target"}
QUANTITIES = {
    *("demand", "sales", "sold", "units", "quantity", "qty", "orders", "revenue", "amount"),
    *("count", "counts", "cnt", "value", "volume", "load", "consumption", "usage"),
    *("rides", "rentals", "trips", "passengers", "visits", "visitors", "customers", "calls"),
}


def find_target(cells: Cells, free: list[str], clock: pd.Series) -> str:
    """Return the column `y` or `target`, the only quantity, or the only one named as demand is."""
    numbers = [name for name in free if not cells.sample(name).empty and is_number(cells, name)]
    if len(named := [name for name in numbers if fold(name) in TARGETS]) == 1:
        return named[0]
    numbers = [name for name in numbers if not is_identifier(name)]
    candidates = [name for name in numbers if may_be_demand(cells, name, clock)] or numbers
    require(
        candidates,
        f"{cells.name} has no column of numbers to forecast among {cells.listing}: "
        f"name it with {option('target')}",
    )
    named = [
        name for name in candidates if QUANTITIES & {*words(name)} and not is_named_as_planned(name)
    ]
    if len(named) == 1:
        return named[0]
    if len(candidates) > 1:  # a store's number is no quantity, and it has fewer values than one
        richest = max(candidates, key=lambda name: cells.sample(name).nunique())
        keys = find_series(cells, [name for name in free if name != richest], clock, richest)
        candidates = [name for name in candidates if name not in keys]
    require(
        len(candidates) == 1,
        f"{cells.name} has several columns that could be forecast, {quoted(candidates)}: "
        f"name one with {option('target')}",
    )
    return candidates[0]
