"""Turning a known covariate into the terms of a regression, so that its effect may bend."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from ridecast.features.calendar import Calendar
from ridecast.features.windows import Track, first_there, median, positive
from ridecast.nn import Array
from ridecast.series.panel import Panel

KNOTS = (0.01, 0.25, 0.5, 0.75, 0.99)  # as ranks among the distinct values
BEYOND = 0.5  # of the training range: so far past it the effect goes on growing
MOST_LEVELS = 12
RARELY_FREE = 0.01  # the share of a price's values that may be 0 or less


@dataclass(frozen=True)
class CovariateTerms:
    """A flag for each level of a category, or a ramp between each two knots of a number.

    A number such as a price, which differs more between series than within them, counts by the
    logarithm of its ratio to the series' usual value.
    """

    column: str
    levels: tuple[str, ...] = ()
    knots: tuple[float, ...] = ()
    usual_prices: dict[str, float] = field(default_factory=dict)  # by series

    @classmethod
    def fit(cls, past: Panel, column: str) -> Self:
        values = past.rows[column].dropna()
        if not pd.api.types.is_numeric_dtype(values):
            counts = values.value_counts()
            common = counts[counts > 0].index[1 : MOST_LEVELS + 1]
            return cls(column, levels=tuple(map(str, common)))
        if not values.min() < values.max():
            return cls(column)
        terms = cls(column)
        if len(past.series) > 1 and (values <= 0).mean() <= RARELY_FREE:
            logs = np.log(positive(past.spread(past.rows[column])))
            usual = median(logs.T)
            if np.nanstd(usual) > np.nanstd(ratios := logs - usual[:, None]):
                prices = pd.Series(np.exp(usual), past.series).dropna()
                terms = cls(column, usual_prices=dict(zip(prices.index, prices, strict=True)))
                values = pd.Series(ratios.ravel()).dropna().round(2)
        distinct = np.sort(values.unique())
        if len(distinct) < 2:
            return cls(column)
        knots = np.quantile(distinct, KNOTS, method="nearest").tolist()
        if (values == distinct[0]).mean() > 0.5:  # as with rain, any at all differs from none
            knots = [*distinct[:2].tolist(), *knots[1:]]
        return replace(terms, knots=tuple(np.unique(knots).tolist()))

    def terms(self, panel: Panel, calendar: Calendar, steps: range) -> Iterator[Array]:
        """Yield the (series, steps) terms, with NaN where the covariate has no value."""
        plain = [one.astype(np.float32) for one in self._plain(panel, steps)]
        for variants in _variants(calendar, steps):
            yield from (variant(one) for one in plain for variant in variants)

    def effect(
        self, panel: Panel, calendar: Calendar, steps: range, coefficients: Iterator[Array]
    ) -> Array:
        """Sum the terms, each times the next of the coefficients, which are by series.

        As the variants are linear, the plain terms can be summed first, which is far quicker.
        """
        effect = np.zeros((len(panel.series), len(steps)))
        if not (plain := self._plain(panel, steps)):
            return effect
        terms = np.stack(plain, axis=1)  # (series, terms, steps)
        for variants in _variants(calendar, steps):
            own = np.array([[next(coefficients) for _ in variants] for _ in plain])
            for variant, by_series in zip(variants, own.transpose(1, 2, 0), strict=True):
                effect += variant(np.einsum("st,stn->sn", by_series, terms))
        return effect

    def _plain(self, panel: Panel, steps: range) -> list[Array]:
        column, chosen = panel.rows[self.column], np.s_[:, steps.start : steps.stop]
        if self.levels:
            codes, found = pd.factorize(column)
            spread = panel.spread(np.where(codes < 0, np.nan, codes))[chosen]
            numbers = pd.Index(np.asarray(found)).get_indexer(pd.Index(self.levels))
            return [(spread == number) + 0 * spread for number in numbers]
        if not self.knots:
            return []
        values = panel.spread(column)
        values = (self._log_ratios(values, panel) if self.usual_prices else values)[chosen]
        knots = np.array(self.knots)
        margin = BEYOND * np.ptp(knots)
        ends = np.array([knots[0] - margin, *knots[1:-1], knots[-1] + margin])
        middle = np.median(knots) if len(knots) > 2 else knots[0]
        ramps = zip(ends[:-1], ends[1:], np.diff(knots), strict=True)
        return [
            (values.clip(low, high) - middle.clip(low, high)) / width for low, high, width in ramps
        ]

    def _log_ratios(self, prices: Array, panel: Panel) -> Array:
        """Compare prices with each series' usual one. For a new series, that is its first."""
        first = prices[np.arange(len(prices)), (prices > 0).argmax(axis=1)]
        usual = np.array([self.usual_prices.get(name, np.nan) for name in panel.series])
        return np.asarray(
            np.log((prices / first_there(usual, positive(first))[:, None]).clip(1e-6))
        )


def _variants(calendar: Calendar, steps: range) -> list[list[Callable[[Array], Array]]]:
    """List the linear functions that make terms of a plain one, in the order of the coefficients.

    Besides the plain term itself, there are the means of the steps just before, as a building warms
    slowly. Within a day, the effect may also depend on the hour and on a day off.
    """
    grid, places = calendar.grid, np.arange(steps.start, steps.stop)
    if not grid.has_times_of_week:
        return [[np.positive]]
    lengths = [grid.steps_in(1 / 6), grid.steps_in(1)] if grid.is_subdaily else [2]
    angles = 2 * np.pi * calendar.phase[places]
    shapes = [calendar.is_day_off(places) - np.float32(2 / 7)]
    shapes += [np.sin(angles), np.cos(angles)] * grid.is_subdaily
    means = [partial(_change_to_mean, length) for length in lengths]
    return [[np.positive], [*means], [partial(np.multiply, shape / 2) for shape in shapes]]


def _change_to_mean(length: int, term: Array) -> Array:
    return Track(term).trailing(length) - term
