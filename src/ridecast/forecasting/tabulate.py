"""Turning the models' answers into the tables of a forecast or a backtest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from ridecast.forecasting.blend import lead_groups
from ridecast.forecasting.history.length import widening
from ridecast.forecasting.layout import END, NAME, ORIGIN, STEP, OutputRows
from ridecast.forecasting.quantities.dependence import LASTING, Components, cells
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


class _Sums(NamedTuple):
    members: Positions  # the numbers of the rows that are summed
    sum_of: Positions  # for each of those, the number of its sum
    names: Positions  # and that of the sum's series or group, as in the column NAME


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
        answer = answer.widened(widening(model, panel, queries.series, queries.limits)[:, None])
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
        quantity, lasting = started_from_groups(quantity, queries, is_new, groups)
        shares = np.array([way.shares for way in ways])[lacks * 1] * (1 - lasting[:, None])
        shares[:, LASTING] += lasting
        quantity, shares = quantity[rows.queries], shares[rows.queries]
        joint = Joint(quantity, Components(rows.series, rows.origins, rows.steps, groups), shares)
        return cls(rows, joint, levels, lacks[rows.queries], settings.forecast.quantiles)

    def steps(self) -> pd.DataFrame:
        """Return the output rows in their order, and then each group's sum at each step."""
        rows, values = self.rows, self.joint.rows.columns(self.quantiles, self.joint.moments[0])
        own = {NAME: rows.series, ORIGIN: rows.origins, STEP: rows.steps, REPEAT: rows.is_repeat}
        table = pd.DataFrame(own | {"actual": rows.actual} | values)
        return pd.concat([table, *map(self._table, self._step_sums())], ignore_index=True)

    def totals(self, length: int) -> pd.DataFrame:
        """Return each series' and each group's sums over periods of so many steps."""
        return self.sums((self.rows.steps - self.rows.origins) // length)

    def sums(self, periods: Positions, first_level: int = 0) -> pd.DataFrame:
        """Sum the rows that have the same number in `periods`, at this level and the later ones."""
        return pd.concat(map(self._table, self._sums(periods, first_level)), ignore_index=True)

    def draws(self, count: int, random: np.random.Generator) -> pd.DataFrame:
        """Return a column for each random path, with the same rows as `steps`."""
        return self.with_group_sums(pd.DataFrame(self.joint.draws(count, random).T))

    def with_group_sums(self, values: pd.DataFrame) -> pd.DataFrame:
        """Extend values of the output rows by their groups' sums, to the same rows as `steps`."""
        groups = (values.take(members).groupby(of) for members, of, _ in self._step_sums())
        return pd.concat([values, *(one.sum(skipna=False) for one in groups)], ignore_index=True)

    def _step_sums(self) -> Iterator[_Sums]:
        return self._sums(cells(self.rows.steps, self.rows.is_repeat * 1), first_level=1)

    def _sums(self, periods: Positions, first_level: int) -> Iterator[_Sums]:
        """For each level, divide the rows into sums by group, origin and period."""
        rows, starts = self.rows, np.cumsum([0, *(len(level.labels) for level in self.levels)])
        for at, level in list(enumerate(self.levels))[first_level:]:
            codes = level.codes[rows.series]
            members = np.flatnonzero(rows.is_summed & (codes >= 0) if at else rows.is_open)
            sum_of = cells(codes[members], rows.origins[members], periods[members])
            yield _Sums(members, sum_of, codes[members] + starts[at])

    def _table(self, sums: _Sums) -> pd.DataFrame:
        rows, (quantity, means) = (
            self.rows[sums.members],
            self.joint.sums(sums.members, sums.sum_of),
        )
        columns = {NAME: sums.names, ORIGIN: rows.origins, STEP: rows.steps, END: rows.steps}
        grouped = pd.DataFrame(columns | {REPEAT: rows.is_repeat}).groupby(sums.sum_of)
        actual: Array = np.bincount(sums.sum_of, rows.actual).astype(float)  # NaN if any part's is
        table = grouped.min().assign(**{END: grouped[END].max()}, actual=actual)
        return table.assign(**quantity.columns(self.quantiles, means))
