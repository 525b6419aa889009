"""A distribution that respects the target's nature: whole numbers, a ceiling, and rare sales."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ridecast.features.windows import positive
from ridecast.models.distribution import Z_SCORES, Distribution
from ridecast.nn import Array
from ridecast.series.grid import Mask

MOST_CHANCE = 0.5  # of a sale in an intermittent row, whose median is therefore 0
_SCORES = np.linspace(-8, 8, 3201)
_LOG_TAILS = np.log([math.erfc(score / 2**0.5) / 2 for score in _SCORES])


@dataclass(frozen=True, eq=False)
class Quantity(Distribution):
    """An intermittent row has a `chance` of a sale, and a mean `size` if there is one.

    Five quantiles cannot describe such a row, as most of them are 0. Its size is geometric for a
    count and otherwise exponential. In any other row, `chance` is NaN.
    """

    ceiling: Array
    is_count: Mask
    chance: Array
    size: Array

    @classmethod
    def of(cls, plain: Distribution, ceiling: float) -> Self:
        """Take rows that are neither counts nor intermittent."""
        fills = {"ceiling": ceiling, "is_count": False, "chance": np.nan, "size": 1.0}
        return cls(**vars(plain), **{name: np.full(len(plain), one) for name, one in fills.items()})

    @classmethod
    def with_moments(
        cls, mean: Array, variance: Array, floor: Array, ceiling: Array, is_count: Mask
    ) -> Self:
        """Take a gamma distribution (Wilson and Hilferty, 1931); without a floor, a normal one.

        One that would mostly be 0 is intermittent instead.
        """
        positive_mean = np.where(floor == 0, positive(mean), np.nan)
        deviation, scores = np.sqrt(variance), Z_SCORES[:, None]
        skew = deviation / positive_mean / 3
        gamma = mean * (1 - skew**2 + skew * scores).clip(0) ** 3
        knots = np.where(np.isnan(skew), mean + deviation * scores, gamma)
        below, above = (knots[2] - knots[1::-1]).T, (knots[3:] - knots[2]).T
        size = (variance / positive_mean + mean + is_count) / 2
        chance = mean / (size := np.maximum(size, is_count))
        chance[chance > MOST_CHANCE] = np.nan
        return cls(knots[2], below, above, floor, ceiling, is_count, chance, size)

    def scaled(self, factors: Array) -> Self:
        """Multiply each row by its factor. An intermittent row changes its chance of a sale."""
        chance = (self.chance * factors).clip(max=1)
        return replace(self.widened(factors[:, None]), median=self.median * factors, chance=chance)

    def moments(self) -> tuple[Array, Array]:
        mean, variance = super().moments()
        rare_mean, is_usual = self.chance * self.size, np.isnan(self.chance)
        rare_variance = rare_mean * (2 * self.size - self.is_count - rare_mean)
        mean = np.where(is_usual, mean, np.minimum(rare_mean, self.ceiling))
        return mean, np.where(is_usual, variance, rare_variance.clip(0))

    def at_scores(self, scores: Array | float) -> Array:
        values = self._interpolated(scores)
        values = np.where(self.is_count, np.floor(values + 0.5), values)
        if (is_rare := ~np.isnan(self.chance)).any():
            own = scores[..., is_rare] if isinstance(scores, np.ndarray) else scores
            values[..., is_rare] = self[is_rare]._intermittent(own)
        most = np.where(self.is_count, np.floor(self.ceiling), self.ceiling)
        return np.asarray(np.minimum(values, most))

    def _interpolated(self, scores: Array | float) -> Array:
        return np.asarray(np.minimum(super()._interpolated(scores), self.ceiling))

    def _intermittent(self, scores: Array | float) -> Array:
        with np.errstate(divide="ignore"):
            rarity = (np.log(self.chance) - np.interp(scores, _SCORES, _LOG_TAILS)).clip(0)
            counts = np.floor(rarity / -np.log1p(-1 / self.size.clip(1))) + 1
        return np.where(self.is_count, counts * (rarity > 0), rarity * self.size)
