"""A ridge regression on a series' raw lags, with one set of coefficients for each lead."""

import statistics
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from ridecast.features.effects.adjustment import Effects
from ridecast.features.encoding import Input
from ridecast.features.windows import Track, average, first_there, positive
from ridecast.models.distribution import Distribution
from ridecast.models.protocol import FitContext, Model, latest_values
from ridecast.nn import QUANTILES, Array
from ridecast.series.grid import Positions, Seasons
from ridecast.series.panel import Panel
from ridecast.series.queries import Queries
from ridecast.settings.run import Settings
from ridecast.system.threads import one_thread

FEWEST_LAGS, MOST_LAGS = 24, 700
MOST_VALUES, VALUES_AT_ONCE = 6_000_000, 1_000_000  # origins times lags and leads
PENALTIES = 10.0 ** np.arange(-5, 2.1, 0.5)  # for each row, relative to the lags' variance
SHARE_TO_CHOOSE_ON = 0.25  # of the origins, the newest
SEASONS_FILLED = 4  # a gap takes a value from at most so many seasons before
Z_SCORES = np.array([statistics.NormalDist().inv_cdf(p) for p in QUANTILES])[:, None]


@dataclass(frozen=True, eq=False, repr=False)
class Linear(Model):
    """All series share the coefficients. Each is measured from its mean, in units of its changes."""

    kind, title = "linear", "the linear model"

    effects: Effects
    coefficients: Array  # (lags, leads), with the newest lag first
    errors: Array  # the standard deviation at each lead, in those units

    @classmethod
    def fit(cls, past: Panel, context: FitContext) -> Self:
        effects, seasons = Effects.fit(past, context.settings.data.country), past.grid.seasons
        leads = past.delay + past.horizon + past.grid.week * effects.dates.holidays_are_weekends
        cycles = 2 if 2 * seasons.long <= MOST_LAGS else 1.1
        lags = min(max(int(cycles * seasons.long), FEWEST_LAGS), MOST_LAGS, past.end // 3 + 1)
        adjusted = effects.history(past)
        history = Track(_filled(adjusted, seasons))

        last = max(past.end - past.delay - past.horizon, min(lags + 1, past.end - 1))
        limits, series = np.nonzero(~np.isnan(adjusted[:, lags - 1 : last].T))  # the oldest first
        count = min(len(limits), MOST_VALUES // (lags + leads))
        chosen = np.sort(np.random.default_rng(0).choice(len(limits), count, replace=False))
        series, limits = series[chosen], limits[chosen] + lags
        inputs, mean, unit = _scaled_lags(history, series, limits, lags, seasons)
        ahead = history.at(series[:, None], limits[:, None] + np.arange(leads), np.intp(past.end))
        with one_thread():
            return cls(effects, *_ridge(inputs, (ahead - mean) / unit))

    def predict(self, panel: Panel, queries: Queries) -> Distribution:
        (lags, leads), seasons = self.coefficients.shape, panel.grid.seasons
        since = queries.limits.min() - lags - SEASONS_FILLED * seasons.long
        adjusted, moved, factors = self.effects.adjust(panel, queries, since)
        history = Track(_filled(adjusted.values, seasons))
        width, lead = panel.shape[1], (moved.steps - queries.limits).clip(max=leads - 1)
        origins, origin_of = np.unique(
            queries.series * width + queries.limits.clip(0), return_inverse=True
        )

        parts = []
        for some in np.array_split(origins, len(origins) * (lags + leads) // VALUES_AT_ONCE + 1):
            inputs, mean, unit = _scaled_lags(history, *np.divmod(some, width), lags, seasons)
            with one_thread():
                parts += [(mean + np.nan_to_num(unit) * (inputs @ self.coefficients), mean, unit)]
        forecasts, mean, unit = map(np.concatenate, zip(*parts, strict=True))
        point = first_there(forecasts[origin_of, lead], latest_values(panel, queries, 0))
        # Counts vary more where they are larger.
        size = first_there(
            np.sqrt(np.abs(point) / positive(np.abs(mean[origin_of, 0]))).clip(0.2, 2), 1
        )
        error = first_there(unit[origin_of, 0], 0) * self.errors[lead] * size
        quantiles = (point + Z_SCORES * error) * factors
        return Distribution.from_quantiles(quantiles, np.zeros(len(queries)), queries.floors(panel))

    def state(self) -> dict[str, Any]:
        return {"coefficients": self.coefficients, "errors": self.errors} | self.effects.state()

    @classmethod
    def from_state(cls, state: dict[str, Any], settings: Settings) -> Self:
        return cls(Effects.from_state(state), state["coefficients"], state["errors"])

    @property
    def inputs(self) -> tuple[Input, ...]:
        return self.effects.inputs


def _filled(history: Array, seasons: Seasons) -> Array:
    """Fill each gap with the latest value at that time of the week or year, or else of the day."""
    count, width = history.shape
    for period in sorted({one for one in (*seasons, 1) if one != 364}, reverse=True):
        cycles = np.pad(history, [(0, 0), (0, -width % period)]).reshape(count, -1, period)
        by_phase = pd.DataFrame(cycles.swapaxes(0, 1).reshape(cycles.shape[1], -1))
        filled = by_phase.ffill(limit=SEASONS_FILLED).to_numpy().reshape(-1, count, period)
        history = filled.swapaxes(0, 1).reshape(count, -1)[:, :width]
    return history


def _scaled_lags(
    history: Track, series: Positions, limits: Positions, lags: int, seasons: Seasons
) -> tuple[Array, Array, Array]:
    """Return (origins, lags) inputs, and the mean and unit that scale each origin's values.

    The unit is the error of the best naive forecast, and NaN where the lags do not vary.
    """
    values = history.at(series[:, None], limits[:, None] - 1 - np.arange(lags), limits[:, None])
    mean = average(values.T)[:, None]
    values = (values - mean).astype(np.float32)
    changes = [
        average(np.abs(values[:, n:] - values[:, :-n]).T)
        for n in {1, *seasons}
        if n <= max(lags / 2, 1)
    ]
    unit = positive(np.fmin.reduce(changes) + average(np.abs(values).T) / 50)[:, None]
    return np.nan_to_num(values / unit, copy=False), mean, unit


def _ridge(inputs: Array, targets: Array) -> tuple[Array, Array]:
    """Return the coefficients, and each lead's error on the newest rows, which choose the penalty."""
    targets = np.nan_to_num(targets).astype(np.float32)
    # A row with a jump ahead counts less, which brings the fit nearer to the median.
    sizes = np.abs(targets).mean(axis=1, keepdims=True) + np.abs(inputs).mean(axis=1, keepdims=True)
    weights = 1 / np.sqrt(1 + sizes)
    rows = np.hstack([inputs, targets]) * weights
    lags, split = inputs.shape[1], int(len(rows) * (1 - SHARE_TO_CHOOSE_ON))
    older, newer = (part[:, :lags].T.astype(float) @ part for part in (rows[:split], rows[split:]))
    scale = np.trace(older + newer) / lags + 1e-9

    def solve(moments: Array, penalties: Array) -> list[Array]:
        variances, axes = np.linalg.eigh(moments[:, :lags])
        along = axes.T @ moments[:, lags:]
        return [axes @ (along / (variances + one * scale)[:, None]) for one in penalties]

    if not len(rows):
        return np.zeros((lags, targets.shape[1]), np.float32), np.ones(targets.shape[1])
    errors = [
        np.abs(inputs[split:] @ one.astype(np.float32) - targets[split:]).mean(axis=0, dtype=float)
        for one in solve(older, PENALTIES)
    ]
    best = np.argmin(np.mean(errors, axis=1))
    (coefficients,) = solve(older + newer, PENALTIES[best : best + 1])
    return coefficients.astype(np.float32), np.maximum.accumulate(errors[best]) * np.sqrt(np.pi / 2)
