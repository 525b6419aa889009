"""All that the pipeline wrote, as the sections of the page need it."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from ridecast.base import project
from ridecast.base.files import intact
from ridecast.data.findings import some
from ridecast.data.panel import Panel
from ridecast.data.splitting import periods
from ridecast.data.table import load_table
from ridecast.forecasting.drivers import Drivers
from ridecast.forecasting.model import WITHOUT_FUTURE, Model
from ridecast.forecasting.model_file import load_model
from ridecast.reporting.tables import from_csv

FEWEST_POINTS, MOST_POINTS = 60, 500  # in a chart over time


@dataclass(frozen=True)
class Evidence:
    panel: Panel
    evaluated: Model
    final: Model
    config: str
    inspection: dict[str, Any]
    metrics: dict[str, Any]
    scores: dict[str, Any]  # of the backtest
    backtest: pd.DataFrame
    breakdown: pd.DataFrame
    forecast: pd.DataFrame
    facts: dict[str, Any]  # of the forecast

    @classmethod
    def load(cls, root: Path) -> Self:
        reports, final = root / project.REPORTS, load_model(root / project.FINAL_MODEL)

        def read(name: str) -> dict[str, Any]:
            with intact(reports / f"{name}.json") as path:
                return dict(json.loads(path.read_bytes()))

        def rows(name: str, count: int, text: str, *times: str) -> pd.DataFrame:
            with intact(reports / f"{name}.csv") as path:
                return from_csv(path, count, [text], times)

        scores, facts = read("backtest"), read("forecast")
        return cls(
            Panel(load_table(root / project.TABLE), final.settings),
            load_model(root / project.MODEL),
            final,
            (root / project.RESOLVED_CONFIG).read_text("utf-8"),
            read("findings"),
            read("metrics"),
            scores,
            rows("backtest", scores["lines"]["backtest"], "series", "time"),
            rows("backtest_breakdown", scores["lines"]["breakdown"], "value"),
            rows("forecast", facts["rows"], "series", "time"),
            facts,
        )

    @property
    def subject(self) -> str:
        data = self.panel.settings.data
        return data.unit or (some(data.target) if len(data.target) <= 3 else "demand")

    @property
    def as_observed(self) -> str:
        """To add to whatever describes backtest.csv."""
        return ", with observed covariates" if WITHOUT_FUTURE in self.scores else ""

    @cached_property
    def drivers(self) -> Drivers:
        """On the validation period if there is one, as a reader may choose columns by them."""
        cuts = periods(self.panel)
        return Drivers.of(self.evaluated, self.panel, cuts.get("valid", cuts["test"]))

    @cached_property
    def scored(self) -> pd.DataFrame:
        rows = self.backtest[["series", "time", "actual", "forecast"]].dropna()
        rows = rows[rows["series"].isin(self.panel.series)]
        bias = rows["forecast"] - rows["actual"]
        return rows.assign(bias=bias, error=bias.abs())

    def by(self, group: str, forecaster: str) -> pd.DataFrame:
        rows = self.breakdown
        return rows[(rows["by"] == group) & (rows["forecaster"] == forecaster)].set_index("value")

    def largest(self, rows: pd.DataFrame, column: str) -> list[str]:
        """The table's series among these rows, from the largest down."""
        own = rows[rows["series"].isin(self.panel.series)].dropna(subset=column)
        sizes = own[column].abs().groupby(own["series"]).sum()
        return list(sizes.sort_values(ascending=False, kind="stable").index)

    def points(self, days: float) -> int:
        return int(np.clip(self.panel.grid.steps_in(days), FEWEST_POINTS, MOST_POINTS))

    def history(self, names: list[str], start: int, stop: int) -> pd.Series:
        """The sum of these series at each step, where all have a value."""
        steps = np.arange(max(start, 0), min(stop, self.panel.end))
        rows = pd.Index(self.panel.series).get_indexer(pd.Index(names))
        values = self.panel.target[np.ix_(rows, steps)].sum(axis=0)
        return pd.Series(values, self.panel.grid.times(steps))

    def titled(self, title: str, series: str) -> str:
        return f"{series}: {title}" if len(self.panel.series) > 1 else title[0].upper() + title[1:]
