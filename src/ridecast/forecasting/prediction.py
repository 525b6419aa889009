"""A model's forecasts from given origins, as a table. A backtest and a forecast both come here."""

import numpy as np
import pandas as pd

from ridecast.base.errors import require
from ridecast.data.clock import Mask
from ridecast.data.panel import Panel
from ridecast.data.table import TARGET
from ridecast.data.totals import all_totals
from ridecast.features.encoding import encode_in_parts
from ridecast.features.rows import Queries
from ridecast.forecasting.intervals import Estimate
from ridecast.forecasting.model import Model
from ridecast.nn import Array

TOTAL = "total"
ORIGIN, STEP = " origin", " step"  # positions on the grid
BLIND = " blind"  # whether a row lacked future covariates
SUMMED = " summed"  # whether it is part of the total


def lacking(model: Model, panel: Panel, queries: Queries) -> dict[str, Mask]:
    """For each known covariate that the model counts on, the queries for which it is empty."""
    places = panel.places[queries.series, queries.steps]
    names = model.experience.expected
    return {name: pd.isna(panel.rows[name].array[places]) | (places < 0) for name in names}


def parts_of_total(panel: Panel, is_wanted: bool) -> Mask:
    """Which series to add up: none if no total is wanted, or all that are no totals themselves."""
    if not is_wanted:
        return np.zeros(len(panel.series), bool)
    is_part = ~np.isin(panel.series, all_totals(panel.rows[TARGET]))
    for name, counts in zip(panel.series, is_part, strict=True):
        require(
            name != TOTAL and not (counts and name.lower() == TOTAL),
            f"a series is named {name!r}, so no total can be added: rename or remove that series",
        )
    return is_part


def tabulate(
    model: Model, panel: Panel, queries: Queries, estimate: Estimate, summed: Mask
) -> pd.DataFrame:
    """A row for each query and, if any are to be summed, for their total at each step."""
    informed, blind = model.informed_and_blind()
    is_blind = np.any([*lacking(model, panel, queries).values(), queries.hidden.any(axis=1)], 0)
    factors = np.where(is_blind[:, None], blind.factors, informed.factors)
    rows = _table(queries, estimate, factors)
    names = np.array(panel.series)[queries.series]
    rows["series"], rows[BLIND], rows[SUMMED] = names, is_blind, summed
    if not summed.any():
        return rows

    _, first, groups = np.unique(queries.steps[summed], return_index=True, return_inverse=True)
    is_blind = np.bincount(groups, is_blind[summed]) > 0
    factors = np.where(is_blind[:, None], blind.total_factors, informed.total_factors)
    total = _table(queries[summed][first], estimate.only(summed).summed(groups), factors)
    total["series"], total[BLIND], total[SUMMED] = TOTAL, is_blind, False
    return pd.concat([rows, total])


def estimate(model: Model, panel: Panel, queries: Queries) -> Estimate:
    parts, order = encode_in_parts(model.encoding, panel, queries, model.estimate)
    joined = Estimate(*(np.concatenate(values, axis=-1) for values in zip(*parts, strict=True)))
    return joined.only(order)


def _table(queries: Queries, estimate: Estimate, factors: Array) -> pd.DataFrame:
    columns = {ORIGIN: queries.origins, STEP: queries.steps, "forecast": estimate.forecast}
    return pd.DataFrame(columns | estimate.bounds(factors.T))
