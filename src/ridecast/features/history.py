"""The default features: past demand, the calendar and every covariate, with no column named."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ridecast.base.settings import frozen
from ridecast.data.panel import Panel
from ridecast.features.calendar import Calendar
from ridecast.features.closures import Closures, closed_steps, find_closures
from ridecast.features.covariates import Ranker, known_features, past_only_features
from ridecast.features.demand import Demand
from ridecast.features.hindsight import Fit, Hindsight
from ridecast.features.regression import Regression
from ridecast.features.rows import Queries, Rows
from ridecast.features.sampling import draw_queries, drifted, number_of_draws, share_to_blank
from ridecast.features.thinning import series_to_train_on
from ridecast.features.windows import Track
from ridecast.nn import Array, Examples

QUERIES_AT_ONCE = 4096  # so that a feature's arrays stay in the processor's cache
MOST_VERSIONS = 4  # of the target, each with a drift of its own
ROUNDING = 1e-14  # a surprise this small is the rounding of float64
SIGN_GAIN, SIGN_LIMIT = 1.5, 2.0


@dataclass(frozen=True)
class HistoryEncoding:
    rankers: dict[str, Ranker]
    closures: Closures
    typical_level: float  # for a series without a past
    spread: float  # the usual size of a surprise, which is the network's unit
    means: tuple[float, ...]  # of the inputs
    centered_regression: bool = False  # the networks of early releases were trained without

    @classmethod
    def fit(cls, past: Panel) -> tuple[Self, Examples]:
        """Learn from this panel and nothing else, and draw the examples to train on from it."""
        panel, closures = past.select(series_to_train_on(past)), find_closures(past)
        calendar = Calendar.of(panel)
        typical_level = float(np.nanmedian(np.abs(panel.target))) or 1.0
        demand = Demand(panel.target, calendar, typical_level)
        surprises = demand.surprise.values
        names = panel.settings.data.covariates
        rankers = {name: Ranker.fit(panel.rows[name], panel.gather(surprises)) for name in names}
        sizes = np.abs(surprises[np.isfinite(surprises)])
        spread = 2 * float(sizes.mean(dtype=float)) if len(sizes) else 1.0
        spread = spread if spread > ROUNDING else 0.0  # then the usual value is the forecast
        encoding = cls(rankers, closures, typical_level, spread, (), centered_regression=True)

        # Not from the run's seed: jobs that differ in that must share examples to train together.
        random = np.random.default_rng(0)
        draws = number_of_draws(panel)
        versions = int(np.clip(np.ceil(draws / panel.target.size), 1, MOST_VERSIONS))
        parts = []
        for _ in range(versions):
            target = drifted(panel, calendar, random)
            queries = draw_queries(panel, -(-draws // versions), random)
            rows = _Encoder(encoding, panel, calendar, target, 0)(queries)
            parts += [replace(rows, actual=target[queries.series, queries.steps])]
        rows = Rows.joined(parts)

        inputs, blank = rows.inputs, share_to_blank(panel)
        inputs -= (means := inputs.mean(axis=0, dtype=float).astype(np.float32))
        inputs *= random.random(inputs.shape, np.float32) >= blank
        inputs /= 1 - blank
        return replace(encoding, means=tuple(means.tolist())), encoding.examples(rows)

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        rankers = {name: Ranker(**frozen(state)) for name, state in saved["rankers"].items()}
        return cls(**frozen(saved) | {"rankers": rankers})

    def apply(self, panel: Panel, queries: Queries) -> Rows:
        since = int(queries.origins.min()) - panel.delay
        return _Encoder(self, panel, Calendar.of(panel), panel.target, since)(queries)

    def examples(self, rows: Rows) -> Examples:
        if not rows.unit.all():
            rows = rows[rows.unit > 0]
        targets = (np.arcsinh(rows.actual / rows.unit) - rows.center) / (self.spread or 1)
        # An error on the scale is this many times as large in the target's units. Its root is a
        # compromise, which keeps quiet hours and small stations from being ignored.
        weights = np.sqrt(rows.unit * np.cosh(rows.center))
        return Examples(rows.inputs, targets[:, None], weights / weights.mean())

    def unscale(self, outputs: Array, rows: Rows) -> Array:
        """(outputs, rows) in the target's units."""
        return np.asarray(np.sinh(rows.center + outputs.astype(float) * self.spread) * rows.unit)


class _Encoder:
    """Builds rows from one panel: for training, a backtest and a forecast alike."""

    def __init__(
        self, encoding: HistoryEncoding, panel: Panel, calendar: Calendar, target: Array, since: int
    ) -> None:
        """No query's history may end before the step `since`."""
        self.encoding, self.panel, self.calendar = encoding, panel, calendar
        self.closed = closed_steps(panel, encoding.closures)
        for is_closed in self.closed.values():
            target = np.where(is_closed, np.nan, target)
        self.demand = Demand(target, calendar, encoding.typical_level)
        self.covariates = {
            name: Track(panel.spread(ranker.apply(panel.rows[name])).astype(np.float32))
            for name, ranker in encoding.rankers.items()
        }
        self.known = [name for name in self.covariates if name in panel.settings.data.known]
        self.regression = None
        if self.known and (half_lives := panel.settings.features.half_lives):
            tracks = [self.covariates[name] for name in self.known]
            self.regression = Regression(
                self.demand.logs, tracks, calendar, half_lives, since, encoding.centered_regression
            )

    def __call__(self, queries: Queries) -> Rows:
        starts = range(0, len(queries), QUERIES_AT_ONCE)
        return Rows.joined([self._encode(queries[at : at + QUERIES_AT_ONCE]) for at in starts])

    def _encode(self, queries: Queries) -> Rows:
        panel, series, origins, steps = self.panel, queries.series, queries.origins, queries.steps
        history_ends = origins - panel.delay
        limits = {}
        for name, is_hidden in zip(self.covariates, queries.hidden.T, strict=True):
            if name in self.known:
                limits[name] = np.where(is_hidden, origins, origins + panel.horizon)
        fits: list[Fit] = []
        if self.regression:
            known_limits = [limits[name] for name in self.known]
            predictions = self.regression.predict(series, steps, history_ends, known_limits)
            fits += map(Fit, predictions, self.regression.residuals, strict=True)
        summary = Hindsight(self.demand, series, steps, history_ends).summary(fits)

        signs = np.array(summary.signs, np.float32) * (SIGN_GAIN / (self.encoding.spread or 1))
        signs /= np.hypot(1, signs / SIGN_LIMIT)  # a soft limit: no input strays far from training
        columns = [*signs, *summary.context, 2 * (steps - origins) / panel.horizon]
        columns += self.calendar.features(steps)
        for name, track in self.covariates.items():
            if name in limits:
                columns += known_features(track, self.calendar, queries, history_ends, limits[name])
            else:
                columns += past_only_features(track, self.calendar, queries, history_ends)
        inputs = np.array(columns, np.float32)
        inputs[np.isnan(inputs)] = 0
        inputs = np.subtract(inputs.T, np.array(self.encoding.means or 0, np.float32), order="C")
        unit = summary.unit.copy()
        for name, is_closed in self.closed.items():
            unit[is_closed[series, steps] & (steps < limits[name])] = 0  # so the forecast is 0
        return Rows.of(panel, queries, inputs, summary.usual, unit)
