"""Reconciliation: moving the series' forecasts towards direct forecasts of their groups' sums.

A sum's own history shows a trend or a season that noise hides in each member. Only the members are
moved, and every group's forecast is then summed from them, so all levels add up exactly.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from ridecast.features.demand import LEVEL_DAYS
from ridecast.features.windows import Track, average, first_there, positive, ratio
from ridecast.forecasting.quantities.dependence import cells
from ridecast.forecasting.quantities.groups import Level, summed_levels
from ridecast.models.protocol import FitContext, Model, model_class
from ridecast.nn import Array
from ridecast.series.grid import Mask, Positions
from ridecast.series.panel import Panel
from ridecast.series.queries import Queries
from ridecast.series.rows import REPEAT, SERIES, TARGET, TIME, Source, tidy_settings
from ridecast.series.table import Table
from ridecast.settings.run import Settings

MOST_RATIO = 3  # of a direct forecast to its members' sum, either way
# The prior weight of a direct forecast. Once the finest level is in, the others have less to add.
FIRST_WEIGHT, LATER_WEIGHT = 0.9, 0.2
PRIOR_PRECISION = 80  # of that weight, which is one over its variance
MOST_CHANGE = 0.05  # by which a sum's recent mean may differ from that of its present members


class _Sums(NamedTuple):
    """One level's groups, each at each origin and step."""

    members: Positions  # the numbers of the queries
    sum_of: Positions  # for each of those
    direct: Array  # the mean that is forecast from the sum's own history, or NaN
    actual: Array

    def of(self, values: Array) -> Array:
        return np.bincount(self.sum_of, values[self.members]).astype(float)

    def excess(self, means: Array) -> Array:
        """Return how far each direct forecast exceeds its members' sum, as a share of them."""
        shares = (self.direct - self.of(means)) / positive(self.of(np.abs(means)))
        return first_there(shares.clip(1 / MOST_RATIO - 1, MOST_RATIO - 1), 0)

    def best_weight(self, means: Array, counts: Mask, samples: float) -> tuple[float, float]:
        """Fit the direct forecasts' weight on the sums that count, and return its precision too.

        This is least squares, in which a sum's variance grows with its size.
        """
        roots = np.sqrt(self.of(np.abs(means)))
        counts = counts & (roots > 0)
        moves = (self.excess(means) * roots)[counts]
        errors = (self.actual - self.of(means))[counts] / roots[counts]
        if not moves.any():
            return 0, 0
        best = float(np.clip(np.sum(moves * errors) / np.sum(moves**2), 0, 1))
        noise = np.sum((errors - best * moves) ** 2) + np.sum(moves**2) / 1000
        return best, float(samples * np.sum(moves**2) / noise)

    def factors(self, means: Array, weight: float) -> Array:
        """Return the factors that move each member up or down in proportion to its size."""
        return 1 + weight * self.excess(means)[self.sum_of] * np.sign(means[self.members])


@dataclass(frozen=True, eq=False)
class Reconciliation:
    model: Model  # which forecasts the sums
    weights: list[float]  # of its forecast, at each level
    sizes: dict[str, float]  # each series' mean, which weighs its covariates in its group's

    @staticmethod
    def applies(panel: Panel, settings: Settings) -> bool:
        has_sums = len(panel.series) > 1 and (settings.forecast.total or settings.forecast.groups)
        return bool(has_sums and _pretrained(settings))

    @classmethod
    def fit(cls, panel: Panel, holdout: Queries, means: Array, settings: Settings) -> Self:
        """Weigh the direct forecasts on the held-out queries, whose own `means` are given."""
        levels, kind = summed_levels(panel, settings.forecast), _pretrained(settings)[0]
        means_before = first_there(average(np.abs(panel.target[:, : holdout.limits.min()].T)), 0)
        sizes = dict(zip(panel.series, means_before.tolist(), strict=True))
        sums, context = _panel_of_sums(panel, levels, sizes, settings), FitContext(settings)
        trial = kind.fit(sums.known_at(int(holdout.origins.min())), context)
        days = len(np.unique(holdout.steps)) / max(panel.grid.per_day, 1)
        weights, means, every = [0.0] * len(levels), means.copy(), np.ones(len(holdout), bool)
        for at, level in _direct(trial, panel, sums, levels, holdout, every):
            is_whole = np.isclose(level.of(holdout.actuals(panel)), level.actual, rtol=0.01)
            samples = days * len(levels[at].labels) ** 0.5
            best, precision = level.best_weight(means, is_whole, samples)
            prior = LATER_WEIGHT if any(weights) else FIRST_WEIGHT
            weights[at] = prior + (best - prior) * precision / (precision + PRIOR_PRECISION)
            means[level.members] *= level.factors(means, weights[at])
        return cls(kind.fit(sums.known_at(panel.end + panel.delay), context), weights, sizes)

    def factors(
        self, panel: Panel, queries: Queries, means: Array, is_summed: Mask, settings: Settings
    ) -> Array:
        """Return the factor for each query's forecast."""
        levels, factors = summed_levels(panel, settings.forecast), np.ones(len(queries))
        sums = _panel_of_sums(panel, levels, self.sizes, settings)
        for at, level in _direct(self.model, panel, sums, levels, queries, is_summed):
            factors[level.members] *= level.factors(means * factors, self.weights[at])
        return factors


def _pretrained(settings: Settings) -> list[type[Model]]:
    """List the chosen models that may forecast the sums, as they are quick and need few series."""
    return [one for one in map(model_class, settings.models) if one.is_pretrained]


def _direct(
    model: Model,
    panel: Panel,
    sums: Panel,
    levels: Sequence[Level],
    queries: Queries,
    is_summed: Mask,
) -> Iterator[tuple[int, _Sums]]:
    """Forecast the sums directly. Yield each level with its number, the finest first."""
    past = _recent_means(panel, queries)
    for at, level in sorted(enumerate(levels), key=lambda pair: -len(pair[1].labels)):
        members = np.flatnonzero(is_summed & (level.codes[queries.series] >= 0))
        if len(own := queries[members]):
            sum_of = cells(level.codes[own.series], own.origins, own.steps)
            first = own[np.unique(sum_of, return_index=True)[1]]
            series = pd.Index(sums.series).get_indexer(level.labels.index)[
                level.codes[first.series]
            ]
            asked = Queries.of(sums, series, first.origins, first.steps)
            asked = asked.without_future() if queries.hidden.any() else asked
            direct = model.predict(sums, asked).moments()[0]
            found = _Sums(members, sum_of, direct, asked.actuals(sums))
            # If a member has just ended or begun, the sum's history is that of another group.
            change = np.abs(_recent_means(sums, asked) - found.of(past))
            direct[~(change <= MOST_CHANGE * found.of(np.abs(past)))] = np.nan
            yield at, found


def _recent_means(panel: Panel, queries: Queries) -> Array:
    start = queries.limits - panel.grid.steps_in(LEVEL_DAYS)
    return first_there(
        Track(panel.target).mean(queries.series, start, queries.limits, queries.limits), 0
    )


def _panel_of_sums(
    panel: Panel, levels: Sequence[Level], sizes: dict[str, float], settings: Settings
) -> Panel:
    """Sum the groups' targets, and average their known numeric covariates.

    A member without a value counts with its value of a week before, but if half of the members
    or more need that, the sum is unknown. Each covariate gives a plain mean and one weighted by
    the members' sizes, as it may matter both how many items are on promotion and which.
    """
    width, week = panel.shape[1] - panel.horizon - panel.delay, panel.grid.week
    names = pd.Index([*level.labels.index for level in levels])

    def by_group(values: Array, how: str) -> Array:
        rows = pd.DataFrame(values[:, :width])
        each = (rows.groupby(one.codes).agg(how).reindex(range(len(one.labels))) for one in levels)
        return pd.concat(each).to_numpy(float).ravel()

    filled = panel.target.copy()
    filled[:, week:] = first_there(filled[:, week:], filled[:, :-week])
    is_known = 2 * by_group(panel.target, "count") > by_group(filled, "count")
    known = tuple(name for name in settings.data.numbers if name in settings.data.known)
    columns: dict[str, Any] = {
        SERIES: pd.Categorical(names.repeat(width), ordered=True),
        TIME: np.tile(panel.grid.times(np.arange(width)), len(names)),
        TARGET: np.where(is_known, by_group(filled, "sum"), np.nan),
        REPEAT: False,
    }
    size, means = np.array([[sizes.get(name, 0) + 1e-9] for name in panel.series]), {}
    for name in known:
        values = panel.spread(panel.rows[name])
        means[f"mean of {name}"] = by_group(values, "mean")
        weighted = by_group(values * size, "sum"), by_group(0 * values + size, "sum")
        means[f"weighted mean of {name}"] = ratio(*weighted)
    covariates, step = tuple(means), str(panel.grid)
    data = replace(settings.data, numbers=covariates, categories=(), known=covariates, step=step)
    source = Source("the sums of groups", str, was_checked=True)
    return panel.with_table(Table(pd.DataFrame(columns | means), tidy_settings(data), source))
