"""What every feature set offers: it turns queries into rows of named inputs for a network."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ridecast.features.regions import find_region
from ridecast.nn import Array, Examples
from ridecast.series.grid import Positions
from ridecast.series.panel import Panel
from ridecast.series.queries import Columns, Queries
from ridecast.system.threads import map_parts

VALUES_AT_ONCE = 250_000
CALENDAR = ""  # stands for the column of an input that is computed from the time alone

Named = dict[str, Array]  # a feature's inputs by name, with a value for each query


class Input(NamedTuple):
    name: str
    column: str  # the input's source: TARGET, a covariate or CALENDAR


@dataclass(frozen=True, eq=False)
class Rows(Columns):
    """Encoded queries, with all that is needed to score a network's outputs for them."""

    series: Positions
    times: NDArray[np.datetime64]
    actual: Array  # in the target's own units, or NaN
    floor: Array  # the lowest possible forecast
    inputs: Array  # (rows, inputs)
    center: Array  # with `unit`, what the encoding needs to scale the target and back
    unit: Array

    @classmethod
    def of(cls, panel: Panel, queries: Queries, inputs: Array, center: Array, unit: Array) -> Self:
        times, actual = panel.grid.times(queries.steps).to_numpy(), queries.actuals(panel)
        return cls(queries.series, times, actual, queries.floors(panel), inputs, center, unit)


@dataclass(frozen=True, kw_only=True)
class Encoding(ABC):
    """Fitted features. Training, a backtest and a forecast all encode through the same one."""

    country: str  # whose calendar the inputs follow, or ""
    inputs: tuple[Input, ...] = ()  # in the network's order. A model of format 1 stored no names
    least_width: float = 0.01  # of a side of an interval, as a share of a row's unit

    @abstractmethod
    def apply(self, panel: Panel, queries: Queries) -> Rows:
        """Encode the queries all at once. `encode` does the same in bounded memory."""

    @abstractmethod
    def examples(self, rows: Rows) -> Examples:
        """Pair the rows' inputs with their actuals, on the scale that the network learns."""

    @abstractmethod
    def unscale(self, outputs: Array, rows: Rows) -> Array:
        """Convert a network's outputs, as (outputs, rows), to the target's units."""

    def encode(self, panel: Panel, queries: Queries) -> Rows:
        return self.map_rows(panel, queries, lambda rows: rows)

    def map_rows[T: Columns](self, panel: Panel, queries: Queries, use: Callable[[Rows], T]) -> T:
        """Encode a few series at a time, and join the results of `use` in the queries' order."""

        if self.country:
            find_region(self.country).require_year(panel.grid.time(int(queries.steps.max())).year)
        asked, count = np.unique(queries.series), max(VALUES_AT_ONCE // panel.shape[1], 1)
        groups = np.split(asked, range(count, len(asked), count))
        group_of = asked.searchsorted(queries.series) // count
        order = group_of.argsort(stable=True)
        places = np.split(order, np.bincount(group_of).cumsum()[:-1])
        pairs = zip(groups, places, strict=True)
        each = ((panel.select(series), series, queries[own]) for series, own in pairs)
        parts = map_parts(partial(self._use_part, use), each)
        return parts[0].joined(parts)[order.argsort()] if len(parts) > 1 else parts[0]

    def _use_part[T](self, use: Callable[[Rows], T], part: tuple[Panel, Positions, Queries]) -> T:
        panel, series, queries = part
        rows = self.apply(panel, replace(queries, series=series.searchsorted(queries.series)))
        return use(replace(rows, series=queries.series))
