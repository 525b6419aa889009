"""Calibration: by what factor a model's intervals must widen to cover errors on unseen rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ridecast.models.distribution import LEVELS, Distribution
from ridecast.models.metrics import Errors
from ridecast.models.protocol import Model, average_forecast
from ridecast.nn import Array
from ridecast.series.panel import Panel
from ridecast.series.queries import Queries

WITH_FUTURE, WITHOUT_FUTURE = "with_future", "without_future"  # covariates, that is


@dataclass(frozen=True)
class Calibration:
    """Interval scale factors and MAE from held-out rows, with or without future covariates."""

    factors: list[float]  # for each level of interval
    total_factors: list[float]  # errors partly cancel in a sum, so it has its own
    mae: float
    first_time: str
    last_time: str

    @classmethod
    def measure(cls, forecast: Distribution, actual: Array, times: np.ndarray) -> Self:
        distinct, groups = np.unique(times, return_inverse=True)
        total = np.asarray(np.bincount(groups, actual), float)
        days = len(np.unique(distinct.astype("datetime64[D]")))
        return cls(
            _factors_to_cover(forecast, actual, days),
            _factors_to_cover(forecast.summed(groups), total, days),
            Errors(actual, forecast.median).mae,
            *(time.isoformat() for time in pd.DatetimeIndex(distinct[[0, -1]])),
        )


def predict_both_ways(
    models: Sequence[Model], panel: Panel, queries: Queries
) -> dict[str, tuple[Queries, Distribution]]:
    """Answer the queries with future covariates and, if any are known, also without them."""
    ways = {WITH_FUTURE: queries}
    if panel.table.known:
        ways[WITHOUT_FUTURE] = queries.without_future()
    both, count = Queries.joined([*ways.values()]), len(queries)  # in one call, which is quicker
    answer = average_forecast(models, panel, both)
    return {
        name: (ways[name], answer[at * count : (at + 1) * count]) for at, name in enumerate(ways)
    }


def _factors_to_cover(forecast: Distribution, actual: Array, days: int) -> list[float]:
    """Find each interval's scale factor by split conformal prediction (Romano et al., 2019).

    Its margin for a finite sample counts days, since the rows of one day err together. The margin
    is capped, or a short table's intervals would have to cover its very worst row.
    """
    is_open = forecast.above[:, 0] > 0  # a closed step has no interval to widen
    if not is_open.any():
        return [1.0] * len(LEVELS)
    error, forecast = (actual - forecast.median)[is_open], forecast[is_open]
    needed = np.maximum(error / forecast.above.T, -error / forecast.below.T)
    shares = [level + min(level / days, (100 - level) / 4) for level in LEVELS]
    pairs = zip(needed, shares, strict=True)
    return [float(np.percentile(values, share, method="higher")) for values, share in pairs]
