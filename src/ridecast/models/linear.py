"""A linear model on a series' raw lags, with coefficients for each lead and time of the origin."""

import io
import statistics
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from ridecast.features.context.context import KNEE
from ridecast.features.context.statistics import mean, without_outliers
from ridecast.features.context.stock_outs import find_stock_outs
from ridecast.features.covariates import Closures
from ridecast.features.effects.adjustment import Effects
from ridecast.features.encoding import Input
from ridecast.features.windows import Track, first_there, median, positive
from ridecast.models.distribution import Distribution
from ridecast.models.protocol import FitContext, Model, latest_values
from ridecast.models.ridge import fit_ridge, predict_ridge
from ridecast.nn import QUANTILES, Array
from ridecast.series.grid import Grid, Mask, Positions, Seasons
from ridecast.series.panel import Panel
from ridecast.series.queries import Queries
from ridecast.settings.run import Settings
from ridecast.system.files import to_npz
from ridecast.system.threads import one_thread

FEWEST_LAGS, MOST_LAGS = 24, 700
MOST_PHASES, MOST_COEFFICIENTS = 8, 1_500_000
MOST_VALUES, VALUES_AT_ONCE = 6_000_000, 1_000_000  # origins times lags and leads
MOST_SCALED = 9  # which keeps a forecast within about a thousand times the level
SEASONS_FILLED = 4  # a gap takes a value from at most so many seasons before
# The quantiles of a normal distribution whose median absolute value is 1.
REACH = np.array([statistics.NormalDist(0, 1.4826).inv_cdf(p) for p in QUANTILES])


@dataclass(frozen=True, eq=False, repr=False)
class Linear(Model):
    """All series share the coefficients, as each origin's lags are scaled by their own size."""

    kind, title = "linear", "the linear model"

    effects: Effects
    coefficients: Array  # (phases, lags, leads), with the newest lag first
    errors: Array  # the median absolute error at each lead, on the lags' scale

    @classmethod
    def fit(cls, past: Panel, context: FitContext) -> Self:
        effects, grid = Effects.fit(past, context.settings.data.country), past.grid
        short, long = seasons = grid.seasons
        leads = past.delay + past.horizon + (grid.week - 1) * effects.dates.holidays_are_weekends
        lags = 2 * long if 2 * long <= MOST_LAGS else long + 5 * short
        lags = min(max(lags, FEWEST_LAGS), MOST_LAGS, past.end // 3 + 1)
        adjusted = effects.history(past)
        # The jumps into and out of a stock-out would outweigh all other changes.
        adjusted[find_stock_outs(adjusted[:, ::-1], seasons)[:, ::-1]] = np.nan
        history = Track(_filled(adjusted, seasons))

        # In a short table, the later origins lack a part of their horizon.
        last = max(past.end - leads, (lags + past.end) // 2)
        limits, series = np.nonzero(~np.isnan(adjusted[:, lags - 1 : last].T))  # the oldest first
        count = min(len(limits), MOST_VALUES // (lags + leads))
        chosen = np.sort(np.random.default_rng(0).choice(len(limits), count, replace=False))
        series, limits = series[chosen], limits[chosen] + lags
        window = _Window(history, series, limits, lags, seasons)
        steps = limits[:, None] + np.arange(leads)
        ahead = history.at(series[:, None], steps, np.array(past.end))
        phases = int(np.clip(MOST_COEFFICIENTS // (lags * leads), 1, min(short, MOST_PHASES)))
        with one_thread():
            coefficients, errors = fit_ridge(
                window.inputs, window.scaled(ahead), _phases(grid, limits, phases), phases
            )
        # Closed hours have next to no error, and would narrow the intervals of the open ones.
        held_out = np.s_[len(ahead) - len(errors) :]
        is_closed = _is_always_zero(adjusted, grid.week)
        errors[is_closed[series[held_out, None], steps[held_out] % grid.week]] = np.nan
        typical = first_there(median(errors), 1) if len(errors) else np.ones(leads)
        return cls(effects, coefficients, typical.astype(float))

    def predict(self, panel: Panel, queries: Queries) -> Distribution:
        (phases, lags, leads), grid, width = self.coefficients.shape, panel.grid, panel.shape[1]
        since = int(queries.limits.min()) - self._reach(grid)
        adjusted, moved, factors = self.effects.adjust(panel, queries, since)
        history, lead = Track(_filled(adjusted.values, grid.seasons)), moved.steps - moved.limits
        lead, errors = lead.clip(max=leads - 1), np.maximum.accumulate(self.errors)
        origins, origin_of = np.unique(
            queries.series * width + queries.limits.clip(0), return_inverse=True
        )

        quantiles = np.empty((len(QUANTILES), len(queries)))
        count = VALUES_AT_ONCE // (lags + leads)
        for first in range(0, len(origins), count):
            series, limits = np.divmod(origins[first : first + count], width)
            window = _Window(history, series, limits, lags, grid.seasons)
            with one_thread():
                outputs = predict_ridge(
                    self.coefficients, window.inputs, _phases(grid, limits, phases)
                )
            asked = np.flatnonzero(origin_of // count == first // count)
            rows = origin_of[asked] - first
            scaled = outputs[rows, lead[asked], None] + errors[lead[asked], None] * REACH
            quantiles[:, asked] = window.unscaled(scaled, rows).T
        answers = first_there(quantiles, latest_values(panel, queries, 0)) * factors
        return Distribution.from_quantiles(answers, queries.floors(panel))

    def state(self) -> dict[str, Any]:
        # As bytes, since every job of a sweep has the same.
        fitted = to_npz({"coefficients": self.coefficients, "errors": self.errors})
        return {"fitted": fitted} | self.effects.state()

    @classmethod
    def from_state(cls, state: dict[str, Any], settings: Settings) -> Self:
        with np.load(io.BytesIO(state["fitted"])) as fitted:
            return cls(Effects.from_state(state), **fitted)

    @property
    def closures(self) -> Closures:
        return self.effects.closures

    def steps_needed(self, grid: Grid) -> int:
        return min(grid.shortest_history, self.coefficients.shape[1])

    def steps_read(self, grid: Grid) -> int:
        return self._reach(grid) + Effects.lead_in(grid)

    def _reach(self, grid: Grid) -> int:
        """Return the number of lags, and of the steps before them that may fill their gaps."""
        return int(self.coefficients.shape[1] + SEASONS_FILLED * sum(grid.seasons, 1))

    @property
    def inputs(self) -> tuple[Input, ...]:
        return self.effects.inputs


class _Window:
    """Some origins' lags on an asinh scale, less their mean, in units of the naive error."""

    def __init__(
        self, history: Track, series: Positions, limits: Positions, lags: int, seasons: Seasons
    ) -> None:
        values = history.at(series[:, None], limits[:, None] - 1 - np.arange(lags), limits[:, None])
        values = without_outliers(values)
        self.unit = KNEE * first_there(positive(mean(np.abs(values))), 1)
        self.center = mean(values := np.arcsinh(values / self.unit))
        values = (values - self.center).astype(np.float32)
        distances = [n for n in sorted({1, *seasons}) if n <= max(lags / 2, 1)]
        naive = np.fmin.reduce([mean(np.abs(values[:, n:] - values[:, :-n])) for n in distances])
        self.spread = positive(naive + mean(np.abs(values)) / 50)  # NaN if the lags do not vary
        self.inputs = np.nan_to_num(values / self.spread, copy=False)

    def scaled(self, values: Array) -> Array:
        scaled = (np.arcsinh(values / self.unit) - self.center) / self.spread
        return scaled.astype(np.float32)

    def unscaled(self, outputs: Array, rows: Positions) -> Array:
        scaled = outputs * np.nan_to_num(self.spread[rows]) + self.center[rows]
        return np.asarray(np.sinh(scaled.clip(-MOST_SCALED, MOST_SCALED)) * self.unit[rows])


def _is_always_zero(history: Array, week: int) -> Mask:
    """Mask the (series, times of the week) that never had another value than 0."""
    has_value = np.pad(np.abs(history) > 0, [(0, 0), (0, -history.shape[1] % week)])
    return np.asarray(~has_value.reshape(len(history), -1, week).any(axis=1))


def _phases(grid: Grid, limits: Positions, count: int) -> Positions:
    """Divide the short season into `count` parts, and say in which each cut-off lies."""
    short = grid.seasons.short
    return Grid.of(str(grid)).floor(grid.times(limits)) % short * count // short


def _filled(history: Array, seasons: Seasons) -> Array:
    """Fill each gap with a recent value at that time of the long season, else of the short one."""
    count, width = history.shape
    periods = {1, *seasons} - {seasons.long} if seasons.short == 7 else {1, *seasons}
    for period in sorted(periods, reverse=True):  # for days, last week is nearer than last year
        cycles = np.pad(history, [(0, 0), (0, -width % period)]).reshape(count, -1, period)
        by_phase = pd.DataFrame(cycles.swapaxes(0, 1).reshape(cycles.shape[1], -1))
        filled = by_phase.ffill(limit=SEASONS_FILLED).to_numpy().reshape(-1, count, period)
        history = filled.swapaxes(0, 1).reshape(count, -1)[:, :width]
    return history
