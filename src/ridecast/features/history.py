"""The default features: past demand, the calendar and every covariate, with no column named."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ridecast.base.settings import frozen
from ridecast.data.panel import Panel
from ridecast.features.calendar import Calendar
from ridecast.features.covariates import Covariates, Ranker
from ridecast.features.demand import Demand
from ridecast.features.rows import Queries, Rows
from ridecast.features.sampling import draw_queries, drifted, number_of_draws
from ridecast.nn import Array, Examples

QUERIES_AT_ONCE = 4096  # so that a feature's arrays stay in the processor's cache
MOST_VERSIONS = 4  # of the target, each with a drift of its own
SIGN_GAIN, SIGN_LIMIT = 1.5, 2.0


@dataclass(frozen=True)
class HistoryEncoding:
    rankers: dict[str, Ranker]
    typical_level: float  # for a series without a past
    spread: float  # the usual size of a surprise, which is the network's unit
    means: tuple[float, ...]  # of the inputs

    @classmethod
    def fit(cls, panel: Panel) -> tuple[Self, Examples]:
        """Learn from this panel and nothing else, and draw the examples to train on from it."""
        calendar = _calendar(panel)
        typical_level = float(np.nanmedian(np.abs(panel.target))) or 1.0
        surprises = Demand(panel.target, calendar, typical_level).surprise.values
        names = panel.settings.data.covariates
        rankers = {name: Ranker.fit(panel.rows[name], panel.gather(surprises)) for name in names}
        sizes = np.abs(surprises[np.isfinite(surprises)])
        spread = max(2 * float(sizes.mean()), 1e-6) if len(sizes) else 1.0
        encoding = cls(rankers, typical_level, spread, ())

        # Not from the run's seed: jobs that differ in that must share examples to train together.
        random = np.random.default_rng(0)
        draws, covariates = number_of_draws(panel), encoding._covariates(panel, calendar)
        versions = int(np.clip(np.ceil(draws / panel.target.size), 1, MOST_VERSIONS))
        parts = []
        for _ in range(versions):
            target = drifted(panel, calendar, random)
            queries = draw_queries(panel, calendar, -(-draws // versions), random)
            rows = encoding._rows(
                panel, Demand(target, calendar, typical_level), covariates, queries
            )
            parts += [replace(rows, actual=target[queries.series, queries.steps])]
        rows = Rows.joined(parts)

        inputs, blank = rows.inputs, panel.settings.features.blank
        inputs -= (means := inputs.mean(axis=0, dtype=float).astype(np.float32))
        inputs *= random.random(inputs.shape, np.float32) >= blank
        inputs /= 1 - blank
        return replace(encoding, means=tuple(means.tolist())), encoding.examples(rows)

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        rankers = {name: Ranker(**frozen(state)) for name, state in saved["rankers"].items()}
        return cls(**frozen(saved) | {"rankers": rankers})

    def on(self, panel: Panel) -> Callable[[Queries], Rows]:
        calendar = _calendar(panel)
        demand = Demand(panel.target, calendar, self.typical_level)
        covariates = self._covariates(panel, calendar)
        return lambda queries: self._rows(panel, demand, covariates, queries)

    def examples(self, rows: Rows) -> Examples:
        targets = (np.arcsinh(rows.actual / rows.unit) - rows.center) / self.spread
        # An error on the scale is this many times as large in the target's units. Its root is a
        # compromise, which keeps quiet hours and small stations from being ignored.
        weights = np.sqrt(rows.unit * np.cosh(rows.center))
        return Examples(rows.inputs, targets[:, None], weights / weights.mean())

    def unscale(self, outputs: Array, rows: Rows) -> Array:
        """(outputs, rows) in the target's units."""
        return np.asarray(np.sinh(rows.center + outputs.astype(float) * self.spread) * rows.unit)

    def _covariates(self, panel: Panel, calendar: Calendar) -> Covariates:
        ranks = [
            panel.spread(ranker.apply(panel.rows[name])) for name, ranker in self.rankers.items()
        ]
        return Covariates(ranks, calendar)

    def _rows(self, panel: Panel, demand: Demand, covariates: Covariates, queries: Queries) -> Rows:
        starts = range(0, len(queries), QUERIES_AT_ONCE)
        chunks = (queries[start : start + QUERIES_AT_ONCE] for start in starts)
        return Rows.joined([self._encode(panel, demand, covariates, chunk) for chunk in chunks])

    def _encode(
        self, panel: Panel, demand: Demand, covariates: Covariates, queries: Queries
    ) -> Rows:
        origins, steps = queries.origins, queries.steps
        history_ends = origins - panel.delay
        limits = [
            origins + panel.horizon * ~hidden if name in panel.settings.data.known else history_ends
            for name, hidden in zip(self.rankers, queries.hidden.T, strict=True)
        ]
        summary = demand.summarise(queries.series, steps, history_ends)
        signs = np.array(summary.signs, np.float32) * (SIGN_GAIN / self.spread)
        signs /= np.hypot(1, signs / SIGN_LIMIT)  # a soft limit: no input strays far from training
        columns = [*signs, *summary.context, 2 * (steps - origins) / panel.horizon]
        columns += demand.calendar.features(steps) + covariates.features(
            queries, history_ends, limits
        )
        inputs = np.array(columns, np.float32)
        inputs[np.isnan(inputs)] = 0
        inputs = np.subtract(inputs.T, np.array(self.means or 0, np.float32), order="C")
        return Rows.of(
            panel, queries, inputs, summary.usual.astype(float), summary.unit.astype(float)
        )


def _calendar(panel: Panel) -> Calendar:
    return Calendar(panel.grid, panel.shape[1], panel.settings.data.country)
