"""Intervals: the network says how far each may reach, and unseen errors say by what factor."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from ridecast.features.rows import Rows
from ridecast.nn import Array

LEVELS = (80, 95)
BOUNDS = [f"{side}_{level}" for level in LEVELS for side in ("lower", "upper")]
LEAST_SIDE = 0.15  # of the interval's width: a side of nearly 0 could be widened without end


class Estimate(NamedTuple):
    """A forecast with its uncalibrated reach on each side, as (levels, rows)."""

    forecast: Array
    below: Array
    above: Array
    floor: Array

    @classmethod
    def of(cls, outputs: Array, rows: Rows) -> Self:
        """From the outputs of nn.QUANTILES or, with one output, as for a count."""
        middle = outputs[0]
        if len(outputs) == 1:
            below = above = np.tile(np.sqrt(rows.unit * (abs(middle) + rows.unit / 10)), (2, 1))
        else:
            lower, upper = outputs[1::2], outputs[2::2]
            least = np.maximum(LEAST_SIDE * (upper - lower), rows.unit / 100)
            below, above = np.maximum(middle - lower, least), np.maximum(upper - middle, least)
        return cls(np.maximum(middle, rows.floor), below, above, rows.floor)

    def only(self, which: np.ndarray | slice) -> Self:
        return type(self)(*(values[..., which] for values in self))

    def summed(self, groups: np.ndarray) -> Self:
        def total(values: Array) -> Array:
            return np.asarray(np.bincount(groups, values), float)

        below, above = (np.array([*map(total, side)]) for side in (self.below, self.above))
        return type(self)(total(self.forecast), below, above, total(self.floor))

    def bounds(self, factors: Array) -> dict[str, Array]:
        """Each interval holds the forecast and the narrower interval."""
        below, above = (np.maximum.accumulate(side * factors) for side in (self.below, self.above))
        lower, upper = np.maximum(self.forecast - below, self.floor), self.forecast + above
        return dict(zip(BOUNDS, [lower[0], upper[0], lower[1], upper[1]], strict=True))

    def factors_to_cover(self, actual: Array, days: int) -> list[float]:
        """Split conformal prediction, as in Romano, Patterson and Candès (2019), by ratio.

        Its margin for a finite sample counts days, since the rows of one day err together. It is
        capped, or a short table's intervals would have to cover its very worst row.
        """
        is_open = self.above[0] > 0  # a closed step has no interval to widen
        if not is_open.any():
            return [1.0] * len(LEVELS)
        error = (actual - self.forecast)[is_open]
        needed = np.maximum(error / self.above[:, is_open], -error / self.below[:, is_open])
        shares = [p + min(p / days, (100 - p) / 4) for p in LEVELS]
        pairs = zip(needed, shares, strict=True)
        return [float(np.percentile(values, share, method="higher")) for values, share in pairs]


@dataclass(frozen=True)
class Calibration:
    """What forecasts with one kind of information did on rows that their model had not seen."""

    factors: list[float]
    total_factors: list[float]  # errors partly cancel in a sum, so it has its own
    mae: float
    first_time: str
    last_time: str

    @classmethod
    def measure(cls, estimate: Estimate, rows: Rows) -> Self:
        times, groups = np.unique(rows.times, return_inverse=True)
        total = np.asarray(np.bincount(groups, rows.actual), float)
        days = len(np.unique(times.astype("datetime64[D]")))
        return cls(
            estimate.factors_to_cover(rows.actual, days),
            estimate.summed(groups).factors_to_cover(total, days),
            float(np.abs(estimate.forecast - rows.actual).mean()),
            *(pd.Timestamp(time).isoformat() for time in times[[0, -1]]),
        )
