"""The results that the pipeline's stages wrote, and the views of them that sections share."""

import json
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from ridecast.forecasting.backtest import Backtest
from ridecast.forecasting.calibration import WITH_FUTURE, WITHOUT_FUTURE
from ridecast.forecasting.evaluation import Metrics
from ridecast.forecasting.predict import Forecast
from ridecast.forecasting.result_files import load_result
from ridecast.forecasting.trained_model import TrainedModel
from ridecast.ingest.inspection import Inspection
from ridecast.report.drivers import Drivers
from ridecast.report.page.words import capitalised
from ridecast.series.periods import split_periods, to_panel
from ridecast.series.rows import Finding
from ridecast.series.table import Table
from ridecast.settings.errors import some
from ridecast.system import paths
from ridecast.system.files import intact

FEWEST_POINTS, MOST_POINTS = 60, 500  # in a chart over time


class PipelineOutputs:
    def __init__(self, root: Path) -> None:
        self.final = TrainedModel.load(root / paths.FINAL_MODEL)
        self.evaluated = TrainedModel.load(root / paths.MODEL)  # fitted on the training period
        self.settings, data = self.final.settings, self.final.settings.data
        self.panel = to_panel(Table.load(root / paths.TABLE, data), self.settings)
        self.periods = split_periods(self.panel, self.settings)
        self.config = (root / paths.RESOLVED_CONFIG).read_text("utf-8")
        with intact(root / paths.FINDINGS) as path:
            saved = json.loads(path.read_bytes())
            findings = [Finding(**one) for one in saved.pop("findings")]
            self.inspection = Inspection(**saved, findings=findings)
        with intact(root / paths.METRICS) as path:
            self.metrics: Metrics = json.loads(path.read_bytes())
        self.backtest = _on_local_clock(load_result(Backtest, root / paths.BACKTEST))
        self.forecast = _on_local_clock(load_result(Forecast, root / paths.FORECAST))

        self.target_name = data.unit or (some(data.target) if len(data.target) <= 3 else "demand")
        self.baseline = self.backtest.scores["best_baseline"]
        self.baseline_title = self.backtest.baselines[self.baseline]
        self.baseline_label = self.baseline_title.replace("'s value", "'s")  # where room is short
        # The words that follow "the backtest", if it was also run without future covariates.
        has_both = WITHOUT_FUTURE in self.backtest.scores
        self.covariate_note = ", with observed covariates" if has_both else ""

    @cached_property
    def drivers(self) -> Drivers:
        """The importance of each column, measured on the validation period if there is one.

        A reader may choose columns by this, which must not be done on the test period.
        """
        period = self.periods.get("valid", self.periods["test"])
        return Drivers.of(self.evaluated, self.panel, period)

    def breakdown(self, by: str, forecaster: str = WITH_FUTURE) -> pd.DataFrame:
        """Return one forecaster's backtest scores by lead, weekday, holiday or series."""
        rows = self.backtest.breakdown
        return rows[(rows["by"] == by) & (rows["forecaster"] == forecaster)].set_index("value")

    def without_total(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Drop the total and the groups from the rows of a forecast or a backtest."""
        return rows[rows["series"].isin(self.panel.series)]

    def chart_steps(self, days: float) -> int:
        """Return the number of steps in so many days, kept within what a chart can show."""
        return int(np.clip(self.panel.grid.steps_in(days), FEWEST_POINTS, MOST_POINTS))

    def history(self, names: list[str], start: int, stop: int) -> pd.Series:
        """Return the sum of these series at each step, or NaN where one of them has no value."""
        steps = np.arange(max(start, 0), min(stop, self.panel.end))
        rows = pd.Index(self.panel.series).get_indexer(pd.Index(names))
        values = self.panel.target[np.ix_(rows, steps)].sum(axis=0)
        return pd.Series(values, self.panel.grid.times(steps))

    def chart_title(self, title: str, series: str) -> str:
        return f"{series}: {title}" if len(self.panel.series) > 1 else capitalised(title)


def _on_local_clock[T: (Backtest, Forecast)](result: T) -> T:
    times = result.table["time"].dt.tz_localize(None)
    return replace(result, table=result.table.assign(time=times))
