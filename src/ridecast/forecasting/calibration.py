"""Calibration: what errors on unseen rows say about a model's intervals, rare sales and sums."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from ridecast.features.windows import positive
from ridecast.forecasting.quantities.dependence import Components, prior_shares
from ridecast.forecasting.quantities.held_out_rows import HeldOutRows
from ridecast.forecasting.quantities.intermittency import (
    CHANCES,
    sale_factors,
    with_intermittent_rows,
)
from ridecast.forecasting.quantities.interval_factors import ByClass, classes_of, interval_factors
from ridecast.forecasting.quantities.quantity import Quantity
from ridecast.forecasting.quantities.recent_demand import RecentDemand
from ridecast.models.distribution import Distribution
from ridecast.models.metrics import Errors
from ridecast.nn import Array
from ridecast.series.grid import Positions
from ridecast.series.panel import Panel
from ridecast.series.queries import Queries

WITH_FUTURE, WITHOUT_FUTURE = "with_future", "without_future"  # covariates, that is
MOST_GROWTH = 2.5  # no interval reaches past so many times the median or the largest value seen


@dataclass(frozen=True)
class Calibration:
    """Measured on held-out rows, with or without future covariates."""

    factors: list[float]  # by which each level of interval widens
    shares: list[float]  # of the errors' variance, for each of their `Components`
    mae: float
    first_time: str
    last_time: str
    by_class: ByClass = field(default_factory=dict)  # none in a model of format 1 or 2
    usual_level: float = 1.0  # of the series, against which one is small or large
    sale_factors: list[float] = field(default_factory=lambda: [1.0] * (len(CHANCES) + 1))

    @classmethod
    def measure(cls, forecast: Distribution, held_out: HeldOutRows, trust: float) -> Self:
        """Measure on held-out rows. `trust` is the share of pretrained models in the forecast."""
        leads, recent, times = held_out.rows.lead_groups, held_out.recent, held_out.times
        levels = recent.level[recent.level > 0]
        usual_level = float(np.exp(np.log(levels).mean())) if len(levels) else 1.0
        classes = classes_of(forecast, leads, recent, usual_level)
        factors, by_class = interval_factors(forecast, held_out, classes, trust)
        first, last = (pd.Timestamp(time).isoformat() for time in (times.min(), times.max()))
        mae = Errors(held_out.actual, forecast.median).mae
        found = cls(factors, [], mae, first, last, by_class, usual_level)

        quantity = found.apply(forecast, leads, recent)
        if np.isfinite(quantity.chance).any():
            found = replace(found, sale_factors=sale_factors(quantity, held_out))
            quantity = found.apply(forecast, leads, recent)
        return replace(found, shares=_error_shares(quantity, held_out).tolist())

    def apply(
        self,
        forecast: Distribution,
        lead_groups: Positions,
        recent: RecentDemand,
        ceiling: float = np.inf,
    ) -> Quantity:
        """Widen the intervals, and mark the rows that are counts or intermittent."""
        factors = np.array(self.factors)
        classes = classes_of(forecast, lead_groups, recent, self.usual_level)
        for name, by_class in self.by_class.items():
            factors = factors * np.array(by_class)[classes[name]]
        quantity = Quantity.of(forecast.widened(factors), ceiling)
        if not self.by_class:  # an older model gives the quantiles that it always gave
            return quantity
        most = MOST_GROWTH * np.maximum(positive(recent.largest), np.abs(forecast.median))
        above = np.fmin(quantity.above, (most - forecast.median)[:, None])
        quantity = replace(quantity, above=above, is_count=recent.is_count)
        return with_intermittent_rows(quantity, forecast, recent, self.sale_factors)


def both_ways(panel: Panel, queries: Queries) -> dict[str, Queries]:
    """Return the queries with future covariates and, if any are known, also without them."""
    if not panel.table.known:
        return {WITH_FUTURE: queries}
    return {WITH_FUTURE: queries, WITHOUT_FUTURE: queries.without_future()}


def _error_shares(quantity: Quantity, held_out: HeldOutRows) -> Array:
    """Fit the shares of the errors' components, on the rows that are not certainly 0."""
    mean, variance = quantity.moments()
    least = np.nan_to_num(held_out.recent.level * quantity.is_count) / 1000
    if not (counts := variance > least.clip(max=0.01)).any():
        return prior_shares(len(held_out.groups))
    rows, deviations = held_out.rows[counts], np.sqrt(variance[counts])
    errors = (held_out.actual - mean)[counts] / deviations
    weights = (deviations / deviations.max()) ** 0.4  # large series matter most in a sum
    origins = rows.limits + (rows.steps - rows.limits).min()
    components = Components(rows.series, origins, rows.steps, held_out.groups)
    return components.fit_shares(errors, weights, held_out.overlap)
