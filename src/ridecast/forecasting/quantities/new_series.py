"""The forecast of a series without any history, from the other members of its group."""

import numpy as np
import pandas as pd

from ridecast.features.windows import positive
from ridecast.forecasting.quantities.dependence import cells
from ridecast.forecasting.quantities.quantity import Quantity
from ridecast.nn import Array
from ridecast.series.grid import Mask, Positions
from ridecast.series.queries import Queries


def started_from_groups(
    quantity: Quantity, queries: Queries, is_new: Mask, groups: Positions
) -> tuple[Quantity, Array]:
    """Give each new series the distribution of a member, drawn at random, of its smallest group.

    `groups` numbers each series' group in each grouping, as (groupings, series). Also return
    each row's share of variance that comes from that draw, and so lasts through the horizon.
    """
    if not (is_new.any() and len(groups)):
        return quantity, np.zeros(len(queries))
    mean, variance = quantity.moments()
    members = pd.DataFrame({"mean": mean, "variance": variance, "count": quantity.is_count * 1.0})
    members = members.mask(pd.Series(is_new), axis=0)
    own, smallest = np.full((4, len(queries)), np.nan), np.full(len(queries), np.inf)
    for codes in (cells(*groups), *groups, 0 * groups[0]):
        group = members.groupby(cells(codes[queries.series], queries.origins, queries.steps))
        means, size = group.transform("mean"), group["mean"].transform("count").to_numpy()
        means["between"] = group["mean"].transform("var").fillna(means["mean"] ** 2 / 4)
        is_better = is_new & (size > 0) & (size < smallest)
        own[:, is_better], smallest[is_better] = means.to_numpy()[is_better].T, size[is_better]
    found, result = np.isfinite(smallest), quantity[np.arange(len(queries))]
    limits = quantity.floor[found], quantity.ceiling[found]
    mean, variance, is_count, between = own[:, found]
    variance, lasting = variance + between, np.zeros(len(queries))
    lasting[found] = np.nan_to_num(between / positive(variance))
    for name, values in vars(Quantity.with_moments(mean, variance, *limits, is_count == 1)).items():
        getattr(result, name)[found] = values
    return result, lasting
