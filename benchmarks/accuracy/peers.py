"""LightGBM and Chronos-2 as ridecast models, so that one backtest scores them on the same rows."""

import time
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from mlforecast import MLForecast
from mlforecast.lag_transforms import RollingMean, SeasonalRollingMean
lazy from chronos import Chronos2Pipeline

from ridecast.features.calendar import Calendar
from ridecast.forecasting.backtest import run_backtest
from ridecast.models.protocol import PointModel

CONTEXT = 2048
HOLIDAYS = ["holiday today", "holiday tomorrow", "holiday yesterday"]
SECONDS = Counter()  # that each kind has taken to fit and to forecast


@contextmanager
def timed(kind):
    start = time.perf_counter()
    yield
    SECONDS[kind] += time.perf_counter() - start


def long_table(panel, country):
    """A row for every step from each series' start, with its known covariates and holidays."""
    steps = np.arange(panel.shape[1])
    keys = [range(len(panel.series)), panel.grid.times(steps)]
    table = pd.MultiIndex.from_product(keys, names=["series", "ds"]).to_frame(index=False)
    table["unique_id"], table["y"] = np.array(panel.series)[table["series"]], panel.target.ravel()
    for at, name in enumerate(panel.table.known):
        values = panel.rows[name]
        codes = values.cat.codes if values.dtype == "category" else values
        table[f"covariate_{at}"] = panel.spread(codes).ravel()
    flags = Calendar.of(panel, country).days_off(np.tile(steps, len(panel.series)))
    table = table.assign(**{name.replace(" ", "_"): flags[name] for name in HOLIDAYS})
    return table[table["y"].notna().groupby(table.pop("series")).cummax()]


@dataclass
class Peer(PointModel):
    country: str
    engine: object

    def forecast(self, panel, queries):
        table, grid, parts = self.prepare(long_table(panel, self.country)), panel.grid, []
        with timed(self.kind):
            for origin in np.unique(queries.origins):
                start, stop = grid.time(origin), grid.time(origin + panel.horizon)
                past = table[
                    table["ds"].between(grid.time(origin - self.steps_back(grid)), start, "left")
                ]
                ahead = table[table["ds"].between(start, stop, "left")].drop(columns="y")
                parts += [self.one_horizon(past, ahead, panel.horizon)]
        asked = [np.array(panel.series)[queries.series], grid.times(queries.steps)]
        found = pd.concat(parts).set_index(["unique_id", "ds"])["forecast"]
        return found.reindex(pd.MultiIndex.from_arrays(asked)).to_numpy(float)

    @staticmethod
    def prepare(table):
        return table


class LightGBM(Peer):
    @classmethod
    def fit(cls, past, context):
        country = context.settings.data.country
        table = cls.prepare(long_table(past, country))
        with timed(cls.kind):
            engine = forecaster(
                past.grid.span(1), 1 if cls.is_recursive else past.horizon, cls.loss
            )
            table = table[table["ds"] < past.grid.time(past.end)]
            engine.fit(table, static_features=["station"], weight_col="weight", dropna=False)
        return cls(country, engine)

    @staticmethod
    def prepare(table):
        """Fill each gap from the week before and give it no weight, as mlforecast takes none."""
        table = table.assign(weight=table["y"].notna() * 1.0)
        slot = (table["ds"] - table["ds"].min()) % pd.Timedelta(weeks=1)
        table["y"] = table.groupby(["unique_id", slot])["y"].ffill()
        table["y"] = table.groupby("unique_id")["y"].ffill()
        return table.assign(station=table["unique_id"].astype("category"))

    def steps_back(self, grid):
        return 6 * grid.week

    def one_horizon(self, past, ahead, horizon):
        future = ahead.drop(columns=["weight", "station"])
        return self.engine.predict(horizon, new_df=past, X_df=future)


class Chronos(Peer):
    @classmethod
    def fit(cls, past, context):
        with timed(cls.kind):
            engine = Chronos2Pipeline.from_pretrained("amazon/chronos-2")
        return cls(context.settings.data.country, engine)

    def steps_back(self, grid):
        return CONTEXT

    def one_horizon(self, past, ahead, horizon):
        columns = [*past.filter(like="covariate_"), *["holiday_today"] * self.has_holidays]
        pairs = [
            (rows, ahead[ahead["unique_id"] == name]) for name, rows in past.groupby("unique_id")
        ]
        inputs = [
            {
                "target": rows["y"].to_numpy(np.float32),
                "past_covariates": {c: rows[c].to_numpy(np.float32) for c in columns},
                "future_covariates": {c: future[c].to_numpy(np.float32) for c in columns},
            }
            for rows, future in pairs
        ]
        medians, _ = self.engine.predict_quantiles(
            inputs, horizon, quantile_levels=[0.5], cross_learning=self.is_joint
        )
        each = zip(pairs, medians, strict=True)
        return pd.concat(future.assign(forecast=median.ravel()) for (_, future), median in each)


def forecaster(step, first, objective, trees=800):
    """Build mlforecast with lags from `first` on. Fewer trees get a higher rate."""
    day = pd.Timedelta(days=1) // step
    week, rate = 7 * day, 0.05 * (800 / trees) ** 0.5
    lags = {first, first + 1, first + 2, day, 2 * day, 3 * day, *range(week, 5 * week, week)}
    transforms = {first: [RollingMean(size, min_samples=1) for size in (day, week, 4 * week)]}
    transforms.setdefault(week, []).append(SeasonalRollingMean(week, 4, min_samples=1))
    model = LGBMRegressor(n_estimators=trees, learning_rate=rate, objective=objective, verbose=-1)
    return MLForecast(
        {"forecast": model},
        freq=pd.tseries.frequencies.to_offset(step),
        lags=sorted(lag for lag in lags if lag >= first),
        lag_transforms=transforms,
        date_features=["hour", "dayofweek", "month", "dayofyear"],
    )


def variants(table):
    def variant(base, kind, **options):
        return type(kind, (base,), {"kind": kind, "title": kind, **options})

    for loss in ("l2", "l1", "poisson"):
        yield variant(LightGBM, f"LightGBM {loss}", loss=loss, is_recursive=False)
        yield variant(LightGBM, f"LightGBM {loss} recursive", loss=loss, is_recursive=True)
    yield variant(Chronos, "Chronos-2", has_holidays=False, is_joint=False)
    if not table.known:  # the tables with covariates have a holiday flag among them
        yield variant(Chronos, "Chronos-2 holidays", has_holidays=True, is_joint=False)
    if table.rows.index.levshape[0] > 1:
        yield variant(Chronos, "Chronos-2 holidays, jointly", has_holidays=True, is_joint=True)


def run_peers(table, settings):
    """Score each variant as a baseline of one backtest, whose own model costs no time."""
    SECONDS.clear()
    settings = replace(settings, forecast=replace(settings.forecast, models=("seasonal_naive",)))
    backtest = run_backtest(table, settings, baselines=list(variants(table)))
    return {
        kind: {"rows": backtest.scores["rows"], "seconds": SECONDS[kind], **backtest.scores[kind]}
        for kind in backtest.baselines
    }
