"""The predictive distribution of the target at each queried step."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ridecast.nn import QUANTILES, Array
from ridecast.series.grid import Positions
from ridecast.series.queries import Columns

LEVELS = (80, 95)  # of the intervals, in percent
BOUNDS = [f"{side}_{level}" for level in LEVELS for side in ("lower", "upper")]
LEAST_SHARE_OF_WIDTH = 0.15  # for each side: one of nearly 0 could be widened without end
# The probabilities of the five known quantiles in rising order, as standard normal scores.
Z_SCORES = np.array([statistics.NormalDist().inv_cdf(p) for p in sorted(QUANTILES)])
QUANTILES_IN_MEAN = 200


@dataclass(frozen=True, eq=False)
class Distribution(Columns):
    """A median and two intervals for each row. Other quantiles are interpolated from those."""

    median: Array
    below: Array  # (rows, levels): how far each interval reaches below the median
    above: Array
    floor: Array  # no quantile lies below it

    @classmethod
    def from_quantiles(cls, quantiles: Array, floor: Array, least: Array | float = 0) -> Self:
        """Build from (5, rows) values in nn.QUANTILES order. No half-width is below `least`."""
        median, lower, upper = quantiles[0], quantiles[1::2], quantiles[2::2]
        least = np.maximum(LEAST_SHARE_OF_WIDTH * (upper - lower), least)
        below, above = np.maximum(median - lower, least), np.maximum(upper - median, least)
        return cls(np.maximum(median, floor), below.T, above.T, floor)

    @classmethod
    def around(cls, point: Array, unit: Array, floor: Array) -> Self:
        """Put Poisson-like intervals around a point forecast, for calibration to rescale."""
        reach = np.tile(np.sqrt(unit * (abs(point) + unit / 10))[:, None], len(LEVELS))
        return cls(np.maximum(point, floor), reach, reach, floor)

    @classmethod
    def average(cls, parts: Sequence[Self], weights: Array) -> Self:
        """Average models' answers quantile by quantile, with weights of (rows, models)."""
        median, below, above = (
            np.einsum("mr...,rm->r...", [getattr(part, name) for part in parts], weights)
            for name in ("median", "below", "above")
        )
        return cls(median, below, above, parts[0].floor)

    def summed(self, groups: Positions) -> Self:
        """Sum the medians and interval half-widths within each group, numbered from 0."""

        def total(values: Array) -> Array:
            if values.ndim == 1:
                return np.asarray(np.bincount(groups, values), float)
            return np.column_stack([total(column) for column in values.T])

        return type(self)(*map(total, vars(self).values()))

    def widened(self, factors: Array) -> Self:
        """Scale the intervals about the median, by factors of shape (levels,) or (rows, levels)."""
        return replace(self, below=self.below * factors, above=self.above * factors)

    def columns(self) -> dict[str, Array]:
        """Return the median as `forecast`, and the bounds, as the output files name them."""
        lower_95, lower_80, median, upper_80, upper_95 = np.maximum(self._knots(), self.floor)
        bounds = zip(BOUNDS, [lower_80, upper_80, lower_95, upper_95], strict=True)
        return {"forecast": median, **dict(bounds)}

    def quantile(self, probability: float) -> Array:
        return self._at_scores(np.array([statistics.NormalDist().inv_cdf(probability)]))

    @property
    def mean(self) -> Array:
        probabilities = (np.arange(QUANTILES_IN_MEAN) + 0.5) / QUANTILES_IN_MEAN
        return np.asarray(sum(map(self.quantile, probabilities)) / QUANTILES_IN_MEAN)

    def draws(self, count: int, random: np.random.Generator) -> Array:
        """Draw (count, rows) values, each row independently of the others."""
        return self._at_scores(random.standard_normal((count, len(self))))

    def _knots(self) -> Array:
        """Return the five quantiles in rising order. Each interval holds the narrower one."""
        below, above = (np.maximum.accumulate(side.T) for side in (self.below, self.above))
        return np.vstack([self.median - below[::-1], self.median, self.median + above])

    def _at_scores(self, scores: Array) -> Array:
        """Return the quantiles at these z-scores, by linear interpolation and extrapolation."""
        knots, rows = self._knots(), np.arange(len(self))
        left = (Z_SCORES.searchsorted(scores) - 1).clip(0, len(Z_SCORES) - 2)
        share = (scores - Z_SCORES[left]) / np.diff(Z_SCORES)[left]
        values = knots[left, rows] + share * (knots[left + 1, rows] - knots[left, rows])
        return np.asarray(np.maximum(values, self.floor))
