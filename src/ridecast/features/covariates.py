"""A covariate as a rank from -2 to 2, and how that compares with the steps around and before."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ridecast.data.clock import Positions
from ridecast.features.calendar import Calendar
from ridecast.features.rows import Queries
from ridecast.features.windows import Track, average, first_there
from ridecast.nn import Array

KNOTS = 17
PRIOR_ROWS = 20  # a level with this few rows is credited with half its effect


@dataclass(frozen=True)
class Ranker:
    """Ranks are among distinct values. So rain, nearly always 0, keeps its detail, and a sensor's
    wild reading is only the highest. A category's levels are ordered by their effect on demand.
    """

    knots: tuple[float, ...]
    effects: dict[str, float] | None

    @classmethod
    def fit(cls, values: pd.Series, surprises: Array) -> Self:
        effects = None
        if not pd.api.types.is_numeric_dtype(values):
            by_level = pd.Series(surprises, values.index).groupby(values)
            shrunk = by_level.sum() / (by_level.count() + PRIOR_ROWS)
            effects, values = {str(level): float(e) for level, e in shrunk.items()}, shrunk
        distinct = values.dropna().unique() if values.count() else [0]
        knots = np.unique(np.quantile(distinct, np.linspace(0, 1, KNOTS)))
        return cls(tuple(knots.tolist()), effects)

    def apply(self, values: pd.Series) -> Array:
        if self.effects is not None:
            codes, levels = pd.factorize(values)
            numbers = np.array([*(self.effects.get(level, 0) for level in levels), np.nan])[codes]
        else:
            numbers = values.to_numpy()
        ranks = np.interp(numbers, self.knots, np.linspace(-2, 2, len(self.knots)))
        return np.where(np.isnan(numbers), np.nan, ranks)


def past_only_features(
    track: Track, calendar: Calendar, queries: Queries, history_ends: Positions
) -> list[Array]:
    """How the last hours differ from the last day, and that from the last week.

    Its level would tell little about the horizon, and let a network learn the date by heart.
    """
    starts = (history_ends - calendar.grid.steps_in(days) for days in (1 / 8, 1, 7))
    hours, day, week = (track.mean(queries.series, at, history_ends, history_ends) for at in starts)
    return [hours - day, day - week]


def known_features(
    track: Track, calendar: Calendar, queries: Queries, history_ends: Positions, limit: Positions
) -> list[Array]:
    """The covariate is read up to the limit, which lies before the step where it is hidden."""
    series, steps, days = queries.series, queries.steps, calendar.grid.steps_in
    spans = [(steps - length, steps) for length in sorted({days(h / 24) for h in (1, 3, 8)})]
    spans += [(steps + 1, steps + 1 + days(1 / 12)), (steps - days(1 / 2), steps + days(1 / 2) + 1)]
    spans += [(history_ends - days(length), history_ends) for length in (1 / 8, 1)]
    others = [track.mean(series, start, stop, limit) for start, stop in spans]
    now = track.at(series, steps, limit)
    last_week = track.mean(series, history_ends - days(7), history_ends, limit)
    anchor = first_there(now, last_week)

    # The weather behind the target's lags tells how far they can be trusted.
    like, kind = (
        calendar.like_days(steps, history_ends, 4),
        calendar.kind_days(steps, history_ends, 8),
    )
    others += [average(track.at(series, like, limit)), average(track.at(series, kind, limit), 0.7)]
    return [
        anchor,
        np.isnan(now).astype(np.float32),
        *(other - anchor for other in (*others, last_week)),
    ]
