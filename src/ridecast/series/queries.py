"""Forecast queries, each of which names a series, a forecast origin and a step to predict."""

from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ridecast.nn import Array
from ridecast.series.grid import Mask, Positions
from ridecast.series.panel import Panel


class Columns:
    """A dataclass of equally long arrays, which can be sliced and joined like a table."""

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))

    def __getitem__(self, which: Any) -> Self:
        return type(self)(*(values[which] for values in vars(self).values()))

    def cut(self, parts: Mapping[str, Sized]) -> dict[str, Self]:
        """Undo `joined`: cut the rows into pieces with the names and lengths of these parts."""
        ends = np.cumsum([0, *map(len, parts.values())])
        return {name: self[ends[at] : ends[at + 1]] for at, name in enumerate(parts)}

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))


@dataclass(frozen=True, eq=False)
class Queries(Columns):
    """Each query asks for one series at one step, from an origin: the first step of its horizon."""

    series: Positions
    origins: Positions
    steps: Positions
    limits: Positions  # history may be read only before these steps: the origins less the delay
    hidden: Mask  # (queries, covariates): the known ones to treat as unknown from the origin on

    @classmethod
    def of(cls, panel: Panel, series: Positions, origins: Positions, steps: Positions) -> Self:
        hidden = np.zeros((len(steps), len(panel.table.covariates)), bool)
        return cls(series, origins, steps, origins - panel.delay, hidden)

    @classmethod
    def observed(cls, panel: Panel, period: range) -> Self:
        """Return a query for every actual in a period, from origins one horizon apart."""
        series, offsets = np.nonzero(~np.isnan(panel.target[:, period.start : period.stop]))
        steps = offsets + period.start
        return cls.of(panel, series, steps - offsets % panel.horizon, steps)

    @classmethod
    def ahead(cls, panel: Panel, origin: int, series: Mask) -> Self:
        """Return a query for every step of the horizon from `origin`, for the masked series."""
        which, leads = np.nonzero(series[:, None].repeat(panel.horizon, axis=1))
        return cls.of(panel, which, np.full(len(leads), origin), origin + leads)

    def without_future(self) -> Self:
        """Return the same queries with all future covariates hidden."""
        return replace(self, hidden=np.ones_like(self.hidden))

    def actuals(self, panel: Panel) -> Array:
        return panel.target[self.series, self.steps]

    def covariate(self, panel: Panel, name: str) -> Array:
        """Return a numeric covariate at each query's step. NaN if unknown at the origin."""
        is_hidden = self.hidden[:, panel.table.covariates.index(name)]
        values = panel.spread(panel.rows[name])[self.series, self.steps]
        return np.where(is_hidden | (name not in panel.table.known), np.nan, values)

    def floors(self, panel: Panel) -> Array:
        """Return each forecast's lower bound: 0, or -inf if its series has been negative."""
        return np.where(panel.first_negative[self.series] < self.limits, -np.inf, 0)
