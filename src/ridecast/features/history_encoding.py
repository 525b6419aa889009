"""The default features: past demand, the calendar and every covariate. They suit any table."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from ridecast.features import sampling
from ridecast.features.calendar import Calendar
from ridecast.features.covariates import (
    KNOWN_FEATURES,
    PAST_ONLY_FEATURES,
    Closures,
    Covariate,
    Ranker,
    closed_steps,
    find_closures,
    without_closed,
)
from ridecast.features.demand import Demand
from ridecast.features.effects.date_effects import (
    DateEffects,
    are_holidays_weekends,
    without_factors,
)
from ridecast.features.encoding import CALENDAR, Encoding, Input, Named, Rows
from ridecast.features.lags import (
    LOOKBACK_DAYS,
    Lags,
    freshness,
    regression_days,
    usual_and_deviations,
)
from ridecast.features.regression import WINDOW_DAYS, Regression
from ridecast.features.windows import Track
from ridecast.nn import Array, Examples
from ridecast.series.panel import Panel
from ridecast.series.queries import Queries
from ridecast.series.rows import TARGET
from ridecast.settings.run import Settings

DAYS_READ = WINDOW_DAYS + LOOKBACK_DAYS + 7  # which also covers the inputs from a year ago
QUERIES_AT_ONCE = 4096  # so that a feature's arrays stay in the processor's cache
MOST_VERSIONS = 4  # of the target, each with a drift of its own
ROUNDING = 1e-14  # an anomaly this small is the rounding of float64
DEVIATION_GAIN, DEVIATION_LIMIT = 1.5, 2.0


@dataclass(frozen=True, kw_only=True)
class HistoryEncoding(Encoding):
    """The network learns the target's difference from its usual value, on an asinh scale."""

    half_lives: tuple[str, ...]  # of the daily regressions
    rankers: dict[str, Ranker]
    closures: Closures
    typical_level: float  # for a series without a past
    spread: float  # the usual size of an anomaly, which is the network's unit
    means: tuple[float, ...] = ()  # of the inputs
    centered_regression: bool = True  # false in some models of format 1
    dates: DateEffects = field(default_factory=DateEffects)
    has_window: bool = False  # whether the regression forgets all that is over a year old

    @classmethod
    def fit(cls, past: Panel, settings: Settings) -> tuple[Self, Examples]:
        """Fit the encoding on `past` alone, and sample the training examples from it."""
        panel, features = past.select(sampling.series_to_train_on(past)), settings.features
        calendar = Calendar.of(panel, settings.data.country)
        typical_level = float(np.nanmedian(np.abs(panel.target))) or 1.0
        anomalies = Demand(panel.target, calendar, typical_level).anomaly.values
        sizes = np.abs(anomalies[np.isfinite(anomalies)])
        spread = 2 * float(sizes.mean(dtype=float)) if len(sizes) else 1.0
        by_row, names = panel.gather(anomalies), panel.table.covariates
        closures, country = find_closures(past), settings.data.country
        open_target = without_closed(past.target, closed_steps(past, closures))
        encoding = cls(
            country=country,
            half_lives=features.half_lives,
            rankers={name: Ranker.fit(panel.rows[name], by_row) for name in names},
            closures=closures,
            has_window=True,
            dates=DateEffects.fit(past, open_target, country, are_holidays_weekends(past, country)),
            typical_level=typical_level,
            least_width=min(cls.least_width, spread / 10),
            spread=spread if spread > ROUNDING else 0.0,  # then the usual value is the forecast
        )

        # Not from the run's seed: jobs that differ in that must share examples to train together.
        random = np.random.default_rng(0)
        draws = sampling.number_of_draws(panel, features.draws)
        versions = int(np.clip(np.ceil(draws / panel.target.size), 1, MOST_VERSIONS))
        parts = []
        for _ in range(versions):
            target = sampling.drifted(panel, calendar, features.drift, random)
            queries = sampling.draw_queries(panel, -(-draws // versions), random)
            rows, inputs = _Encoder(encoding, panel, calendar, target).encode(queries)
            parts += [replace(rows, actual=target[queries.series, queries.steps])]
        rows = Rows.joined(parts)

        values, blank = rows.inputs, sampling.share_to_blank(panel, features.blank)
        values -= (means := values.mean(axis=0, dtype=float).astype(np.float32))
        values *= random.random(values.shape, np.float32) >= blank
        values /= 1 - blank
        return replace(encoding, inputs=inputs, means=tuple(means.tolist())), encoding.examples(
            rows
        )

    def apply(self, panel: Panel, queries: Queries) -> Rows:
        calendar = Calendar.of(panel, self.country)
        return _Encoder(self, panel, calendar, panel.target, queries).encode(queries)[0]

    def examples(self, rows: Rows) -> Examples:
        if not rows.unit.all():  # a closed step teaches nothing
            rows = rows[rows.unit > 0]
        targets = (np.arcsinh(rows.actual / rows.unit) - rows.center) / (self.spread or 1)
        # An error on the scale is this many times as large in the target's units. Its root is a
        # compromise, which keeps quiet hours and small stations from being ignored.
        weights = np.sqrt(rows.unit * np.cosh(rows.center))
        return Examples(rows.inputs, targets[:, None], weights / weights.mean())

    def unscale(self, outputs: Array, rows: Rows) -> Array:
        return np.asarray(np.sinh(rows.center + outputs.astype(float) * self.spread) * rows.unit)


def lead(queries: Queries, horizon: int) -> Named:
    """The lead time as an input, scaled so that the horizon runs from 0 to 2."""
    return {"lead": 2 * (queries.steps - queries.origins) / horizon}


class _Encoder:
    """Prepares a panel's history once, and then encodes any number of queries from it."""

    def __init__(
        self,
        encoding: HistoryEncoding,
        panel: Panel,
        calendar: Calendar,
        target: Array,
        only: Queries | None = None,
    ) -> None:
        """Prepare the whole history or, which is quicker, what `only` some queries read of it."""
        since = 0 if only is None else int(only.limits.min())
        self.encoding, self.panel, self.calendar = encoding, panel, calendar
        self.closed = closed_steps(panel, encoding.closures)
        self.date_factors = encoding.dates.factors(panel, encoding.country)
        target = without_factors(without_closed(target, self.closed), self.date_factors)
        self.demand = Demand(target, calendar, encoding.typical_level, since)
        self.tracks = {
            name: Track(panel.spread(ranker.apply(panel.rows[name])).astype(np.float32))
            for name, ranker in encoding.rankers.items()
        }
        self.regression = None
        known = [track for name, track in self.tracks.items() if name in panel.table.known]
        if known and (spans := encoding.half_lives):
            options = encoding.centered_regression, WINDOW_DAYS if encoding.has_window else np.inf
            days = np.unique(calendar.day) if only is None else regression_days(calendar, only)
            self.regression = Regression(self.demand.logs, known, calendar, spans, days, *options)

    def encode(self, queries: Queries) -> tuple[Rows, tuple[Input, ...]]:
        starts = range(0, len(queries), QUERIES_AT_ONCE)
        parts = [self._encode(queries[at : at + QUERIES_AT_ONCE]) for at in starts]
        return Rows.joined([rows for rows, _ in parts]), parts[0][1]

    def _encode(self, queries: Queries) -> tuple[Rows, tuple[Input, ...]]:
        encoding, panel, origins = self.encoding, self.panel, queries.origins
        known_until = {
            name: np.where(is_hidden, origins, origins + panel.horizon)
            for name, is_hidden in zip(self.tracks, queries.hidden.T, strict=True)
            if name in panel.table.known
        }
        fits = self.regression.predict(queries, [*known_until.values()]) if self.regression else {}
        lags = Lags(self.demand, queries, fits)
        usual, deviations = usual_and_deviations(lags)
        groups = {
            TARGET: self._limited(deviations) | {"usual value": usual} | freshness(lags),
            CALENDAR: lead(queries, panel.horizon) | self.calendar.inputs(queries.steps),
        }
        for column, track in self.tracks.items():
            covariate = Covariate(
                track, self.calendar, queries, known_until.get(column, queries.limits)
            )
            features = KNOWN_FEATURES if column in known_until else PAST_ONLY_FEATURES
            named = {**feature(covariate) for feature in features}
            groups[column] = {f"{column}: {name}": values for name, values in named.items()}
        columns = {
            Input(name, of): one for of, named in groups.items() for name, one in named.items()
        }

        # Format 1 has no names, and takes the first inputs. So any new input must come last.
        inputs = encoding.inputs or tuple(columns)[: len(encoding.means) or None]
        values = np.array([columns[one] for one in inputs], np.float32)
        values[np.isnan(values)] = 0
        values = np.subtract(values.T, np.array(encoding.means or 0, np.float32), order="C")
        unit = lags.unit * self.date_factors[queries.series, queries.steps]
        for name, is_closed in self.closed.items():  # a unit of 0 makes the forecast 0
            unit[is_closed[queries.series, queries.steps] & (queries.steps < known_until[name])] = 0
        return Rows.of(panel, queries, values, usual, unit), inputs

    def _limited(self, deviations: Named) -> Named:
        """Divide deviations by their typical size, and squash them smoothly into (-2, 2)."""
        gain = DEVIATION_GAIN / (self.encoding.spread or 1)
        values = np.array([*deviations.values()], np.float32) * gain
        values /= np.hypot(1, values / DEVIATION_LIMIT)
        return dict(zip(deviations, values, strict=True))
