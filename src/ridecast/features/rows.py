"""What a forecast is asked, and the same questions as numbers that a network takes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ridecast.data.clock import Mask, Positions
from ridecast.data.panel import Panel
from ridecast.nn import Array


class _Columns:
    """A dataclass of arrays that have a row each for the same things."""

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))

    def __getitem__(self, which: Any) -> Self:
        return type(self)(*(values[which] for values in vars(self).values()))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))


@dataclass(frozen=True, eq=False)
class Queries(_Columns):
    """Each asks for one series at one step, from an origin: the first step of its horizon."""

    series: Positions
    origins: Positions
    steps: Positions
    hidden: Mask  # (queries, covariates): the known ones to treat as unknown from the origin on

    @classmethod
    def of(cls, panel: Panel, series: Positions, origins: Positions, steps: Positions) -> Self:
        covariates = len(panel.settings.data.covariates)
        return cls(series, origins, steps, np.zeros((len(steps), covariates), bool))

    @classmethod
    def observed(cls, panel: Panel, period: range) -> Self:
        """Every target in the period, from origins a horizon apart."""
        series, offsets = np.nonzero(~np.isnan(panel.target[:, period.start : period.stop]))
        steps = offsets + period.start
        return cls.of(panel, series, steps - offsets % panel.horizon, steps)

    @classmethod
    def ahead(cls, panel: Panel, origin: int, series: Mask) -> Self:
        """Every step of one horizon, for these series."""
        which, leads = np.nonzero(series[:, None].repeat(panel.horizon, axis=1))
        return cls.of(panel, which, np.full(len(leads), origin), origin + leads)

    def without_future(self) -> Self:
        return replace(self, hidden=np.ones_like(self.hidden))


@dataclass(frozen=True, eq=False)
class Rows(_Columns):
    series: Positions
    times: NDArray[np.datetime64]
    actual: Array  # in the target's own units, or NaN
    floor: Array  # 0 for a series that had never been below it, else -inf
    inputs: Array  # (rows, inputs)
    center: Array  # with `unit`, what an encoding needs to scale the target and back
    unit: Array

    @classmethod
    def of(cls, panel: Panel, queries: Queries, inputs: Array, center: Array, unit: Array) -> Self:
        was_negative = panel.first_negative[queries.series] < queries.origins - panel.delay
        return cls(
            queries.series,
            panel.grid.times(queries.steps).to_numpy(),
            panel.target[queries.series, queries.steps],
            np.where(was_negative, -np.inf, 0),
            inputs,
            center,
            unit,
        )
