"""What a model met in training, by which to judge the inputs that it is given later."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Self

import pandas as pd

from ridecast.data.panel import Panel
from ridecast.data.table import TARGET, times_of

FAR = 0.5  # outside the training range by this share of its width
MOST_SERIES = 5


@dataclass(frozen=True)
class Experience:
    step_seconds: float
    reach: list[int]  # the horizon and the delay, in steps
    last_time: str
    targets: dict[str, list[float]]  # each series' range
    ranges: dict[str, list[float]]  # each number's
    levels: dict[str, list[str]]
    expected: list[str]  # the known covariates that most of the newest rows had

    @classmethod
    def of(cls, panel: Panel) -> Self:
        data, rows = panel.settings.data, panel.rows.dropna(subset=TARGET)
        numbers = [name for name in data.numbers if rows[name].count()]
        extremes = rows.groupby("series")[TARGET].agg(["min", "max"])
        newest = rows[
            times_of(rows) >= panel.grid.time(panel.labelled[-panel.grid.steps_in(28) :][0])
        ]
        return cls(
            panel.grid.step.total_seconds(),
            [panel.horizon, panel.delay],
            panel.grid.time(panel.end - 1).isoformat(),
            dict(zip(extremes.index, extremes.to_numpy().tolist(), strict=True)),
            {name: [float(rows[name].min()), float(rows[name].max())] for name in numbers},
            {name: sorted(rows[name].dropna().unique()) for name in data.categories},
            [name for name in data.known if 2 * newest[name].count() > len(newest)],
        )

    @property
    def step(self) -> timedelta:
        return timedelta(seconds=self.step_seconds)

    def notes(self, panel: Panel, rows: pd.DataFrame) -> list[str]:
        """A line for each column of these tidy rows that holds something unlike training."""
        own = [
            (str(name), one) for name, one in rows.groupby("series")[TARGET] if name in self.targets
        ]
        lines = [_far(f"The target of {name}", one, *self.targets[name]) for name, one in own]
        lines = [line for line in lines if line][:MOST_SERIES]
        lines += [_far(repr(name), rows[name], *ends) for name, ends in self.ranges.items()]
        for name, levels in self.levels.items():
            if len(new := rows[name][~rows[name].isin(levels)].dropna()):
                lines += [f"{name!r} is {new.iloc[0]!r} at {new.index[0][1]}, unseen in training."]
        return [line for line in lines if line]


def _far(name: str, values: pd.Series, low: float, high: float) -> str:
    margin = FAR * (high - low)
    numbers = values.to_numpy()
    if not (is_far := (numbers < low - margin) | (numbers > high + margin)).any():
        return ""
    far = values[is_far]
    return (
        f"{name} is {far.iloc[0]:g} at {far.index[0][1]}, far outside the {low:g} to {high:g} of "
        "training: check its value and unit."
    )
