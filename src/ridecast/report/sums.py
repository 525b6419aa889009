"""Sums of a forecast that the report shows, whichever totals and groups the settings ask for."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from ridecast.forecasting.layout import END, NAME, STEP
from ridecast.forecasting.predict import Forecast
from ridecast.forecasting.quantities.groups import TOTAL, Level
from ridecast.models.distribution import value_names
from ridecast.series.checks.totals import all_totals
from ridecast.series.rows import REPEAT, TARGET
from ridecast.series.table import Table

ALL = " all"  # the name of all series together. A series' own name never starts with a space


@dataclass(frozen=True)
class Sums:
    """Tables of `series`, `start`, `end` and the value columns, with times on the local clock."""

    FOLDER: ClassVar = "sums"  # within that of the stored forecast

    # For each series, each group and ALL: first the sum over the whole horizon, then over each
    # period of `forecast.totals`, and over each day if steps are shorter and the horizon is longer.
    totals: pd.DataFrame
    steps: pd.DataFrame  # ALL at each step
    own_totals: list[str]  # series that are sums of the others, and so are left out of ALL

    @classmethod
    def of(cls, forecast: Forecast, table: Table) -> Self:
        assert forecast.joint, "a stored forecast cannot be summed"
        tabulation, grid, _ = forecast.joint
        rows, own_totals = tabulation.rows, all_totals(table.rows[TARGET])
        levels = [level for level in tabulation.levels if level.name != TOTAL]
        codes = np.where(levels[0].labels.index.isin(own_totals), -1, 0)
        levels += [Level(TOTAL, codes, pd.DataFrame(index=[ALL]))]
        names = np.concatenate([level.labels.index for level in levels])
        tabulation = replace(tabulation, levels=levels)

        def summed(periods: np.ndarray, first_level: int = 0) -> pd.DataFrame:
            sums = tabulation.sums(periods, first_level)
            sums = sums.sort_values([NAME, STEP, REPEAT], ignore_index=True)
            start, end = (grid.times(sums[column].to_numpy()) for column in (STEP, END))
            named = pd.DataFrame({"series": names[sums[NAME]], "start": start, "end": end})
            return named.join(sums[value_names(tabulation.quantiles)])

        leads = rows.steps - rows.origins
        periods = [np.zeros_like(leads)]
        if length := forecast.facts["config"]["forecast"]["totals"]:
            periods += [leads // grid.whole_steps(length, "forecast.totals")]
        if grid.is_subdaily and leads.max() >= grid.per_day:
            periods += [grid.by_day().floor(grid.times(rows.steps))]
        totals = pd.concat(map(summed, periods)).drop_duplicates(["series", "start", "end"])
        steps = summed(2 * rows.steps + rows.is_repeat, first_level=len(levels) - 1)
        return cls(totals, steps, own_totals)
