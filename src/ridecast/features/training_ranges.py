"""What a model saw in training, against which a forecast checks its inputs."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from ridecast.features.working_days import CalendarRecord
from ridecast.series.grid import Grid, Mask
from ridecast.series.panel import Panel
from ridecast.series.rows import TARGET, times_of
from ridecast.settings.run import Settings

FAR = 0.5  # outside the training range by this share of its width
MOST_SERIES = 5


@dataclass(frozen=True)
class TrainingRanges:
    step: str  # such as 1h
    last_time: str
    targets: dict[str, list[float]]  # each series' lowest and highest value
    ranges: dict[str, list[float]]  # the same for each numeric covariate
    levels: dict[str, list[str]]  # of each category
    usually_known: list[str]  # the known covariates that most of the newest rows had
    calendar: CalendarRecord | None  # none without a country, or in some models of format 1
    first_times: dict[str, str] = field(default_factory=dict)  # by series. None in older models

    @classmethod
    def of(cls, panel: Panel, settings: Settings) -> Self:
        data, grid, rows = settings.data, panel.grid, panel.rows.dropna(subset=TARGET)
        numbers = [name for name in data.numbers if rows[name].count()]
        extremes = rows.groupby("series")[TARGET].agg(["min", "max"])
        newest = rows[times_of(rows) >= grid.time(panel.observed[-grid.steps_in(28) :][0])]
        country, last_time = settings.country_in_use, grid.time(panel.end - 1)
        has_value = panel.last_seen[:, -1] >= 0
        firsts = grid.times(np.isnan(panel.target).argmin(axis=1)[has_value]).astype(str)
        return cls(
            str(grid),
            last_time.isoformat(),
            dict(zip(extremes.index, extremes.to_numpy().tolist(), strict=True)),
            {name: [float(rows[name].min()), float(rows[name].max())] for name in numbers},
            {name: sorted(rows[name].dropna().unique()) for name in data.categories},
            [name for name in data.known if 2 * newest[name].count() > len(newest)],
            CalendarRecord.of(country, grid.start.year, last_time.year) if country else None,
            dict(zip(np.compress(has_value, panel.series).tolist(), firsts, strict=True)),
        )

    @property
    def grid(self) -> Grid:
        return Grid.of(self.step)

    @cached_property
    def usual_length(self) -> float:
        """The median number of steps that a series had in training."""
        starts = self.grid.floor([*self.first_times.values()])
        return float(self.grid.position(pd.Timestamp(self.last_time)) + 1 - np.median(starts))

    def out_of_range(self, rows: pd.DataFrame) -> list[str]:
        """Return warnings on values far outside the training range, and on unseen categories."""
        index: Any = rows.index
        ends = [self.targets.get(name, [np.nan] * 2) for name in index.levels[0]]
        is_far = _is_far(rows[TARGET].to_numpy(), *np.array(ends)[index.codes[0]].T)
        names = index.levels[0][np.unique(index.codes[0][is_far])[:MOST_SERIES]]
        notes = [
            _far(f"The target of {name}", rows.loc[[name], TARGET], *self.targets[name])
            for name in names
        ]
        notes += [_far(repr(name), rows[name], *ends) for name, ends in self.ranges.items()]
        for name, levels in self.levels.items():
            if unseen := {*rows[name].dropna().unique()} - {*levels}:
                new = rows[name][rows[name].isin(unseen)]
                notes += [f"{name!r} is {new.iloc[0]!r} at {new.index[0][1]}, unseen in training."]
        return [note for note in notes if note]


def _is_far(values: np.ndarray, low: Any, high: Any) -> Mask:
    margin = FAR * (high - low)
    return np.asarray((values < low - margin) | (values > high + margin))


def _far(name: str, values: pd.Series, low: float, high: float) -> str:
    if not (is_far := _is_far(values.to_numpy(), low, high)).any():
        return ""
    far = values[is_far]
    return (
        f"{name} is {far.iloc[0]:.10g} at {far.index[0][1]}, far outside the {low:.10g} to "
        f"{high:.10g} of training: check its value and unit."
    )
