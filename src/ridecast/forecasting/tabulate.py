"""Turning the models' answers into the tables of a forecast or a backtest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ridecast.forecasting.blend import lead_groups
from ridecast.forecasting.layout import END, ORIGIN, PLACE, STEP, OutputRows
from ridecast.forecasting.quantities.dependence import Components, cells
from ridecast.forecasting.quantities.groups import Level, group_codes
from ridecast.forecasting.quantities.joint import Joint
from ridecast.forecasting.quantities.new_series import started_from_groups
from ridecast.forecasting.quantities.quantity import Quantity
from ridecast.forecasting.quantities.recent_demand import RecentDemand
from ridecast.forecasting.trained_model import TrainedModel
from ridecast.models.distribution import Distribution
from ridecast.nn import Array
from ridecast.series.grid import Mask, Positions
from ridecast.series.panel import Panel
from ridecast.series.queries import Queries
from ridecast.series.rows import REPEAT


def missing_covariates(model: TrainedModel, panel: Panel, queries: Queries) -> dict[str, Mask]:
    """For each known covariate that the model expects, mask the queries that lack its value."""
    if not (names := model.ranges.usually_known):
        return {}
    places = panel.places[queries.series, queries.steps]
    return {name: pd.isna(panel.rows[name].array[places]) | (places < 0) for name in names}


@dataclass(frozen=True, eq=False)
class Tabulation:
    """The calibrated forecast of some output rows. `Layout` gives its tables names and times."""

    rows: OutputRows
    joint: Joint
    levels: Sequence[Level]  # the series themselves, and then each way to sum them
    lacks_future: Mask  # whether a row was forecast without its future covariates
    quantiles: Sequence[float]

    @classmethod
    def of(
        cls,
        model: TrainedModel,
        panel: Panel,
        queries: Queries,
        answer: Distribution,
        rows: OutputRows,
        levels: Sequence[Level],
    ) -> Self:
        settings, recent = model.settings, RecentDemand.of(panel, queries)
        missing = missing_covariates(model, panel, queries).values()
        lacks = np.any([*missing, queries.hidden.any(axis=1)], axis=0)
        ways = [model.calibration(with_future=flag) for flag in (True, False)]
        ceiling, leads = settings.data.ceiling or np.inf, lead_groups(queries)
        parts = [
            way.apply(answer[own], leads[own], recent[own], ceiling)
            for way, own in zip(ways, (~lacks, lacks), strict=True)
        ]
        quantity = Quantity.joined(parts)[lacks.argsort(stable=True).argsort(stable=True)]
        groups = group_codes(panel, settings.forecast)
        is_new = panel.last_seen[queries.series, queries.limits.clip(0)] < 0
        if model.reconciliation:
            is_summed = (np.bincount(rows.queries, rows.is_summed, len(queries)) > 0) & ~is_new
            means = quantity.moments()[0]
            factors = model.reconciliation.factors(panel, queries, means, is_summed, settings)
            quantity = quantity.scaled(factors)
        quantity = started_from_groups(quantity, queries, is_new, groups)[rows.queries]
        shares = np.array([way.shares for way in ways])[lacks[rows.queries] * 1]
        joint = Joint(quantity, Components(rows.series, rows.origins, rows.steps, groups), shares)
        return cls(rows, joint, levels, lacks[rows.queries], settings.forecast.quantiles)

    def steps(self) -> pd.DataFrame:
        """Return the output rows in their order, and then each group's sum at each step."""
        rows, values = self.rows, self.joint.rows.columns(self.quantiles, self.joint.moments[0])
        own = {PLACE: rows.series, ORIGIN: rows.origins, STEP: rows.steps, REPEAT: rows.is_repeat}
        frames = [pd.DataFrame(own | {"actual": rows.actual} | values)]
        return pd.concat(
            frames + [self._table(*one) for one in self._step_sums()], ignore_index=True
        )

    def totals(self, length: int) -> pd.DataFrame:
        """Return each series' and each group's sums over periods of so many steps."""
        periods = (self.rows.steps - self.rows.origins) // length
        return pd.concat([self._table(*one) for one in self._sums(periods, 0)], ignore_index=True)

    def draws(self, count: int, random: np.random.Generator) -> pd.DataFrame:
        """Return a column for each random path, with the same rows as `steps`."""
        draws = pd.DataFrame(self.joint.draws(count, random).T)
        sums = (draws.take(members).groupby(of).sum() for members, of, _ in self._step_sums())
        return pd.concat([draws, *sums], ignore_index=True)

    def _step_sums(self) -> Iterator[tuple[Positions, Positions, Positions]]:
        return self._sums(2 * self.rows.steps + self.rows.is_repeat, 1)

    def _sums(
        self, periods: Positions, first: int
    ) -> Iterator[tuple[Positions, Positions, Positions]]:
        """For each level from the `first` on: its member rows, and the sum and place of each."""
        rows, starts = self.rows, np.cumsum([0, *(len(level.labels) for level in self.levels)])
        for at, level in list(enumerate(self.levels))[first:]:
            codes = level.codes[rows.series]
            members = np.flatnonzero(rows.is_summed & (codes >= 0) if at else rows.is_open)
            sum_of = cells(codes[members], rows.origins[members], periods[members])
            yield members, sum_of, codes[members] + starts[at]

    def _table(self, members: Positions, sum_of: Positions, places: Positions) -> pd.DataFrame:
        rows, (sums, means) = self.rows[members], self.joint.sums(members, sum_of)
        columns = {PLACE: places, ORIGIN: rows.origins, STEP: rows.steps, END: rows.steps}
        grouped = pd.DataFrame(columns | {REPEAT: rows.is_repeat}).groupby(sum_of)
        actual: Array = np.bincount(sum_of, rows.actual).astype(float)  # NaN if any part's is
        table = grouped.min().assign(**{END: grouped[END].max()}, actual=actual)
        return table.assign(**sums.columns(self.quantiles, means))
