"""A model's forecasts from given origins, as a table. A backtest and a forecast both come here."""

import numpy as np
import pandas as pd

from ridecast.base.errors import require
from ridecast.data.panel import Panel
from ridecast.features.rows import Mask, Queries
from ridecast.forecasting.intervals import Estimate
from ridecast.forecasting.model import WITH_FUTURE, WITHOUT_FUTURE, Model
from ridecast.nn import Array

TOTAL = "total"
ORIGIN, STEP = " origin", " step"  # positions on the grid
ROWS_AT_ONCE = 100_000
SILENT_DAYS, SILENT_STEPS = 7, 4  # a series silent for the longer of these has ended


def has_ended(panel: Panel, origin: int) -> Mask:
    """As far as could be told at the origin."""
    history_ends = origin - panel.delay
    last = panel.last_seen[:, history_ends]
    silence = max(SILENT_DAYS * panel.grid.week // 7, SILENT_STEPS)
    newest = last.max()  # not the origin: a gap in all series ends none
    return np.asarray((last >= 0) & (last < newest - silence))


def horizon_queries(panel: Panel, origin: int, series: Mask, stop: int | None = None) -> Queries:
    steps = np.arange(origin, min(origin + panel.horizon, stop or panel.shape[1]))
    which, steps = (
        grid.ravel() for grid in np.meshgrid(np.flatnonzero(series), steps, indexing="ij")
    )
    return Queries.of(panel, which, np.full(len(steps), origin), steps)


def lacking(model: Model, panel: Panel, queries: Queries) -> dict[str, Mask]:
    """For each known covariate that the model counts on, the queries that go without it."""
    names = panel.settings.data.covariates
    return {
        name: queries.hidden[:, names.index(name)]
        | (panel.spread(panel.rows[name].notna())[queries.series, queries.steps] != 1)
        for name in model.experience.expected
    }


def predict(model: Model, panel: Panel, queries: Queries, total: bool) -> pd.DataFrame:
    """A row for each query and, if asked, for the sum at each of their steps."""
    require(
        model.calibration,
        "this model had no validation rows, so it has no intervals: use the final model",
    )
    estimate, floor = _estimate(model, panel, queries)
    is_informed = ~np.any(
        [*lacking(model, panel, queries).values(), queries.hidden.any(axis=1)], axis=0
    )
    informed = model.calibration[WITH_FUTURE]
    blind = model.calibration.get(WITHOUT_FUTURE, informed)

    def table(
        series: object, asked: Queries, estimate: Estimate, factors: Array, floor: Array
    ) -> pd.DataFrame:
        columns = {"series": series, ORIGIN: asked.origins, STEP: asked.steps}
        return pd.DataFrame(
            columns | {"forecast": estimate.forecast} | estimate.bounds(factors.T, floor)
        )

    factors = np.where(is_informed[:, None], informed.factors, blind.factors)
    parts = [table(np.array(panel.series)[queries.series], queries, estimate, factors, floor)]
    if total:
        require(TOTAL not in panel.series, f"a series is named {TOTAL!r}: set forecast.total=false")
        _, first, groups = np.unique(queries.steps, return_index=True, return_inverse=True)
        is_blind = np.bincount(groups, ~is_informed) > 0
        factors = np.where(is_blind[:, None], blind.total_factors, informed.total_factors)
        floor = np.asarray(np.bincount(groups, floor), float)
        parts += [table(TOTAL, queries[first], estimate.summed(groups), factors, floor)]
    return pd.concat(parts, ignore_index=True)


def _estimate(model: Model, panel: Panel, queries: Queries) -> tuple[Estimate, Array]:
    encode = model.encoding.on(panel)
    starts = range(0, len(queries), ROWS_AT_ONCE)
    chunks = (encode(queries[start : start + ROWS_AT_ONCE]) for start in starts)
    parts = [(*model.estimate(rows), rows.floor) for rows in chunks]
    *estimate, floor = (np.concatenate(values, axis=-1) for values in zip(*parts, strict=True))
    return Estimate(*estimate), floor
