"""Which forecasts a network practises on, and the made-up changes of level that it must follow."""

import numpy as np
import pandas as pd

from ridecast.data.panel import Panel
from ridecast.features.calendar import Calendar
from ridecast.features.rows import Queries
from ridecast.nn import Array

FEWEST_DRAWS, MOST_DRAWS = 1_500, 40_000  # the number of times that count for `features.draws`
AMPLE = 10_000
HALF_LIFE_DAYS = 1500
SHARE_WITHOUT_FUTURE, SHARE_WITHOUT_ONE = 0.1, 0.01

DAYS_BETWEEN_JUMPS = 10
JUMP_HALF_LIFE_DAYS = 35
JUMP_DAYS = 5


def number_of_draws(panel: Panel) -> int:
    evidence = np.clip(_evidence(panel), FEWEST_DRAWS, MOST_DRAWS)
    return int(np.ceil(panel.settings.features.draws * evidence))


def share_to_blank(panel: Panel) -> float:
    """Up to three times as much in a short table, whose days are easily learned by heart."""
    passes = np.clip((AMPLE / _evidence(panel)) ** 0.5, 1, 3)
    return float(1 - (1 - panel.settings.features.blank) ** passes)


def _evidence(panel: Panel) -> float:
    """In times. Series share their days and weather: ten tell about twice as much as one."""
    return float(len(panel.labelled) * len(panel.series) ** 0.3)


def draw_queries(panel: Panel, count: int, random: np.random.Generator) -> Queries:
    """Observed steps, each from a random origin, so that a model serves at any time of day."""
    series, steps = np.nonzero(~np.isnan(panel.target))
    age = (panel.end - steps) / panel.grid.steps_in(HALF_LIFE_DAYS)
    odds = np.cumsum(0.5**age)
    chosen = odds.searchsorted((np.arange(count) + random.random()) / count * odds[-1])  # evenly
    series, steps = series[chosen], steps[chosen]
    queries = Queries.of(panel, series, steps - random.integers(panel.horizon, size=count), steps)
    queries.hidden[random.random(count) < SHARE_WITHOUT_FUTURE] = True
    queries.hidden[random.random(queries.hidden.shape) < SHARE_WITHOUT_ONE] = True
    return queries


def drifted(panel: Panel, calendar: Calendar, random: np.random.Generator) -> Array:
    """The target with random jumps in level, which fade.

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
    size = panel.settings.features.drift * change.fillna(0).clip(upper=0.5).to_numpy()
    return np.asarray(panel.target * np.exp(by_step * size[:, None]))
