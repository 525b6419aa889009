"""Intermittent demand: steps that are mostly 0 by chance, whose mean needs a closer look."""

from dataclasses import replace

import numpy as np

from ridecast.forecasting.quantities.held_out_rows import HeldOutRows
from ridecast.forecasting.quantities.quantity import MOST_CHANCE, Quantity
from ridecast.forecasting.quantities.recent_demand import RecentDemand
from ridecast.models.distribution import Distribution
from ridecast.series.grid import Mask

# Five quantiles say little about a small chance of a sale, so the series' own mean counts too.
WEIGHT_OF_PAST = {0.15: 1.0, 0.4: 0.6}  # by that chance
CHANCES = (0.05, 0.2)  # which divide the series into classes, each with a factor on its mean
TRUSTED_SALES = 100  # the weight of the prior factor of 1, in held-out sales
MOST_SALES = 10  # that one held-out actual counts as


def is_intermittent(forecast: Distribution, recent: RecentDemand) -> Mask:
    """Mask the rows that will more likely than not be 0, in series whose zeros come by chance."""
    is_uncertain = forecast.above[:, -1] > 0  # unlike a step that a covariate closes
    least_sale = np.where(recent.is_count, 1, recent.sale_size / 4)
    return np.asarray(
        is_uncertain & recent.is_irregular & (np.abs(forecast.median) < least_sale / 2)
    )


def with_intermittent_rows(
    quantity: Quantity, uncalibrated: Distribution, recent: RecentDemand, factors: list[float]
) -> Quantity:
    """Give the intermittent rows their chance of a sale and its size."""
    if not (is_rare := is_intermittent(uncalibrated, recent)).any():
        return quantity
    own, chance, size = recent[is_rare], quantity.chance.copy(), quantity.size.copy()
    weight = np.interp(own.chance, [*WEIGHT_OF_PAST], [*WEIGHT_OF_PAST.values()])
    weight[quantity.floor[is_rare] < 0] = 1  # after one return, the models expect negative values
    mean = weight * own.rate + (1 - weight) * uncalibrated[is_rare].moments()[0]
    mean *= np.array(factors)[np.searchsorted(CHANCES, own.chance)]
    size[is_rare] = np.maximum(own.sale_size, mean / MOST_CHANCE)
    chance[is_rare] = mean / size[is_rare]
    return replace(quantity, floor=np.where(is_rare, 0, quantity.floor), chance=chance, size=size)


def sale_factors(quantity: Quantity, held_out: HeldOutRows) -> list[float]:
    """For each class, compare the intermittent rows' actuals with their means, counted in sales."""
    is_rare = ~np.isnan(quantity.chance)
    classes = np.searchsorted(CHANCES, held_out.recent.chance[is_rare])
    sold = (held_out.actual / quantity.size)[is_rare].clip(0, MOST_SALES)
    actual, expected = (
        np.bincount(classes, sales, len(CHANCES) + 1) / held_out.overlap + TRUSTED_SALES
        for sales in (sold, quantity.chance[is_rare])
    )
    return list((actual / expected).tolist())
