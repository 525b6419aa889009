"""Calibration: by what factor a model's intervals must widen to cover errors on unseen rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ridecast.models.distribution import LEVELS, Distribution
from ridecast.models.metrics import Errors
from ridecast.nn import Array
from ridecast.series.grid import Positions
from ridecast.series.panel import Panel
from ridecast.series.queries import Queries

WITH_FUTURE, WITHOUT_FUTURE = "with_future", "without_future"  # covariates, that is
TRUSTED_ROWS = 40  # what the pretrained intervals are worth, in held-out rows
LEAST_FACTOR = 0.1
MOST_WIDTHS = 10  # an error of more 80% intervals than this is a break, which no interval covers


@dataclass(frozen=True)
class Calibration:
    """Interval scale factors and MAE from held-out rows, with or without future covariates."""

    factors: list[float]  # for each level of interval
    total_factors: list[float]  # errors partly cancel in a sum, so it has its own
    mae: float
    first_time: str
    last_time: str

    @classmethod
    def measure(
        cls,
        forecast: Distribution,
        actual: Array,
        times: np.ndarray,
        leads: Positions,
        trust: float,
    ) -> Self:
        """Measure on held-out rows. `trust` is the share of pretrained models in the forecast.

        Their intervals are right on simulated demand, so a few rows move the factors only a little.
        """
        distinct, time_of = np.unique(times, return_inverse=True)
        groups = np.unique(time_of * (leads.max() + 1) + leads, return_inverse=True)[1]
        total = np.asarray(np.bincount(groups, actual), float)
        days = len(np.unique(distinct.astype("datetime64[D]")))
        seen = len(distinct) * (len(actual) / len(total)) ** 0.5
        power = seen / (seen + trust * TRUSTED_ROWS)

        def factors(forecast: Distribution, actual: Array) -> list[float]:
            return [
                max(f, LEAST_FACTOR) ** power for f in _factors_to_cover(forecast, actual, days)
            ]

        return cls(
            factors(forecast, actual),
            factors(forecast.summed(groups), total),
            Errors(actual, forecast.median).mae,
            *(time.isoformat() for time in pd.DatetimeIndex(distinct[[0, -1]])),
        )


def both_ways(panel: Panel, queries: Queries) -> dict[str, Queries]:
    """Return the queries with future covariates and, if any are known, also without them."""
    if not panel.table.known:
        return {WITH_FUTURE: queries}
    return {WITH_FUTURE: queries, WITHOUT_FUTURE: queries.without_future()}


def _factors_to_cover(forecast: Distribution, actual: Array, days: int) -> list[float]:
    """Find each interval's scale factor by split conformal prediction (Romano et al., 2019).

    Its margin for a finite sample counts days, since the rows of one day err together. The margin
    is capped, or a short table's intervals would have to cover its very worst row.
    """
    # A closed step has no interval to widen, and neither has a series that was constant until now.
    widths = forecast.above[:, 0] + forecast.below[:, 0]
    is_open = np.abs(actual - forecast.median) < MOST_WIDTHS * widths
    if not is_open.any():
        return [1.0] * len(LEVELS)
    error, forecast = (actual - forecast.median)[is_open], forecast[is_open]
    needed = np.maximum(error / forecast.above.T, -error / forecast.below.T)
    shares = [level + min(level / days, (100 - level) / 4) for level in LEVELS]
    pairs = zip(needed, shares, strict=True)
    return [float(np.percentile(values, share, method="higher")) for values, share in pairs]
