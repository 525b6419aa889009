"""The predictive distribution of the target at each queried step."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ridecast.nn import QUANTILES, Array
from ridecast.series.queries import Columns

LEVELS = (80, 95)  # of the intervals, in percent
BOUNDS = [f"{side}_{level}" for level in LEVELS for side in ("lower", "upper")]
QUANTILE = "quantile_"  # followed by the probability, in the name of a column
LEAST_SHARE_OF_WIDTH = 0.15  # for each side: one of nearly 0 could be widened without end
NORMAL = statistics.NormalDist()
# The probabilities of the five known quantiles in rising order, as standard normal scores.
Z_SCORES = np.array([NORMAL.inv_cdf(p) for p in sorted(QUANTILES)])
SLICES = 40  # of equal probability, over whose mean z-scores a distribution is averaged
_EDGES = [NORMAL.pdf(NORMAL.inv_cdf(at / SLICES)) for at in range(1, SLICES)]
SLICE_SCORES = -SLICES * np.diff([0, *_EDGES, 0])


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

    def widened(self, factors: Array) -> Self:
        """Scale the intervals about the median, by factors of shape (levels,) or (rows, levels)."""
        return replace(self, below=self.below * factors, above=self.above * factors)

    def columns(
        self, quantiles: Sequence[float] = (), mean: Array | None = None
    ) -> dict[str, Array]:
        """Return the values as the output files name them. Pass `mean` if it is known already."""
        values = self.quantiles([*QUANTILES, *quantiles])
        five = (next(values) for _ in QUANTILES)
        mean = self.moments()[0] if mean is None else mean
        return dict(zip(value_names(quantiles), [*five, mean, *values], strict=True))

    def quantiles(self, probabilities: Sequence[float]) -> Iterator[Array]:
        return map(self.at_scores, map(NORMAL.inv_cdf, probabilities))

    def moments(self) -> tuple[Array, Array]:
        """Return the mean and the variance."""
        first, second = np.zeros((2, len(self)))
        for score in SLICE_SCORES:
            deviation = self._interpolated(score) - self.median
            first += deviation / SLICES
            second += deviation**2 / SLICES
        return self.median + first, (second - first**2).clip(0)

    def at_scores(self, scores: Array | float) -> Array:
        """Return the quantiles at one z-score, or at (any, rows) of them, such as normal draws."""
        return self._interpolated(scores)

    def _interpolated(self, scores: Array | float) -> Array:
        """Draw straight lines between the five quantiles by z-score, and on beyond the ends."""
        values = np.zeros(np.broadcast(scores, self.median).shape)
        inner, outer = Z_SCORES[-2:]
        for sign, side in ((-1, self.below), (1, self.above)):
            if np.any((reach := np.maximum(sign * scores, 0)) > 0):
                values += sign * np.minimum(reach / inner, 1) * side[:, 0]
            if np.any(reach > inner):  # each interval holds the narrower one
                beyond: Array = np.maximum(reach - inner, 0) / (outer - inner)
                widths: Array = side[:, 1] - side[:, 0]
                values += sign * beyond * np.maximum(widths, 0)
        unbounded: Array = self.median + values
        return np.asarray(np.maximum(unbounded, self.floor))


def value_names(quantiles: Sequence[float]) -> list[str]:
    """Name the columns of a forecast's values, of which `forecast` is the median."""
    written = (np.format_float_positional(one) for one in quantiles)
    return ["forecast", *BOUNDS, "mean", *(QUANTILE + one for one in written)]
