"""All that the pipeline wrote, as the sections of the page need it."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from ridecast.forecasting.backtest import Backtest
from ridecast.forecasting.calibration import WITHOUT_FUTURE
from ridecast.forecasting.drivers import Drivers
from ridecast.forecasting.fit import fit_each
from ridecast.forecasting.predict import Forecast
from ridecast.forecasting.result_files import load_result
from ridecast.forecasting.trained_model import TrainedModel
from ridecast.models.metrics import Errors
from ridecast.models.protocol import FitContext
from ridecast.series.panel import Panel
from ridecast.series.periods import split_periods, to_panel
from ridecast.series.table import Table
from ridecast.settings.errors import some
from ridecast.settings.run import Settings
from ridecast.system import paths
from ridecast.system.files import intact

FEWEST_POINTS, MOST_POINTS = 60, 500  # in a chart over time


@dataclass(frozen=True)
class Evidence:
    panel: Panel
    evaluated: TrainedModel
    final: TrainedModel
    config: str
    inspection: dict[str, Any]
    metrics: dict[str, Any]
    backtest: Backtest
    forecast: Forecast

    @classmethod
    def load(cls, root: Path) -> Self:
        final = TrainedModel.load(root / paths.FINAL_MODEL)

        def read(file: Path) -> dict[str, Any]:
            with intact(root / file) as path:
                return dict(json.loads(path.read_bytes()))

        def on_local_clock[T: (Backtest, Forecast)](result: T) -> T:
            times = result.table["time"].dt.tz_localize(None)
            return replace(result, table=result.table.assign(time=times))

        return cls(
            to_panel(Table.load(root / paths.TABLE, final.settings.data), final.settings),
            TrainedModel.load(root / paths.MODEL),
            final,
            (root / paths.RESOLVED_CONFIG).read_text("utf-8"),
            read(paths.FINDINGS),
            read(paths.METRICS),
            on_local_clock(load_result(Backtest, root / paths.BACKTEST)),
            on_local_clock(load_result(Forecast, root / paths.FORECAST)),
        )

    @property
    def settings(self) -> Settings:
        return self.final.settings

    @property
    def scores(self) -> dict[str, Any]:
        return self.backtest.scores

    @property
    def subject(self) -> str:
        data = self.settings.data
        return data.unit or (some(data.target) if len(data.target) <= 3 else "demand")

    @property
    def as_observed(self) -> str:
        """To add to whatever describes backtest.csv."""
        return ", with observed covariates" if WITHOUT_FUTURE in self.scores else ""

    @cached_property
    def drivers(self) -> Drivers:
        """On the validation period if there is one, as a reader may choose columns by them."""
        cuts = split_periods(self.panel, self.settings)
        model = self.evaluated
        if tuple(one.kind for one in model.models) != self.settings.forecast.models:
            past = self.panel.known_at(cuts["train"].stop)
            model = replace(model, models=fit_each(past, FitContext(self.settings)))
        return Drivers.of(model, self.panel, cuts.get("valid", cuts["test"]))

    @cached_property
    def scored(self) -> pd.DataFrame:
        rows = self.backtest.table[["series", "time", "actual", "forecast"]].dropna()
        rows = rows[rows["series"].isin(self.panel.series)]
        errors = Errors(rows["actual"].to_numpy(), rows["forecast"].to_numpy())
        return rows.assign(bias=errors.losses("bias"), error=errors.losses("mae"))

    def by(self, group: str, forecaster: str) -> pd.DataFrame:
        rows = self.backtest.breakdown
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
