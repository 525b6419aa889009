"""All of a model's fitted features. Training and prediction build a row with the same method."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from ridecast.base.errors import require
from ridecast.base.settings import FeatureSettings
from ridecast.features.encoders import OneHot, Scaler
from ridecast.features.sources import elapsed_years, recent_means, source
from ridecast.nn import Array

# The future always lies outside the training range of time. A standardised time lets the network
# memorise single weeks and then extrapolate them; on this long scale it learns only a gentle drift.
YEARS_PER_TREND_UNIT = 5.0
TREND = "trend in time"


@dataclass(frozen=True)
class Encoding:
    settings: FeatureSettings
    one_hot: dict[str, OneHot]
    scalers: dict[str, Scaler]
    targets: dict[str, Scaler]

    @classmethod
    def fit(cls, rows: pd.DataFrame, targets: tuple[str, ...], settings: FeatureSettings) -> Self:
        """Learn levels and scales from these rows, and from nothing else."""
        for name in targets:
            require(name not in settings.columns, f"{name!r} is a target, so it is no feature")
        categories = [n for n in settings.recent if not _is_numeric(source(rows, n))]
        one_hot = {n: OneHot.fit(source(rows, n), n) for n in (*settings.one_hot, *categories)}
        unscaled = _to_scale(rows, settings)
        scalers = {name: Scaler.standard(values) for name, values in unscaled.items()}
        if settings.trend:
            scalers[TREND] = Scaler(scalers[TREND].center, YEARS_PER_TREND_UNIT)
        scale_target = Scaler.standard if settings.center_target else Scaler.by_size
        return cls(settings, one_hot, scalers, {name: scale_target(rows[name]) for name in targets})

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        return cls(
            FeatureSettings(**{key: _frozen(value) for key, value in saved["settings"].items()}),
            {name: OneHot(tuple(state["levels"])) for name, state in saved["one_hot"].items()},
            {name: Scaler(**state) for name, state in saved["scalers"].items()},
            {name: Scaler(**state) for name, state in saved["targets"].items()},
        )

    def inputs(self, table: pd.DataFrame) -> pd.DataFrame:
        """A row of numbers for each row of the table, from that row and earlier ones."""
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

    def scale_targets(self, actual: Array) -> Array:
        pairs = zip(self.targets.values(), actual.T, strict=True)
        return np.stack([scaler.apply(pd.Series(values)) for scaler, values in pairs], axis=1)

    def unscale_targets(self, scaled: Array) -> Array:
        pairs = zip(self.targets.values(), scaled.T, strict=True)
        return np.stack([scaler.invert(values) for scaler, values in pairs], axis=1)


def _to_scale(table: pd.DataFrame, settings: FeatureSettings) -> dict[str, pd.Series]:
    columns = {name: _numeric(table, name) for name in settings.standard}
    for name in settings.recent:
        if _is_numeric(values := source(table, name)):
            columns |= recent_means(values.to_frame(name), settings.windows)
    if settings.trend:
        columns[TREND] = elapsed_years(table)
    return columns


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _is_numeric(values: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(values)


def _numeric(table: pd.DataFrame, name: str) -> pd.Series:
    values = source(table, name)
    require(
        _is_numeric(values),
        f"the features use {name!r} as a number, but it is in data.categories",
    )
    return values
