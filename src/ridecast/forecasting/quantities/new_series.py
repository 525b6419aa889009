"""The forecast of a series without any history, from the other members of its group."""

import numpy as np
import pandas as pd

from ridecast.forecasting.quantities.dependence import cells
from ridecast.forecasting.quantities.quantity import Quantity
from ridecast.series.grid import Mask, Positions
from ridecast.series.queries import Queries


def started_from_groups(
    quantity: Quantity, queries: Queries, is_new: Mask, groups: Positions
) -> Quantity:
    """Give each new series the distribution of a member, drawn at random, of its smallest group.

    `groups` numbers each series' group in each grouping, as (groupings, series).
    """
    if not (is_new.any() and len(groups)):
        return quantity
    mean, variance = quantity.moments()
    members = pd.DataFrame({"mean": mean, "variance": variance, "count": quantity.is_count * 1.0})
    members = members.mask(pd.Series(is_new), axis=0)
    own, smallest = np.full((3, len(queries)), np.nan), np.full(len(queries), np.inf)
    for codes in (cells(*groups), *groups):
        group = members.groupby(cells(codes[queries.series], queries.origins, queries.steps))
        means, size = group.transform("mean"), group["mean"].transform("count").to_numpy()
        means["variance"] += group["mean"].transform("var").fillna(means["mean"] ** 2 / 4)
        is_better = is_new & (size > 0) & (size < smallest)
        own[:, is_better], smallest[is_better] = means.to_numpy()[is_better].T, size[is_better]
    found, result = np.isfinite(smallest), quantity[np.arange(len(queries))]
    limits = quantity.floor[found], quantity.ceiling[found]
    mean, variance, is_count = own[:, found]
    for name, values in vars(Quantity.with_moments(mean, variance, *limits, is_count == 1)).items():
        getattr(result, name)[found] = values
    return result
