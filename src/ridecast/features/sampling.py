"""Sampling the training examples, and subsampling a large table's series and scored rows."""

import math

import numpy as np
import pandas as pd

from ridecast.features.calendar import Calendar
from ridecast.nn import Array
from ridecast.series.grid import Positions
from ridecast.series.panel import Panel
from ridecast.series.queries import Queries

FEWEST_DRAWS, MOST_DRAWS = 1_500, 40_000  # the number of times that count for `features.draws`
AMPLE = 10_000
HALF_LIFE_DAYS = 1500
SHARE_WITHOUT_FUTURE, SHARE_WITHOUT_ONE = 0.1, 0.01

DAYS_BETWEEN_JUMPS = 10
JUMP_HALF_LIFE_DAYS = 35
JUMP_DAYS = 5

MOST_VALUES_TRAINED_ON, FEWEST_SERIES = 750_000, 20
MOST_ROWS_SCORED = 125_000  # in a period, about
SERIES_SCORED = 1000  # in the validation period, if there are far more and too many rows
FEWEST_ORIGINS, MOST_ROWS_OVERLAPPING = 16, 40_000


def number_of_draws(panel: Panel, per_time: float) -> int:
    size = np.clip(_sample_size(panel), FEWEST_DRAWS, MOST_DRAWS)
    return int(np.ceil(per_time * size))


def share_to_blank(panel: Panel, usual: float) -> float:
    """Return the input dropout rate: `usual`, or up to about threefold for a short table."""
    passes = np.clip((AMPLE / _sample_size(panel)) ** 0.5, 1, 3)
    return float(1 - (1 - usual) ** passes)


def _sample_size(panel: Panel) -> float:
    """Return the effective sample size: observed steps times the series count to the power 0.3."""
    return float(len(panel.observed) * len(panel.series) ** 0.3)


def draw_queries(panel: Panel, count: int, random: np.random.Generator) -> Queries:
    """Draw observed steps, each from a random origin, so that a model serves at any time of day."""
    series, steps = np.nonzero(~np.isnan(panel.target))
    age = (panel.end - steps) / panel.grid.steps_in(HALF_LIFE_DAYS)
    odds = np.cumsum(0.5**age)
    chosen = odds.searchsorted((np.arange(count) + random.random()) / count * odds[-1])  # evenly
    series, steps = series[chosen], steps[chosen]
    queries = Queries.of(panel, series, steps - random.integers(panel.horizon, size=count), steps)
    queries.hidden[random.random(count) < SHARE_WITHOUT_FUTURE] = True
    queries.hidden[random.random(queries.hidden.shape) < SHARE_WITHOUT_ONE] = True
    return queries


def drifted(panel: Panel, calendar: Calendar, drift: float, random: np.random.Generator) -> Array:
    """Return the target with random, fading jumps in its level.

    On the true values a network learns to tell the level from the weather, which identifies the
    season, and then misses the next real change. Here only recent demand can tell it. The jumps
    are in proportion to how much each series changes from week to week.
    """
    shape = int(calendar.day[-1]) + 1, len(panel.series)
    is_jump = random.random(shape) < 1 / DAYS_BETWEEN_JUMPS
    jumps = pd.DataFrame(random.standard_normal(shape) * is_jump * DAYS_BETWEEN_JUMPS**0.5)
    fading = 0.5 ** (1 / JUMP_HALF_LIFE_DAYS)
    jumps.iloc[0] = 0
    walk = jumps.ewm(alpha=1 - fading, adjust=False).mean() / (1 - fading)
    by_step = walk.rolling(JUMP_DAYS, min_periods=1).mean().to_numpy()[calendar.day].T

    target = pd.DataFrame(panel.target.T)
    change = target.diff(panel.grid.week).abs().mean() / target.abs().mean()
    size = drift * change.fillna(0).clip(upper=0.5).to_numpy()
    return np.asarray(panel.target * np.exp(by_step * size[:, None]))


def series_to_train_on(past: Panel) -> Positions:
    """Subsample a large table's series evenly by volume, preferring those still active."""
    count = min(max(MOST_VALUES_TRAINED_ON // past.shape[1], FEWEST_SERIES), len(past.series))
    has_ended = past.has_ended(past.end + past.delay)
    order = np.lexsort((np.nansum(np.abs(past.target), axis=1), has_ended))
    pool = max(count, int((~has_ended).sum()))
    return np.sort(order[((np.arange(count) + 0.5) * pool / count).astype(int)])


def holdout_queries(panel: Panel, period: range) -> Queries:
    """Return the queries that weigh and calibrate the models. Few horizons are made to overlap."""
    first = queries_to_score(panel, "valid", period)
    horizons = -(-len(period) // panel.horizon)
    rounds = min(-(-FEWEST_ORIGINS // horizons), MOST_ROWS_OVERLAPPING // max(len(first), 1))
    shifts = np.unique(np.arange(1, rounds) * min(panel.horizon, len(period)) // max(rounds, 1))
    return Queries.joined([first, *(Queries.observed(panel, period[at:]) for at in shifts if at)])


def queries_to_score(panel: Panel, name: str, period: range) -> Queries:
    """Return queries for a period's actuals, subsampled if there are too many."""
    if name == "train":  # its newest rows
        counts = np.isfinite(panel.target[:, : period.stop]).sum(axis=0)
        newest = int(counts[::-1].cumsum().searchsorted(MOST_ROWS_SCORED)) + 1
        return Queries.observed(panel, period[-newest:])
    queries = Queries.observed(panel, period)
    if name == "valid" and len(series := np.unique(queries.series)) > 2 * SERIES_SCORED:
        count = max(SERIES_SCORED, MOST_ROWS_SCORED * len(series) // len(queries))
        some = np.random.default_rng(0).permutation(series)[:count]
        queries = queries[np.isin(queries.series, some)]
    stride = math.ceil(len(queries) / MOST_ROWS_SCORED)
    while math.gcd(stride, panel.grid.week * panel.horizon) > 1:  # to meet every weekday and lead
        stride += 1
    # Intervals need as many different days as there are, and a picture needs whole horizons.
    times = queries.steps if name == "valid" else queries.origins
    return queries[np.unique(times, return_inverse=True)[1] % stride == 0]
