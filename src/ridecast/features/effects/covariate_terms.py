"""Turning a known covariate into the terms of a regression, so that its effect may bend."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ridecast.features.calendar import Calendar
from ridecast.features.windows import Track, median
from ridecast.nn import Array
from ridecast.series.panel import Panel

KNOTS = (0.01, 0.25, 0.5, 0.75, 0.99)  # as ranks among the distinct values
BEYOND = 0.5  # of the training range: so far past it the effect goes on growing
MOST_LEVELS = 12
LOG_UNIT = 0.2  # a change of price by about this share counts like one step of another term


@dataclass(frozen=True)
class CovariateTerms:
    """A flag for each level of a category, or a ramp between each two knots of a number.

    A number such as a price, which differs more between series than within them, has one term
    instead: its logarithm. Only its ratio to the series' own usual value then matters.
    """

    column: str
    levels: tuple[str, ...] = ()
    knots: tuple[float, ...] = ()
    typical_price: float = 0

    @classmethod
    def fit(cls, past: Panel, column: str) -> Self:
        values = past.rows[column].dropna()
        if not pd.api.types.is_numeric_dtype(values):
            counts = values.value_counts()
            return cls(
                column, levels=tuple(map(str, counts[counts > 0].index[1 : MOST_LEVELS + 1]))
            )
        if not values.min() < values.max():
            return cls(column)
        if len(past.series) > 1 and values.min() > 0:
            logs = np.log(past.spread(past.rows[column]))
            usual = median(logs.T)
            if np.nanstd(usual) > np.nanstd(logs - usual[:, None]):
                return cls(column, typical_price=float(values.median()))
        distinct = np.sort(values.unique())
        knots = np.quantile(distinct, KNOTS, method="nearest").tolist()
        if (values == distinct[0]).mean() > 0.5:  # as with rain, any at all differs from none
            knots = [*distinct[:2].tolist(), *knots[1:]]
        return cls(column, knots=tuple(np.unique(knots).tolist()))

    def terms(self, panel: Panel, calendar: Calendar, steps: range) -> Iterator[Array]:
        """Yield the (series, steps) terms, with NaN where the covariate has no value.

        Besides the plain ones, they hold the means of the steps just before, as a building warms
        slowly. Within a day, they also let the effect depend on the hour and on a day off.
        """
        grid = panel.grid
        plain: list[Array] = [one.astype(np.float32) for one in self._plain(panel, steps)]
        yield from plain
        if not grid.has_times_of_week:
            return
        for one in plain:
            for length in [grid.steps_in(1 / 6), grid.steps_in(1)] if grid.is_subdaily else [2]:
                yield Track(one).trailing(length) - one
        places = np.arange(steps.start, steps.stop)
        angles = 2 * np.pi * calendar.phase[places]
        shapes = [calendar.days_off(places)["day off today"] - np.float32(2 / 7)]
        shapes += [np.sin(angles), np.cos(angles)] * grid.is_subdaily
        yield from (one * shape / 2 for one in plain for shape in shapes)

    def _plain(self, panel: Panel, steps: range) -> list[Array]:
        column, chosen = panel.rows[self.column], np.s_[:, steps.start : steps.stop]
        if self.levels:
            flags = ((column == level).astype(float).where(column.notna()) for level in self.levels)
            return [panel.spread(flag)[chosen] for flag in flags]
        if not (self.knots or self.typical_price):
            return []
        values = panel.spread(column)[chosen]
        if self.typical_price:
            return [np.log((values / self.typical_price).clip(1e-6)) / LOG_UNIT]
        knots = np.array(self.knots)
        margin = BEYOND * np.ptp(knots)
        ends = np.array([knots[0] - margin, *knots[1:-1], knots[-1] + margin])
        middle = np.median(knots) if len(knots) > 2 else knots[0]
        ramps = zip(ends[:-1], ends[1:], np.diff(knots), strict=True)
        return [
            (values.clip(low, high) - middle.clip(low, high)) / width for low, high, width in ramps
        ]
