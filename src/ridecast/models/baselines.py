"""The baseline forecasts, which every backtest scores for comparison."""

import numpy as np

from ridecast.features.windows import Track, average
from ridecast.models.protocol import PointModel
from ridecast.nn import Array
from ridecast.series.panel import Panel
from ridecast.series.queries import Queries


class SeasonalNaive(PointModel):
    """The latest known value at the same time of the week."""

    kind, title = "seasonal_naive", "last week's value"

    def forecast(self, panel: Panel, queries: Queries) -> Array:
        return np.asarray(_same_time_of_week(panel, queries, 1)[0])


class WeeklyProfile(PointModel):
    """The mean of the last four known values at the same time of the week."""

    kind, title = "weekly_profile", "weekly profile"

    def forecast(self, panel: Panel, queries: Queries) -> Array:
        return average(_same_time_of_week(panel, queries, 4))


BASELINES = (SeasonalNaive, WeeklyProfile)  # the report's headline compares with the first


def _same_time_of_week(panel: Panel, queries: Queries, count: int) -> Array:
    """Return the last `count` actuals at each query's time of the week, as (count, queries)."""
    (height, width), week = panel.shape, panel.grid.week
    seen = np.where(np.isnan(panel.target), -1, np.arange(width, dtype=np.int32))
    by_week = np.pad(seen, [(0, 0), (0, -width % week)]).reshape(height, -1, week)
    last_seen = np.maximum.accumulate(by_week, axis=1).reshape(height, -1)
    steps, earlier = queries.steps - (queries.steps - queries.limits) // week * week, []
    for _ in range(count):
        steps = np.where(steps >= week, last_seen[queries.series, np.maximum(steps - week, 0)], -1)
        earlier += [steps]
    return Track(panel.target).at(queries.series, np.array(earlier), queries.limits)
