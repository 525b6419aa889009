"""Covariate features, on a rank scale from -2 to 2, and finding values that mean "closed"."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ridecast.features.calendar import Calendar
from ridecast.features.encoding import Named
from ridecast.features.windows import Track, average, first_there
from ridecast.nn import Array
from ridecast.series.grid import Mask, Positions
from ridecast.series.panel import Panel
from ridecast.series.queries import Queries
from ridecast.series.rows import TARGET
from ridecast.settings.errors import counted

KNOTS = 17
PRIOR_ROWS = 20  # a level with this few rows is credited with half its effect

MOST_VALUES = 10  # distinct values of a covariate that may signal closures
FEWEST_ROWS = 5  # with a target of 0 at a usually open time, to infer a closure

# For each known covariate that acts as a switch, the values that mean closed.
Closures = dict[str, tuple[str | float, ...]]


@dataclass(frozen=True)
class Ranker:
    """Turns a covariate into its rank among the distinct values of training.

    So rain, which is nearly always 0, keeps its detail, and a sensor's wild reading is only the
    highest. A category's levels are ordered by their effect on demand.
    """

    knots: tuple[float, ...]
    effects: dict[str, float] | None

    @classmethod
    def fit(cls, values: pd.Series, anomalies: Array) -> Self:
        effects = None
        if not pd.api.types.is_numeric_dtype(values):
            by_level = pd.Series(anomalies, values.index).groupby(values)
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


class Covariate:
    """Reads one covariate's ranks for some queries, up to the step where it stops being known."""

    def __init__(self, track: Track, calendar: Calendar, queries: Queries, limits: Positions):
        self.track, self.calendar, self.queries, self.limits = track, calendar, queries, limits
        self.days = calendar.grid.steps_in
        self.now, self.last_week = self.at(queries.steps), self.lately(7)
        self.value = first_there(self.now, self.last_week)

    def at(self, steps: Positions) -> Array:
        return self.track.at(self.queries.series, steps, self.limits)

    def between(self, start: Positions, stop: Positions) -> Array:
        return self.track.mean(self.queries.series, start, stop, self.limits)

    def lately(self, days: float) -> Array:
        """Return the covariate's mean over the `days` days before the target's history ends."""
        return self.between(self.queries.limits - self.days(days), self.queries.limits)


def latest_changes(covariate: Covariate) -> Named:
    """How the last 3 hours differ from the last day, and that day from the last week.

    A past-only covariate's level would tell little, and let a network learn the date by heart.
    """
    hours, day = covariate.lately(1 / 8), covariate.lately(1)
    return {"change within a day": hours - day, "change within a week": day - covariate.last_week}


def known_value(covariate: Covariate) -> Named:
    """The covariate at the forecast step, or else last week's mean, with a missing flag."""
    return {"value": covariate.value, "is unknown": np.isnan(covariate.now).astype(np.float32)}


def nearby_values(covariate: Covariate) -> Named:
    """The covariate's means before, after and around the step, less its value at the step."""
    steps, days = covariate.queries.steps, covariate.days
    lengths = sorted({days(hours / 24) for hours in (1, 3, 8)})
    windows = {f"{counted(n, 'step')} before": (steps - n, steps) for n in lengths}
    windows["2 hours after"] = steps + 1, steps + 1 + days(1 / 12)
    windows["day around"] = steps - days(1 / 2), steps + days(1 / 2) + 1
    return {name: covariate.between(*window) - covariate.value for name, window in windows.items()}


def values_behind_lags(covariate: Covariate) -> Named:
    """The covariate at the times of the target's lags, less its value at the forecast step."""
    steps, limits, calendar = covariate.queries.steps, covariate.queries.limits, covariate.calendar
    values = {
        "last 3 hours": covariate.lately(1 / 8),
        "last day": covariate.lately(1),
        "similar days": average(covariate.at(calendar.similar_days(steps, limits, 4))),
        "same-type days": average(covariate.at(calendar.same_type_days(steps, limits, 8)), 0.7),
        "last week": covariate.last_week,
    }
    return {name: value - covariate.value for name, value in values.items()}


PAST_ONLY_FEATURES = (latest_changes,)
KNOWN_FEATURES = (known_value, nearby_values, values_behind_lags)


def find_closures(panel: Panel) -> Closures:
    """Find values of known covariates, such as `open=no`, that always came with a target of 0.

    A network would need many such days to learn that, and each would look like a slump in the lags.
    In a mostly-zero table a rare value could meet only zeros by chance, so none is sought there.
    """
    target = panel.rows[TARGET].to_numpy()
    is_zero, is_open = target == 0, np.abs(target) > 0
    closures = {}
    for name in panel.table.known if is_open.sum() > is_zero.sum() > 0 else ():
        values = panel.rows[name]
        always_zero = pd.Index(values[is_zero].dropna().unique()).difference(
            values[is_open].unique()
        )
        if len(always_zero) and values.nunique() <= MOST_VALUES:
            missed = values[is_zero & _is_usually_open(panel)].value_counts()
            if found := [
                value for value in always_zero.tolist() if missed.get(value, 0) >= FEWEST_ROWS
            ]:
                closures[name] = tuple(found)
    return closures


def _is_usually_open(panel: Panel) -> Mask:
    """For each row, whether its series is mostly not 0 at that time of the week."""
    (count, width), week = panel.shape, panel.grid.week
    votes = np.nan_to_num(2 * np.sign(np.abs(panel.target)) - 1)
    by_time = np.pad(votes, [(0, 0), (0, -width % week)]).reshape(count, -1, week).sum(axis=1)
    return panel.gather((by_time > 0)[:, np.arange(width) % week])


def closed_steps(panel: Panel, closures: Closures) -> dict[str, Mask]:
    """For each covariate that signals closures, mask the (series, steps) that are closed."""
    return {
        name: np.asarray(panel.spread(panel.rows[name].isin(values)) == 1)
        for name, values in closures.items()
    }


def without_closed(target: Array, closed: dict[str, Mask]) -> Array:
    """Blank the closed steps of the target, as they say nothing about demand."""
    return np.where(np.any([*closed.values()], axis=0), np.nan, target) if closed else target
