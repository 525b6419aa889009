"""When slow movers sell: by time of day, weekday and known covariate, learned from all together.

One such series has too few sales to show this. Each factor is the sales of a class of steps in the
last year, over those expected from the series' chances alone.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from ridecast.features.calendar import Calendar
from ridecast.features.windows import Track, first_there, positive
from ridecast.nn import Array
from ridecast.series.grid import Positions
from ridecast.series.panel import Panel
from ridecast.series.queries import Queries

YEAR = 364  # days, or longer steps
MOST_SERIES, MOST_LEVELS = 1000, 12
SLOW = 0.5  # a series with a smaller chance of a sale in a step is a slow mover
PRIOR_SALES = 20  # the weight of the prior factor of 1
PRIOR_OF_CLOSURE = 0.004  # that a time of the week never sells, or that a series has stopped
USUAL = 0.05  # a number within this share of its series' mean is neither low nor high


def chance_of_selling(missed: Array) -> Array:
    """Return the probability that sales go on, if so many were expected and none came."""
    odds = np.exp(-missed) * (1 - PRIOR_OF_CLOSURE) / PRIOR_OF_CLOSURE
    return np.asarray(odds / (1 + odds))


def sale_pattern(panel: Panel, queries: Queries) -> Array:
    """Return the factor by which each query's step changes a slow mover's chance of a sale."""
    year = panel.grid.steps_in(YEAR)
    # Two years, as the chance that was expected at a step rests on the year before it.
    steps = np.arange(max(int(queries.limits.min()) - 2 * year, 0), queries.steps.max() + 1)
    slow_movers, sold, expected = _slow_movers(panel, steps)
    kept = np.union1d(slow_movers, queries.series)  # classing the others would only cost time
    panel, slow_movers = panel.select(kept), kept.searchsorted(slow_movers)
    queries = replace(queries, series=kept.searchsorted(queries.series))

    calendar, factors = Calendar.of(panel, ""), np.ones(len(queries))
    days = calendar.day[steps] - calendar.day[steps[0]]
    cut_off_days = days[(queries.limits - steps[0]).clip(0)]
    for classes, is_known in _classes(panel, calendar, steps, queries):
        shape, own = (int(classes.max()) + 1, days[-1] + 1), classes[slow_movers]
        sales, due = (_in_year_before(own, days, shape, one) for one in (sold, expected))
        ratios = (sales + PRIOR_SALES) / (due + PRIOR_SALES)
        ratios *= chance_of_selling(due * (sales == 0))
        ratios *= (due.sum(axis=0) + 1) / ((ratios * due).sum(axis=0) + 1)  # to a mean of 1
        expected = expected * ratios[own, days]  # so that the next classes explain only the rest
        asked = classes[queries.series, queries.steps - steps[0]]
        factors *= np.where(is_known, ratios[asked, cut_off_days], 1)
    return factors


def _slow_movers(panel: Panel, steps: Positions) -> tuple[Positions, Array, Array]:
    """Find the series, among a sample, that were slow movers at any of these steps.

    Return their numbers, whether each sold at each step, and its chance of a sale then. The last
    two are 0 in a series' first week, and wherever it was not a slow mover.
    """
    sample = np.arange(0, len(panel.series), len(panel.series) // MOST_SERIES + 1)
    sold = np.sign(panel.target[sample, steps[0] : steps[-1] + 1].clip(0))
    chance = Track(sold).trailing(panel.grid.steps_in(YEAR))
    is_past_first_week = np.isfinite(sold).cumsum(axis=1, dtype=np.int32) > panel.grid.week
    is_slow = np.isfinite(sold) & is_past_first_week & (chance < SLOW)
    was_ever_slow = is_slow.any(axis=1)
    sold, chance = (
        np.where(is_slow[was_ever_slow], one[was_ever_slow], 0) for one in (sold, chance)
    )
    return sample[was_ever_slow], sold, chance


def _in_year_before(
    classes: Positions, days: Positions, shape: tuple[int, int], values: Array
) -> Array:
    """Sum (series, steps) values by class, over the year before each day, as (classes, days)."""
    cells = classes.astype(np.intp) * shape[1] + days
    by_day = np.bincount(cells.ravel(), values.ravel(), np.prod(shape)).reshape(shape)
    so_far = np.pad(by_day.astype(float), [(0, 0), (YEAR + 1, 0)]).cumsum(axis=1)
    return np.asarray((so_far[:, YEAR:-1] - so_far[:, : -YEAR - 1]).clip(0))


def _classes(
    panel: Panel, calendar: Calendar, steps: Positions, queries: Queries
) -> Iterator[tuple[Positions, np.ndarray | bool]]:
    """Yield ways to class the (series, steps), each with whether the queries know their class."""
    hours, weekdays = (24 * calendar.phase[steps]).astype(np.intp), calendar.day[steps] % 7
    by_time = [weekdays] * panel.grid.has_times_of_week
    by_time += [hours, 24 * weekdays + hours] * panel.grid.is_subdaily
    yield from ((np.broadcast_to(one, (len(panel.series), len(steps))), True) for one in by_time)
    for name in panel.table.known:
        column = panel.rows[name]
        if pd.api.types.is_numeric_dtype(column):
            values = panel.spread(column)[:, steps]
            usual = Track(values).trailing(panel.grid.steps_in(YEAR))
            change = (values - usual) / first_there(positive(np.abs(usual)), 1)
            codes = np.sign(change) * (np.abs(change) > USUAL) + 1
        else:
            codes = panel.spread(column.astype("category").cat.codes.where(column.notna()))[
                :, steps
            ]
        classes = np.nan_to_num(np.minimum(codes + 1, MOST_LEVELS)).astype(np.intp)  # 0 is unknown
        is_hidden = queries.hidden[:, panel.table.covariates.index(name)]
        yield classes, ~is_hidden & (classes[queries.series, queries.steps - steps[0]] > 0)
