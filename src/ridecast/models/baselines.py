"""The baseline forecasts, which every backtest scores for comparison."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ridecast.features.windows import Track, average
from ridecast.models.protocol import FitContext, Model, PointModel, latest_values
from ridecast.nn import Array
from ridecast.series.grid import DAY, WEEK, Grid
from ridecast.series.panel import Panel
from ridecast.series.queries import Queries

LEADS_TRIED, MOST_SERIES = 8, 200  # in finding the season
LAST_VALUE, LAST_YEAR = "the last value", "last year's value"


@dataclass(frozen=True)
class SeasonalNaive(PointModel):
    """The latest known value at the same time of the season that was found in the data."""

    kind, title = "seasonal_naive", "the seasonal naive forecast"

    season: int = 0  # in steps. Models of format 2 have none, and take the week
    name: str = "last week's value"

    @classmethod
    def fit(cls, past: Panel, context: FitContext) -> Self:
        """Choose the day, the week, the year or no season: whichever has repeated best."""
        target = past.target[:: len(past.series) // MOST_SERIES + 1, : past.end]
        leads = past.delay + np.linspace(0, past.horizon - 1, LEADS_TRIED).astype(int)
        names = _season_names(past.grid)

        def error(season: int) -> float:
            lags = (leads // season + 1) * season
            changes = [np.abs(target[:, lag:] - target[:, :-lag]) for lag in lags.tolist()]
            if np.isfinite(changes[-1]).any(axis=0).sum() < season / 2:  # too little to tell
                return np.inf
            return float(np.mean([average(one.reshape(-1, 1)) for one in changes]))

        season = min(names, key=lambda one: np.nan_to_num(error(one), nan=np.inf, posinf=np.inf))
        return cls(season, names[season])

    def forecast(self, panel: Panel, queries: Queries) -> Array:
        return np.asarray(_same_phase(panel, queries, self.season or panel.grid.week, 1)[0])

    @property
    def description(self) -> str:
        return self.name


class WeeklyProfile(PointModel):
    """The mean of the last four known values at the same time of the week."""

    kind, title = "weekly_profile", "weekly profile"

    def forecast(self, panel: Panel, queries: Queries) -> Array:
        return average(_same_phase(panel, queries, panel.grid.week, 4))


class LastValue(PointModel):
    kind, title = "last_value", LAST_VALUE

    def forecast(self, panel: Panel, queries: Queries) -> Array:
        return latest_values(panel, queries, 0)


class LastYear(PointModel):
    """The latest known value at the same time of the year: 52 weeks back, to keep the weekday."""

    kind, title = "last_year", LAST_YEAR

    def forecast(self, panel: Panel, queries: Queries) -> Array:
        return np.asarray(_same_phase(panel, queries, _year(panel.grid), 1)[0])


def baselines_for(past: Panel) -> list[type[Model]]:
    """List the baselines that the step, and the length of the history, make sense of."""
    grid = past.grid
    applies = {WeeklyProfile: grid.steps_per(WEEK) >= 1, LastYear: 1 < _year(grid) <= past.end}
    every = (SeasonalNaive, WeeklyProfile, LastValue, LastYear)
    return [baseline for baseline in every if applies.get(baseline, True)]


def _year(grid: Grid) -> int:
    return max(round(grid.steps_per(52 * WEEK)), 1)


def _season_names(grid: Grid) -> dict[int, str]:
    """Name the naive forecast of each season, by its length in steps. In a tie the first wins."""
    spans = {WEEK: "last week's value", DAY: "yesterday's value", 52 * WEEK: LAST_YEAR}
    lengths = {round(grid.steps_per(span)): name for span, name in spans.items()}
    return {steps: name for steps, name in lengths.items() if steps > 1} | {1: LAST_VALUE}


def _same_phase(panel: Panel, queries: Queries, season: int, count: int) -> Array:
    """Return the last `count` actuals at each query's phase of a season, as (count, queries)."""
    height, width = panel.shape
    seen = np.where(np.isnan(panel.target), -1, np.arange(width, dtype=np.int32))
    by_cycle = np.pad(seen, [(0, 0), (0, -width % season)]).reshape(height, -1, season)
    last_seen = np.maximum.accumulate(by_cycle, axis=1).reshape(height, -1)
    steps, earlier = queries.steps - (queries.steps - queries.limits) // season * season, []
    for _ in range(count):
        before = last_seen[queries.series, np.maximum(steps - season, 0)]
        earlier += [steps := np.where(steps >= season, before, -1)]
    return Track(panel.target).at(queries.series, np.array(earlier), queries.limits)
