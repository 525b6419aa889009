"""What a model met in training, by which to judge the inputs that it is given later."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any, Self

import pandas as pd

from ridecast.data.clock import DAY
from ridecast.data.panel import Panel
from ridecast.data.table import TARGET, times_of
from ridecast.features.calendar import NEARBY, country_in_use
from ridecast.features.calendar_record import CalendarRecord
from ridecast.features.regions import find_region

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
    calendar: CalendarRecord | None = None  # none without a country, or from an early release

    @classmethod
    def of(cls, panel: Panel) -> Self:
        data, rows = panel.settings.data, panel.rows.dropna(subset=TARGET)
        numbers = [name for name in data.numbers if rows[name].count()]
        extremes = rows.groupby("series")[TARGET].agg(["min", "max"])
        newest = rows[
            times_of(rows) >= panel.grid.time(panel.labelled[-panel.grid.steps_in(28) :][0])
        ]
        country, last_time = country_in_use(panel), panel.grid.time(panel.end - 1)
        return cls(
            panel.grid.step.total_seconds(),
            [panel.horizon, panel.delay],
            last_time.isoformat(),
            dict(zip(extremes.index, extremes.to_numpy().tolist(), strict=True)),
            {name: [float(rows[name].min()), float(rows[name].max())] for name in numbers},
            {name: sorted(rows[name].dropna().unique()) for name in data.categories},
            [name for name in data.known if 2 * newest[name].count() > len(newest)],
            CalendarRecord.of(country, panel.grid.start.year, last_time.year) if country else None,
        )

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        calendar = saved.get("calendar") and CalendarRecord(**saved["calendar"])
        return replace(cls(**saved), calendar=calendar)

    @property
    def step(self) -> timedelta:
        return timedelta(seconds=self.step_seconds)

    def notes(self, panel: Panel, rows: pd.DataFrame) -> list[str]:
        """Say what is unlike training in each column of these tidy rows, and in the calendar."""
        own = [
            (str(name), one) for name, one in rows.groupby("series")[TARGET] if name in self.targets
        ]
        lines = [_far(f"The target of {name}", one, *self.targets[name]) for name, one in own]
        lines = [line for line in lines if line][:MOST_SERIES]
        lines += [_far(repr(name), rows[name], *ends) for name, ends in self.ranges.items()]
        for name, levels in self.levels.items():
            if len(new := rows[name][~rows[name].isin(levels)].dropna()):
                lines += [f"{name!r} is {new.iloc[0]!r} at {new.index[0][1]}, unseen in training."]
        return [line for line in (*lines, *self._on_calendar(panel)) if line]

    def _on_calendar(self, panel: Panel) -> Iterator[str]:
        if not (country := country_in_use(panel)):
            return
        if panel.grid.start.year < (first := find_region(country).years[0]):
            yield (
                f"The holidays of {country} are known only from {first} on, so the history before "
                "that year counts as having none."
            )
        if self.calendar:
            horizon_ends = panel.grid.time(panel.end + panel.delay + panel.horizon)
            last_felt = horizon_ends + NEARBY * max(self.step, DAY)
            yield self.calendar.note_on_changes(country, last_felt.date())


def _far(name: str, values: pd.Series, low: float, high: float) -> str:
    margin = FAR * (high - low)
    numbers = values.to_numpy()
    if not (is_far := (numbers < low - margin) | (numbers > high + margin)).any():
        return ""
    far = values[is_far]
    return (
        f"{name} is {far.iloc[0]:.10g} at {far.index[0][1]}, far outside the {low:.10g} to "
        f"{high:.10g} of training: check its value and unit."
    )
