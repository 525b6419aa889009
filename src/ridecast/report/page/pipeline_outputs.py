"""The results that the pipeline's stages wrote, and the views of them that sections share."""

import json
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from ridecast.features.windows import average
from ridecast.forecasting.backtest import Backtest
from ridecast.forecasting.calibration import WITH_FUTURE, WITHOUT_FUTURE
from ridecast.forecasting.evaluation import Metrics
from ridecast.forecasting.predict import Forecast
from ridecast.forecasting.result_files import load_result
from ridecast.forecasting.trained_model import TrainedModel
from ridecast.ingest.inspection import Inspection
from ridecast.models.distribution import value_names
from ridecast.report.drivers import Drivers
from ridecast.report.page.charts import Trace
from ridecast.report.page.words import capitalised, in_quotes, listed, step_noun
from ridecast.report.sums import Sums
from ridecast.series.grid import Positions
from ridecast.series.periods import split_periods, to_panel
from ridecast.series.rows import Finding
from ridecast.series.table import Table
from ridecast.settings.errors import some
from ridecast.system import paths
from ridecast.system.files import intact

FEWEST_POINTS, MOST_POINTS = 60, 500  # in a chart over time
MOST_NEGATIVE = 0.1  # refunds, as a share of all sales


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
        self.sums = load_result(Sums, root / paths.FORECAST / Sums.FOLDER)

        self.target_name = data.target_name
        self.step = step_noun(self.panel.grid)
        unit = self.target_name.removesuffix(f" per {self.step}").removesuffix(f" per {data.step}")
        # After a number, a column's name such as y or cnt would read as an abbreviation.
        self.unit = in_quotes(unit) if unit in data.target and len(unit) <= 3 else unit
        # A few target columns, such as rides and revenue, may each have a unit of their own.
        self.has_one_unit = len(data.target) == 1 or unit != some(data.target)
        self.unit = self.unit if self.has_one_unit else "units"
        self.baseline = self.backtest.scores["best_baseline"]
        self.baseline_title = self.backtest.baselines[self.baseline]
        self.baseline_label = self.baseline_title.replace("'s value", "'s")  # where room is short

        # The whole page quotes the backtest that knew as much of the future as the forecast does.
        self.has_both_ways = WITHOUT_FUTURE in self.backtest.scores
        self.lacks_future = self.forecast.facts["share_without_future"] > 0.5 and self.has_both_ways
        self.way = WITHOUT_FUTURE if self.lacks_future else WITH_FUTURE
        self.scores = self.backtest.scores[self.way]

    @cached_property
    def drivers(self) -> Drivers:
        """The importance of each column, measured on the validation period if there is one.

        A reader may choose columns by this, which must not be done on the test period.
        """
        period = self.periods.get("valid", self.periods["test"])
        return Drivers.of(self.evaluated, self.panel, period, self.lacks_future)

    @cached_property
    def is_additive(self) -> bool:
        """Whether a sum of the target means something. That of a share or a balance does not."""
        past = self.panel.target
        is_amount = -past[past < 0].sum() <= MOST_NEGATIVE * past[past > 0].sum()
        return bool(is_amount) and not self.settings.data.ceiling

    @cached_property
    def backtest_rows(self) -> pd.DataFrame:
        """The forecasts of the backtest that the page quotes, for the series and the groups."""
        table = self.backtest.table
        values = self.backtest.without_future if self.lacks_future else table
        return table[["series", "origin", "time", "actual"]].join(values[value_names(())])

    @property
    def known_columns(self) -> str:
        """Name the covariates that are known in advance, the most important first."""
        names = dict.fromkeys([*self.drivers.shuffled_mae, *self.settings.data.known])
        known = [in_quotes(name) for name in names if name in self.settings.data.known]
        return listed(known if len(known) <= 3 else [*known[:2], f"{len(known) - 2} more columns"])

    def breakdown(self, by: str, forecaster: str = "") -> pd.DataFrame:
        """Return the backtest's scores by weekday, holiday or series: its own, or a baseline's."""
        rows = self.backtest.breakdown
        is_wanted = (rows["by"] == by) & (rows["forecaster"] == (forecaster or self.way))
        return rows[is_wanted].set_index("value")

    def without_groups(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Drop the total and the groups from the rows of a forecast or a backtest."""
        return rows[rows["series"].isin(self.panel.series)]

    def chart_steps(self, days: float) -> int:
        """Return the number of steps in so many days, kept within what a chart can show."""
        return int(np.clip(self.panel.grid.steps_in(days), FEWEST_POINTS, MOST_POINTS))

    def history(self, series: Positions, start: int, stop: int) -> Trace:
        """Return the sum of these series at each step, or NaN where over 2% of it is missing."""
        steps = np.arange(max(start, 0), min(stop, self.panel.end))
        values = self.panel.target[np.ix_(series, steps)]
        sizes = np.nan_to_num(average(np.abs(values).T))
        is_gap = (sizes @ np.isnan(values) > 0.02 * sizes.sum()) | np.isnan(values).all(axis=0)
        sums = np.where(is_gap, np.nan, np.nansum(values, axis=0))
        return Trace(self.panel.grid.times(steps).to_numpy(), sums[None], "actual", "actual")

    def chart_title(self, title: str, series: str) -> str:
        return f"{series}: {title}" if len(self.panel.series) > 1 else capitalised(title)


def _on_local_clock[T: (Backtest, Forecast)](result: T) -> T:
    times = {name: result.table[name].dt.tz_localize(None) for name in ("origin", "time")}
    return replace(result, table=result.table.assign(**times))
