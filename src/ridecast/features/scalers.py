"""One-hot levels and scalers, which features without history learn from the training rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ridecast.settings.errors import require

MAX_LEVELS = 1000
FARTHEST_ZERO = 10  # from the values, in widths of their range


@dataclass(frozen=True)
class OneHot:
    """A column for each level seen in training. Any other level, or none, is all zeros."""

    levels: tuple[str, ...] | tuple[float, ...]

    @classmethod
    def fit(cls, values: pd.Series, name: str) -> Self:
        levels = tuple(sorted(values.dropna().unique().tolist()))
        require(
            len(levels) <= MAX_LEVELS,
            f"{name!r} has {len(levels):,} levels, and one-hot encoding takes {MAX_LEVELS:,}",
        )
        return cls(levels)

    def apply(self, values: pd.Series, name: str) -> pd.DataFrame:
        codes = pd.Index(self.levels).get_indexer(pd.Index(values))
        names = [f"{name}={level}" for level in self.levels]
        return pd.DataFrame(codes[:, None] == np.arange(len(names)), values.index, names, float)


@dataclass(frozen=True)
class Scaler:
    """Computes (value - center) / scale. A missing value becomes 0."""

    center: float
    scale: float

    @classmethod
    def standard(cls, values: pd.Series) -> Self:
        """Fit a scaler to a mean of 0 and a standard deviation of 1."""
        # A constant's computed deviation is rounding noise, and dividing would magnify it.
        if not values.min() < values.max():
            return cls(float(np.nan_to_num(values.min())), 1.0)
        return cls(float(values.mean()), float(values.std()))

    @classmethod
    def by_size(cls, values: pd.Series) -> Self:
        """Fit a scaler to a mean absolute value of 1, keeping every value's sign.

        Zero stays at zero unless it is so far from the values that they would all look alike.
        """
        reach = FARTHEST_ZERO * (values.max() - values.min() or 1)
        center = float(np.clip(0, values.min() - reach, values.max() + reach))
        return cls(center, float((values - center).abs().mean()) or 1.0)

    def apply(self, values: pd.Series) -> pd.Series:
        return ((values - self.center) / self.scale).fillna(0)
