"""What a model met in training, by which to judge the inputs that it is given later."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Self

import pandas as pd

from ridecast.data.ingest import TARGET
from ridecast.data.panel import Panel

FAR = 0.5  # outside the training range by this share of its width


@dataclass(frozen=True)
class Experience:
    step_seconds: float
    reach: list[int]  # the horizon and the delay, in steps
    last_time: str
    ranges: dict[str, list[float]]  # of the target and of each number
    levels: dict[str, list[str]]
    expected: list[str]  # the known covariates that most rows had

    @classmethod
    def of(cls, panel: Panel) -> Self:
        data, rows = panel.settings.data, panel.rows.dropna(subset=TARGET)
        numbers = [name for name in (TARGET, *data.numbers) if rows[name].count()]
        return cls(
            panel.grid.step.total_seconds(),
            [panel.horizon, panel.delay],
            panel.grid.time(panel.end - 1).isoformat(),
            {name: [float(rows[name].min()), float(rows[name].max())] for name in numbers},
            {name: sorted(rows[name].dropna().unique()) for name in data.categories},
            [name for name in data.known if 2 * rows[name].count() > len(rows)],
        )

    @property
    def step(self) -> timedelta:
        return timedelta(seconds=self.step_seconds)

    def oddities(self, rows: pd.DataFrame) -> list[str]:
        """A line for each column of these tidy rows that holds something unlike training."""
        lines = []
        for name, (low, high) in self.ranges.items():
            margin, values = FAR * (high - low), rows[name]
            if len(far := values[(values < low - margin) | (values > high + margin)]):
                column = "The target" if name == TARGET else repr(name)
                lines += [
                    f"{column} is {far.iloc[0]:g} at {far.index[0][1]}, far outside the {low:g} to "
                    f"{high:g} of training: check its value and unit."
                ]
        for name, levels in self.levels.items():
            if len(new := rows[name][~rows[name].isin(levels)].dropna()):
                lines += [f"{name!r} is {new.iloc[0]!r} at {new.index[0][1]}, unseen in training."]
        return lines
