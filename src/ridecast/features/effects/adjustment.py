"""Adjusted demand: a table's target as it would be without special dates and known covariates."""

from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np

from ridecast.features.calendar import Calendar
from ridecast.features.covariates import Closures, closed_steps, find_closures, without_closed
from ridecast.features.effects.covariate_effects import CovariateEffects
from ridecast.features.effects.covariate_terms import CovariateTerms
from ridecast.features.effects.date_effects import (
    DateEffects,
    are_holidays_weekends,
    without_factors,
)
from ridecast.features.encoding import Input
from ridecast.features.windows import Track, first_there, median
from ridecast.nn import Array
from ridecast.series.grid import Grid
from ridecast.series.panel import Panel
from ridecast.series.queries import Queries
from ridecast.series.rows import TARGET
from ridecast.system.files import from_json

DAYS_IN_PLACE = 7  # whose median effect stands in for that of a covariate that is unknown

_FITTED: WeakKeyDictionary[Panel, Effects] = WeakKeyDictionary()


class Adjusted(NamedTuple):
    history: Track  # the target with its effects divided out
    queries: Queries  # with a holiday's step moved to the weekend, if that is what it is like
    factors: Array  # by which to multiply the forecast for each of them


@dataclass(frozen=True, eq=False)
class Effects:
    country: str
    closures: Closures
    covariates: CovariateEffects
    dates: DateEffects

    @classmethod
    def fit(cls, past: Panel, country: str) -> Effects:
        """Fit the covariates' effects, then the dates' on what is left. Models share one fit."""
        if past not in _FITTED or _FITTED[past].country != country:
            closures, calendar = find_closures(past), Calendar.of(past, country)
            like_weekend = are_holidays_weekends(past, country)
            target = without_closed(past.target, closed_steps(past, closures))
            # Otherwise a covariate that flags the holidays would lower them a second time.
            ordinary = _without_holidays(target, calendar) if like_weekend else target
            covariates = CovariateEffects.fit(past, ordinary, calendar)
            effects = cls(country, closures, covariates, DateEffects())
            dates = DateEffects.fit(past, effects.history(past), country, like_weekend)
            _FITTED[past] = replace(effects, dates=dates)
        return _FITTED[past]

    def history(self, past: Panel) -> Array:
        """Return the whole adjusted target, to learn from."""
        no_queries = Queries.ahead(past, 0, np.zeros(len(past.series), bool))
        return self.adjust(past, no_queries, 0).history.values

    @staticmethod
    def lead_in(grid: Grid) -> int:
        """Return the steps before an adjusted history that its moving means read."""
        return grid.steps_in(DAYS_IN_PLACE + 2)

    def adjust(self, panel: Panel, queries: Queries, since: int) -> Adjusted:
        """Adjust the history from the step `since` on, and find the queried steps' factors."""
        calendar, series, steps = Calendar.of(panel, self.country), queries.series, queries.steps
        since = max(since - self.lead_in(panel.grid), 0)
        is_known = dict(zip(panel.table.covariates, ~queries.hidden.T, strict=True))
        closed = closed_steps(panel, self.closures)
        by_date = self.dates.factors(panel, self.country, since)
        history = without_factors(without_closed(panel.target, closed), by_date)
        factors = by_date[series, steps]
        for name, is_closed in closed.items():
            factors[is_closed[series, steps] & is_known[name]] = 0

        last_days = calendar.previous_days(steps, queries.limits, DAYS_IN_PLACE)
        for name, effect in self.covariates.log_factors(panel, calendar, since).items():
            track = Track(effect)
            lately = track.trailing(panel.grid.steps_in(DAYS_IN_PLACE))
            history /= np.exp(first_there(effect, lately, 0))
            ahead = np.where(is_known[name], effect[series, steps], np.nan)
            usual = median(track.at(series, last_days, queries.limits))
            factors *= np.exp(first_there(ahead, usual, 0))

        if self.dates.holidays_are_weekends:
            history = _without_holidays(history, calendar)
            queries = replace(queries, steps=calendar.as_weekend(steps))
        return Adjusted(Track(history), queries, factors)

    @property
    def inputs(self) -> tuple[Input, ...]:
        columns = dict.fromkeys(
            [*(one.column for one in self.covariates.covariates), *self.closures]
        )
        return Input("past values", TARGET), *(Input(f"{name}: effect", name) for name in columns)

    def state(self) -> dict[str, Any]:
        covariates = self.covariates
        plain = {
            "country": self.country,
            "closures": self.closures,
            "dates": asdict(self.dates),
            "terms": [asdict(one) for one in covariates.covariates],
            "series": covariates.series,
        }
        return {"effects": plain, "effect_coefficients": covariates.coefficients}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        plain = state["effects"]
        terms = from_json(tuple[CovariateTerms, ...], plain["terms"])
        covariates = CovariateEffects(terms, tuple(plain["series"]), state["effect_coefficients"])
        closures = from_json(Closures, plain["closures"])
        return cls(plain["country"], closures, covariates, from_json(DateEffects, plain["dates"]))


def _without_holidays(target: Array, calendar: Calendar) -> Array:
    """Blank the steps that act as another day of the week."""
    steps = np.arange(target.shape[1])
    return np.where(calendar.as_weekend(steps) == steps, target, np.nan)
