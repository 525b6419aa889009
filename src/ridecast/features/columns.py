"""Features without history: the columns that the settings name, each encoded as they say."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from ridecast.base.errors import require
from ridecast.base.settings import FeatureSettings, frozen
from ridecast.data.panel import Panel
from ridecast.data.table import TARGET
from ridecast.features.calendar import Calendar
from ridecast.features.encoders import OneHot, Scaler
from ridecast.features.rows import Queries, Rows
from ridecast.features.sources import elapsed_years, recent_means, source
from ridecast.nn import Array, Examples

# The future always lies outside the training range of time. A standardised time lets the network
# memorise single weeks and then extrapolate them; on this long scale it learns only a gentle drift.
YEARS_PER_TREND_UNIT = 5.0
TREND = "trend in time"
POOLED = ""


@dataclass(frozen=True)
class ColumnEncoding:
    settings: FeatureSettings
    one_hot: dict[str, OneHot]
    scalers: dict[str, Scaler]
    targets: dict[str, Scaler]  # by series, and POOLED for one that training never saw

    @classmethod
    def fit(cls, past: Panel, whole: Panel) -> tuple[Self, Examples]:
        """Learn levels and scales from the past alone, unless the settings ask for the leak."""
        settings = past.settings.features
        rows = (whole if settings.fit_on_all_rows else past).rows
        by_series = _by_series(rows)
        flat = pd.concat(by_series.values())
        categories = [n for n in settings.recent if not _is_numeric(source(flat, n))]
        one_hot = {n: OneHot.fit(source(flat, n), n) for n in (*settings.one_hot, *categories)}
        unscaled = pd.concat(pd.DataFrame(_to_scale(one, settings)) for one in by_series.values())
        scalers = {str(name): Scaler.standard(values) for name, values in unscaled.items()}
        if settings.trend:
            scalers[TREND] = Scaler(scalers[TREND].center, YEARS_PER_TREND_UNIT)
        scale = Scaler.standard if settings.center_target else Scaler.by_size
        targets = {
            name: scale(one[TARGET]) for name, one in by_series.items() if one[TARGET].count()
        }
        encoding = cls(settings, one_hot, scalers, targets | {POOLED: scale(flat[TARGET])})
        examples = encoding.apply(past, Queries.observed(past, range(past.end)))
        return encoding, encoding.examples(examples)

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        return cls(
            FeatureSettings(**frozen(saved["settings"])),
            {name: OneHot(tuple(state["levels"])) for name, state in saved["one_hot"].items()},
            {name: Scaler(**state) for name, state in saved["scalers"].items()},
            {name: Scaler(**state) for name, state in saved["targets"].items()},
        )

    def apply(self, panel: Panel, queries: Queries) -> Rows:
        """Where a step's covariates are unknown, those of the latest known week stand in."""
        trained = np.array([name for name in self.targets if name != POOLED])
        scalers = [self.targets.get(name, self.targets[POOLED]) for name in panel.series]
        center, unit = np.array([[scaler.center, scaler.scale] for scaler in scalers]).T
        named = [name for name in self.settings.columns if name in panel.rows]
        is_given = panel.spread(panel.rows[named].notna().any(axis=1)) == 1
        by_series = list(_by_series(panel.rows).values())

        series, steps, week = queries.series, queries.steps, panel.grid.week
        stand_in = steps - ((steps - queries.origins) // week + 1) * week
        is_known = is_given[series, steps] & ~queries.hidden.any(axis=1) | (not named)
        times = panel.grid.times(np.where(is_known, steps, stand_in))
        parts = []
        for index in np.unique(series):
            own, rows = times[series == index], by_series[index]
            part = self.inputs(rows.reindex(rows.index.union(own.unique()))).loc[own]
            parts += [part.set_axis(np.flatnonzero(series == index))]
        inputs = pd.concat(parts).sort_index().to_numpy(np.float32)
        if self.settings.calendar:
            inputs = np.column_stack([inputs, *Calendar.of(panel).features(steps)])
        if len(trained) > 1:
            inputs = np.hstack([inputs, np.array(panel.series)[series, None] == trained])
        return Rows.of(panel, queries, inputs, center[series], unit[series])

    def examples(self, rows: Rows) -> Examples:
        return Examples(rows.inputs, ((rows.actual - rows.center) / rows.unit)[:, None])

    def unscale(self, outputs: Array, rows: Rows) -> Array:
        """(outputs, rows) in the target's units."""
        return np.asarray(outputs.astype(float) * rows.unit + rows.center)

    def inputs(self, table: pd.DataFrame) -> pd.DataFrame:
        """A row of numbers for each row of one series, from that row and earlier ones."""
        settings, unscaled = self.settings, _to_scale(table, self.settings)
        levels = {name: one.apply(source(table, name), name) for name, one in self.one_hot.items()}

        columns: list[pd.DataFrame | pd.Series] = [levels[name] for name in settings.one_hot]
        for name, period in settings.cyclical:
            angle = 2 * np.pi * _numeric(table, name) / period
            columns += [pd.DataFrame({f"sin {name}": np.sin(angle), f"cos {name}": np.cos(angle)})]
        for name, scaler in self.scalers.items():
            columns += [scaler.apply(unscaled[name]).rename(name)]
        columns += [_numeric(table, name).rename(name) for name in settings.as_is]
        # A level's share stays between 0 and 1: standardised, a rare one's would reach 100.
        for name in settings.recent:
            if not _is_numeric(source(table, name)):
                columns += [pd.DataFrame(recent_means(levels[name], settings.windows))]
        return pd.concat(columns, axis=1).fillna(0)


def _by_series(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return {str(name): one.droplevel("series") for name, one in rows.groupby("series", sort=False)}


def _to_scale(table: pd.DataFrame, settings: FeatureSettings) -> dict[str, pd.Series]:
    columns = {name: _numeric(table, name) for name in settings.standard}
    for name in settings.recent:
        if _is_numeric(values := source(table, name)):
            columns |= recent_means(values.to_frame(name), settings.windows)
    if settings.trend:
        columns[TREND] = elapsed_years(table)
    return columns


def _is_numeric(values: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(values)


def _numeric(table: pd.DataFrame, name: str) -> pd.Series:
    values = source(table, name)
    require(
        _is_numeric(values),
        f"the features use {name!r} as a number, but it is in data.categories",
    )
    return values
