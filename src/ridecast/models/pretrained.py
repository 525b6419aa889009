"""The network that was pretrained on simulated demand, as a model. See docs/blend.md."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from ridecast.features.context.context import Context, context_length
from ridecast.features.context.cutting import Cut, cuts, read_windows
from ridecast.features.context.stock_outs import without_odd_last_value
from ridecast.features.covariates import Closures
from ridecast.features.effects.adjustment import Effects
from ridecast.features.encoding import Input
from ridecast.models.distribution import Distribution
from ridecast.models.fine_tuning import fine_tuned
from ridecast.models.pretrained_weights import SHIPPED, PretrainedWeights
from ridecast.models.protocol import FitContext, Model, latest_values
from ridecast.nn import QUANTILES, Array
from ridecast.series.grid import Grid, Seasons
from ridecast.series.panel import Panel
from ridecast.series.queries import Queries
from ridecast.settings.run import Settings
from ridecast.system.threads import map_parts, one_thread

WITHOUT_HISTORY = np.array([1, 0.5, 2, 0.25, 4])  # quantiles, as multiples of the table's level


@dataclass(frozen=True, eq=False, repr=False)
class Pretrained(Model):
    """Forecasts each series from its own past and its neighbours'."""

    kind, title = "pretrained", "the pretrained network"
    is_pretrained = skips_stock_outs = True

    effects: Effects
    weights: PretrainedWeights
    typical_level: float  # for a series without a past

    @classmethod
    def fit(cls, past: Panel, context: FitContext) -> Self:
        effects = Effects.fit(past, context.settings.data.country)
        weights = fine_tuned(PretrainedWeights(SHIPPED.read_bytes()), past, effects.history(past))
        return cls(effects, weights, float(np.nanmedian(past.target)))

    def predict(self, panel: Panel, queries: Queries) -> Distribution:
        seasons = panel.grid.seasons
        length = context_length(seasons)
        history, moved, factors = self.effects.adjust(
            panel, queries, int(queries.limits.min()) - length
        )

        parts = list(cuts(moved, panel.last_seen >= 0, length))
        each = ((cut, read_windows(history, cut.series, cut.limits, length)) for cut in parts)
        quantiles = np.empty((len(QUANTILES), len(queries)))
        answers = map_parts(partial(_forecast, self.weights, seasons), each)
        for cut, answer in zip(parts, answers, strict=True):
            quantiles[:, cut.queries] = answer
        guess = WITHOUT_HISTORY[:, None] * latest_values(panel, queries, self.typical_level)
        quantiles = np.where(np.isnan(quantiles), guess, quantiles * factors)
        # One value, or a few that happen to be equal, say little about the noise.
        ages = queries.limits - np.isnan(panel.target).argmin(axis=1)[queries.series]
        least = np.abs(quantiles[0]) * 2 / 4.0 ** ages.clip(1, 100)
        return Distribution.from_quantiles(quantiles, queries.floors(panel), least)

    def state(self) -> dict[str, Any]:
        own = {"weights": self.weights.content, "typical_level": self.typical_level}
        return own | self.effects.state()

    @classmethod
    def from_state(cls, state: dict[str, Any], settings: Settings) -> Self:
        weights = PretrainedWeights(state["weights"])
        return cls(Effects.from_state(state), weights, state["typical_level"])

    @property
    def closures(self) -> Closures:
        return self.effects.closures

    def steps_needed(self, grid: Grid) -> int:
        return grid.shortest_history

    def steps_read(self, grid: Grid) -> int:
        return context_length(grid.seasons) + Effects.lead_in(grid)

    @property
    def inputs(self) -> tuple[Input, ...]:
        return self.effects.inputs


def _forecast(weights: PretrainedWeights, seasons: Seasons, part: tuple[Cut, Array]) -> Array:
    cut, windows = part
    with one_thread():
        context = Context(without_odd_last_value(windows), seasons, cut.leads)
        return weights.quantiles(context, cut.cells)
