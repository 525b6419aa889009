"""The factors that make intervals cover their share, by split conformal prediction.

See Romano et al. (2019). Here each class of lead, size and busyness gets a factor of its own.
"""

import numpy as np

from ridecast.features.windows import first_there, positive
from ridecast.forecasting.blend import LEAD_GROUPS
from ridecast.forecasting.quantities.dependence import cells
from ridecast.forecasting.quantities.held_out_rows import HeldOutRows
from ridecast.forecasting.quantities.intermittency import is_intermittent
from ridecast.forecasting.quantities.recent_demand import RecentDemand
from ridecast.models.distribution import LEVELS, Distribution
from ridecast.nn import Array
from ridecast.series.grid import Mask, Positions

SIZES = (0.4, 2.5)  # times the usual level: a series below or above them is small or large
BUSYNESS = (0.35, 1.25)  # times its series' level: a step below or above them is quiet or busy
EDGES = {"lead": LEAD_GROUPS, "size": SIZES, "busyness": BUSYNESS}
TRUSTED_ROWS = 40  # what the pretrained intervals are worth, in held-out rows
ROWS_FOR_A_CLASS = np.array([40, 100])  # with so many, its own factor counts by half, at each level
LEAST_TRUSTED_FACTOR, MOST_RATIO = 0.1, 100  # the second, of a class's factor to that of all rows
MOST_WIDTHS = 10  # an error of more 80% intervals than this is a break, which no interval covers

ByClass = dict[str, list[list[float]]]  # for each kind of class: a factor by class and level


def classes_of(
    forecast: Distribution, lead_groups: Positions, recent: RecentDemand, usual_level: float
) -> dict[str, Positions]:
    """Class each row by its lead, its series' size, and how busy its step is for that series."""
    level = first_there(positive(recent.level), usual_level)
    return {
        "lead": lead_groups,
        "size": np.searchsorted(SIZES, level / usual_level),
        "busyness": np.searchsorted(BUSYNESS, np.abs(forecast.median) / level),
    }


def interval_factors(
    forecast: Distribution, held_out: HeldOutRows, classes: dict[str, Positions], trust: float
) -> tuple[list[float], ByClass]:
    """Return the factors of all rows, and the further ones by class.

    `trust` is the share of pretrained models in the forecast. Their intervals are right on
    simulated demand, so a few rows move the factors only a little.
    """
    by_class = {name: np.ones((len(edges) + 1, len(LEVELS))) for name, edges in EDGES.items()}
    factors: Array = np.ones(len(LEVELS))
    if (counts := _counts_for_coverage(forecast, held_out)).any():
        error, rows = (held_out.actual - forecast.median)[counts], held_out.rows[counts]
        widths = np.where(error > 0, forecast.above[counts].T, forecast.below[counts].T)
        # Rounding will widen the interval of a count by half a unit on each side.
        rounding = held_out.recent.is_count[counts] * np.minimum(0.5, widths / 10)
        needed = (np.abs(error) - rounding) / widths
        days = cells(held_out.times[counts].astype("datetime64[D]").view(np.int64))
        for name, own in by_class.items():
            _fit_classes(own, classes[name][counts], needed, days)
            needed /= own[classes[name][counts]].T

        # The rank for n + 1 rows. Capped, or a short table's intervals must cover its worst row.
        margins = np.minimum(np.divide(LEVELS, _sample_size(days)), np.subtract(100, LEVELS) / 4)
        series = len(rows) / (cells(rows.steps, rows.limits).max() + 1)
        seen = len(np.unique(rows.steps)) * series**0.5
        factors = _percentiles(needed, LEVELS + margins).clip(LEAST_TRUSTED_FACTOR * trust)
        factors **= seen / (seen + trust * TRUSTED_ROWS)
    return factors.tolist(), {name: own.tolist() for name, own in by_class.items()}


def _counts_for_coverage(forecast: Distribution, held_out: HeldOutRows) -> Mask:
    """Leave out the steps that are all but certainly 0, the intermittent ones, and breaks."""
    recent, error = held_out.recent, held_out.actual - forecast.median
    least = np.where(recent.is_count, 0.5, np.nan_to_num(recent.level) / 100)
    may_sell = (np.abs(forecast.median) + forecast.above[:, -1] > least) | (error > least)
    is_in_reach = np.abs(error) < MOST_WIDTHS * (forecast.above[:, 0] + forecast.below[:, 0])
    return np.asarray(may_sell & is_in_reach & ~is_intermittent(forecast, recent))


def _fit_classes(factors: Array, classes: Positions, needed: Array, days: Positions) -> None:
    """Set each class's factors to the ratio of what it needs to what all rows need, shrunk to 1."""
    overall = _percentiles(needed, np.array(LEVELS))
    for one in np.flatnonzero(np.bincount(classes)):
        ratio = _percentiles(needed[:, classes == one], np.array(LEVELS)) / overall
        logs = np.log(ratio.clip(1 / MOST_RATIO, MOST_RATIO))
        # A ratio that is far from 1 is no accident, and is shrunk less.
        seen = _sample_size(days[classes == one]) * (1 + logs**2)
        factors[one] = np.exp(logs * seen / (seen + ROWS_FOR_A_CLASS))


def _sample_size(days: Positions) -> float:
    """Count between the rows and their days, as the rows of one day partly err together."""
    return float(np.sqrt(len(days) * np.count_nonzero(np.bincount(days))))


def _percentiles(needed: Array, percents: Array) -> Array:
    """Take one percentile of each row of factors, or the next value above it. None is 0 or less."""
    ranks = np.ceil(percents / 100 * (needed.shape[1] - 1)).astype(np.intp)
    return np.asarray(np.partition(needed, ranks)[range(len(ranks)), ranks].clip(1e-15))
