"""What a model's forecasts depend on, found by changing one column of the table at a time."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ridecast.forecasting.trained_model import TrainedModel
from ridecast.models.metrics import Errors
from ridecast.nn import Array
from ridecast.series.panel import Panel
from ridecast.series.queries import Queries
from ridecast.series.rows import REPEAT, TARGET, times_of

MOST_SERIES = 6  # the largest, which hold most of the error
MOST_CURVES, MOST_LEVELS = 4, 8
POINTS = [0.02, 0.25, 0.5, 0.75, 0.98]  # as ranks among a number's values
MOST_LEADS, MOST_STEPS = 8, 336  # at which the error by lead is measured
MOST_HISTORY = 400  # days: no input looks further back


@dataclass(frozen=True)
class Drivers:
    series: int  # the number of series that were measured
    first: pd.Timestamp
    last: pd.Timestamp
    mae: float
    shuffled_mae: dict[str, float]  # by column, with TARGET for past demand; the worst first
    constant: list[str]  # the columns that did not vary then, and so could not be measured
    responses: dict[str, pd.Series]  # of known columns: the mean forecast at each value
    inputs: dict[str, list[str]]  # by column: the names of the model's inputs that come from it
    mae_by_lead: pd.Series  # on the same steps at each lead. Empty if they are too few

    @classmethod
    def of(cls, model: TrainedModel, whole: Panel, period: range, lacks_future: bool) -> Self:
        """Measure permutation importance and partial dependence on a held-out period.

        The error by lead is measured without future covariates if the forecast `lacks_future`.
        """
        probe = _Probe(model, whole, period)
        named = dict.fromkeys([*one.inputs for one in model.used_models])
        columns = (TARGET, *whole.table.covariates)
        inputs = {of: [name for name, column in named if column == of] for of in columns}
        names = [column for column in columns if inputs[column]]
        constant = [name for name in names if probe.rows[name].nunique() < 2]
        errors = {n: probe.error(n, probe.shuffled(n)) for n in names if n not in constant}
        errors = dict(sorted(errors.items(), key=lambda item: -item[1]))
        known = [name for name in errors if name in whole.table.known][:MOST_CURVES]
        return cls(
            len(probe.panel.series),
            whole.grid.time(period.start),
            whole.grid.time(period.stop - 1),
            probe.error(TARGET, probe.panel.rows[TARGET]),
            errors,
            [name for name in constant if name != TARGET],
            {name: probe.response(name) for name in known},
            {name: inputs[name] for name in errors},
            probe.mae_by_lead(lacks_future),
        )


def _varying_columns(panel: Panel, period: range) -> Array:
    """Count, for each series, the known covariates that take several values in a period."""
    places = panel.places[:, period.start : period.stop]
    rows = panel.rows.iloc[places[places >= 0]][[*panel.table.known]]
    varying = (rows.groupby("series").nunique() > 1).sum(axis=1)
    return varying.reindex(panel.series, fill_value=0).to_numpy(float)


class _Probe:
    """Forecasts one period of the largest series with one column changed at a time."""

    def __init__(self, model: TrainedModel, whole: Panel, period: range) -> None:
        sizes = np.nansum(np.abs(whole.target[:, period.start : period.stop]), axis=1)
        has_rows = np.isfinite(whole.target[:, period.start : period.stop]).sum(axis=1) > 0
        # A promotion shows only in a series that has one, so series with such columns come first.
        varying = _varying_columns(whole, period)
        largest = [whole.series[at] for at in np.lexsort((-sizes, -varying)) if has_rows[at]]
        start, stop = whole.grid.time(period.start), whole.grid.time(period.stop)
        rows, times = whole.table.rows, times_of(whole.table.rows)
        is_near = (times < stop) & (times >= start - whole.grid.by_day().span(MOST_HISTORY))
        is_kept = is_near & rows.index.isin(largest[:MOST_SERIES], "series") & ~rows[REPEAT]

        self.model, self.panel = model, whole.with_table(whole.table.subset(is_kept.to_numpy()))
        rows, first = self.panel.rows, self.panel.grid.position(start)
        self.period = range(max(first, 0), first + len(period))
        self.queries = Queries.observed(self.panel, self.period)
        self.steps = self.panel.grid.floor(times_of(rows))
        self.rows = rows[self.steps >= first]

    def error(self, name: str, values: pd.Series) -> float:
        forecast = self._forecast(name, values, self.queries)
        return Errors(self.queries.actuals(self.panel), forecast).mae

    def mae_by_lead(self, lacks_future: bool) -> pd.Series:
        """Forecast the same steps from several distances, and return the error at each.

        A backtest cannot tell this, as each of its leads may always fall on one weekday or hour.
        """
        panel, queries = self.panel, self.queries
        first_limits = (queries.steps - panel.horizon + 1 - panel.delay).clip(0)
        is_kept = panel.last_seen[queries.series, first_limits] >= 0
        queries = queries[is_kept & (queries.steps > queries.steps.max() - MOST_STEPS)]
        if panel.horizon == 1 or not len(queries):
            return pd.Series()
        leads = np.unique(np.linspace(1, panel.horizon, MOST_LEADS).round().astype(int))
        origins = (queries.steps - lead + 1 for lead in leads)
        asked = Queries.joined(
            [Queries.of(panel, queries.series, at, queries.steps) for at in origins]
        )
        answer = self.model.predict(panel, asked.without_future() if lacks_future else asked)
        errors = Errors(asked.actuals(panel), answer.median)
        return errors.scores_by(leads.repeat(len(queries)), "mae")["mae"]

    def shuffled(self, name: str) -> pd.Series:
        """Return a column with whole days permuted, over the period and the 28 days before it."""
        panel, day = self.panel, self.panel.grid.steps_in(1)
        start = max(self.period.start - panel.grid.steps_in(28), 0)
        days = np.unique((self.steps[self.steps >= start] - start) // day)
        others = np.arange(days.max() + 1)
        others[days] = np.random.default_rng(0).permutation(days)
        source = np.arange(panel.shape[1])
        offsets = np.arange(min(len(others) * day, len(source) - start))
        source[start + offsets] = start + others[offsets // day] * day + offsets % day
        places = panel.gather(panel.places[:, source.clip(max=len(source) - 1)])
        places = np.where(places < 0, np.arange(len(places)), places)
        return panel.rows[name].take(places).set_axis(panel.rows.index)

    def response(self, name: str) -> pd.Series:
        """Measure the mean forecast with a column held at each of a few values.

        Only horizons over a week apart are changed, so that the history of each stays true.
        """
        panel, seen = self.panel, self.rows[name].dropna()
        if pd.api.types.is_numeric_dtype(seen):
            points = np.quantile(seen.unique(), POINTS, method="nearest")
            values = np.unique([*points, seen.quantile(0.5, "nearest")]).tolist()
        else:
            counts = seen.value_counts()
            values = sorted(counts[counts > 0].index[:MOST_LEVELS])
        origins = np.unique(self.queries.origins)
        origins = origins[:: max(-(-panel.grid.steps_in(8) // panel.horizon), 2)]
        queries = self.queries[np.isin(self.queries.origins, origins)]
        is_asked = np.isin(self.steps, queries.steps)
        changed = {value: panel.rows[name].mask(is_asked, value) for value in values}
        return pd.Series(
            {v: self._forecast(name, one, queries).mean() for v, one in changed.items()}
        )

    def _forecast(self, name: str, values: pd.Series, queries: Queries) -> Array:
        panel = self.panel.with_table(self.panel.table.with_column(name, values))
        return self.model.predict(panel, queries).median
