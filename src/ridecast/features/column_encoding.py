"""Features without history: the columns that the settings name, each encoded as they say."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from ridecast.features.calendar import Calendar
from ridecast.features.encoding import CALENDAR, Encoding, Input, Rows
from ridecast.features.scalers import OneHot, Scaler
from ridecast.nn import Array, Examples
from ridecast.series.panel import Panel
from ridecast.series.queries import Queries
from ridecast.series.rows import TARGET
from ridecast.settings.errors import require
from ridecast.settings.run import FeatureSettings, Settings
from ridecast.settings.spans import parse_span

# The future always lies outside the training range of time. A standardised time lets the network
# memorise single weeks and then extrapolate them; on this long scale it learns only a gentle drift.
YEARS_PER_TREND_UNIT = 5.0
TREND = "trend in time"
POOLED = ""

CLOCK: dict[str, Callable[[pd.DatetimeIndex], Any]] = {
    "hour_of_day": lambda times: times.hour + times.minute / 60,
    "day_of_week": lambda times: times.day_of_week,
    "day_of_year": lambda times: times.day_of_year,
}


@dataclass(frozen=True, kw_only=True)
class ColumnEncoding(Encoding):
    settings: FeatureSettings
    one_hot: dict[str, OneHot]
    scalers: dict[str, Scaler]
    targets: dict[str, Scaler]  # by series, and POOLED for one that training never saw

    @classmethod
    def fit(cls, past: Panel, whole: Panel, chosen: Settings) -> tuple[Self, Examples]:
        """Fit one-hot levels and scalers on `past`, or on `whole` if `fit_on_all_rows` is set."""
        settings = chosen.features
        rows = (whole if settings.fit_on_all_rows else past).rows
        by_series = _by_series(rows)
        flat = pd.concat(by_series.values())
        categories = [n for n in settings.recent if not is_numeric_dtype(source(flat, n))]
        one_hot = {n: OneHot.fit(source(flat, n), n) for n in (*settings.one_hot, *categories)}
        unscaled = pd.concat(pd.DataFrame(_to_scale(one, settings)) for one in by_series.values())
        scalers = {str(name): Scaler.standard(values) for name, values in unscaled.items()}
        if settings.trend:
            scalers[TREND] = Scaler(scalers[TREND].center, YEARS_PER_TREND_UNIT)
        scale = Scaler.standard if settings.center_target else Scaler.by_size
        targets = {
            name: scale(one[TARGET]) for name, one in by_series.items() if one[TARGET].count()
        }
        targets[POOLED] = scale(flat[TARGET])
        fitted: dict[str, Any] = {"one_hot": one_hot, "scalers": scalers, "targets": targets}
        encoding = cls(country=chosen.country_in_use, settings=settings, **fitted)
        examples = encoding.apply(past, Queries.observed(past, range(past.end)))
        return replace(encoding, inputs=encoding._names(past)), encoding.examples(examples)

    def apply(self, panel: Panel, queries: Queries) -> Rows:
        """Encode the queries. Missing covariates come from the same time of the last known week."""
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
            part = self.of_series(rows.reindex(rows.index.union(own.unique()))).loc[own]
            parts += [part.set_axis(np.flatnonzero(series == index))]
        inputs = pd.concat(parts).sort_index().to_numpy(np.float32)
        if self.settings.calendar:
            calendar = Calendar.of(panel, self.country)
            inputs = np.column_stack([inputs, *calendar.inputs(steps).values()])
        if flagged := self._flagged_series:
            inputs = np.hstack([inputs, np.array(panel.series)[series, None] == np.array(flagged)])
        return Rows.of(panel, queries, inputs, center[series], unit[series])

    def examples(self, rows: Rows) -> Examples:
        return Examples(rows.inputs, ((rows.actual - rows.center) / rows.unit)[:, None])

    def unscale(self, outputs: Array, rows: Rows) -> Array:
        return np.asarray(outputs.astype(float) * rows.unit + rows.center)

    def of_series(self, table: pd.DataFrame) -> pd.DataFrame:
        """Encode each row of one series, from it and earlier rows. Columns are (source, name)."""
        settings, unscaled = self.settings, _to_scale(table, self.settings)
        levels = {name: one.apply(source(table, name), name) for name, one in self.one_hot.items()}

        parts: list[tuple[str, Any]] = [(name, levels[name]) for name in settings.one_hot]
        parts += [(name, cyclical(table, name, period)) for name, period in settings.cyclical]
        for name, scaler in self.scalers.items():
            column = name if name in settings.standard else name.rpartition(" over ")[0]
            parts += [(column, {name: scaler.apply(unscaled[name])})]
        parts += [(name, {name: _numeric(table, name)}) for name in settings.as_is]
        # A level's share stays between 0 and 1: standardised, a rare one's would reach 100.
        for name in settings.recent:
            if not is_numeric_dtype(source(table, name)):
                parts += [(name, recent_means(levels[name], settings.windows))]
        frames = [pd.DataFrame(inputs) for _, inputs in parts]
        return pd.concat(frames, axis=1, keys=[column for column, _ in parts]).fillna(0)

    @property
    def _flagged_series(self) -> list[str]:
        """The training series that get a one-hot input: all, or none if there is only one."""
        names = [name for name in self.targets if name != POOLED]
        return names if len(names) > 1 else []

    def _names(self, panel: Panel) -> tuple[Input, ...]:
        pairs: Any = self.of_series(panel.rows[:1].droplevel("series")).columns
        inputs = [Input(name, of if of in panel.rows else CALENDAR) for of, name in pairs]
        calendar = Calendar.of(panel, self.country).inputs(panel.observed[:1])
        others = [*calendar] if self.settings.calendar else []
        others += [f"series={name}" for name in self._flagged_series]
        return (*inputs, *(Input(name, CALENDAR) for name in others))


def cyclical(table: pd.DataFrame, name: str, period: float) -> dict[str, Any]:
    """Encode a periodic column, such as the hour of the day, as a sine and a cosine."""
    angle = 2 * np.pi * _numeric(table, name) / period
    return {f"sin {name}": np.sin(angle), f"cos {name}": np.cos(angle)}


def _by_series(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return {str(name): one.droplevel("series") for name, one in rows.groupby("series", sort=False)}


def _to_scale(table: pd.DataFrame, settings: FeatureSettings) -> dict[str, pd.Series]:
    columns = {name: _numeric(table, name) for name in settings.standard}
    for name in settings.recent:
        if is_numeric_dtype(values := source(table, name)):
            columns |= recent_means(values.to_frame(name), settings.windows)
    if settings.trend:
        columns[TREND] = elapsed_years(table)
    return columns


def _numeric(table: pd.DataFrame, name: str) -> pd.Series:
    values = source(table, name)
    require(
        is_numeric_dtype(values), f"the features use {name!r} as a number, but it is a category"
    )
    return values


def source(table: pd.DataFrame, name: str) -> pd.Series:
    """Return a table's column, or else derive hour_of_day, day_of_week or day_of_year."""
    if name in table:
        return table[name]
    require(
        name in CLOCK,
        f"the features use {name!r}, which is not in data.numbers or data.categories "
        f"and is none of {', '.join(CLOCK)}",
    )
    return pd.Series(CLOCK[name](pd.DatetimeIndex(table.index)), table.index, dtype=float)


def elapsed_years(table: pd.DataFrame) -> pd.Series:
    elapsed = pd.DatetimeIndex(table.index) - pd.Timestamp(0)
    return pd.Series(elapsed / pd.Timedelta(days=365.25), table.index)


def recent_means(values: pd.DataFrame, windows: tuple[str, ...]) -> dict[str, pd.Series]:
    """Return each column's trailing mean over each time window, the current row included."""
    return {
        f"{name} over {window}": means
        for window in windows
        for name, means in values.rolling(parse_span(window)).mean().items()
    }
