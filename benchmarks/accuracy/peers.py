# /// script
# requires-python = ">=3.15"
# dependencies = ["chronos-forecasting>=3", "lightgbm>=4.7", "mlforecast>=1.1", "pyarrow"]
# ///
"""LightGBM and Chronos-2 on one task. A script of its own, as mlforecast needs an older pandas.

It reads task.json and table.parquet from a folder, and leaves there each peer's forecasts and time.
"""

import itertools
import json
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

CONTEXT = 2048


class Task:
    def __init__(self, folder):
        facts = json.loads((folder / "task.json").read_text())
        self.step, self.horizon = pd.Timedelta(seconds=facts["step"]), facts["horizon"]
        self.folds = [pd.to_datetime(origins) for origins in facts["folds"]]
        self.known, self.calendar = facts["known"], facts["calendar"]
        self.day = pd.Timedelta(days=1) // self.step
        self.table = pd.read_parquet(folder / "table.parquet")  # unique_id, ds, y; a row a step

    def before(self, table, origin, steps=None):
        start = origin - steps * self.step if steps else table["ds"].min()
        return table[(table["ds"] >= start) & (table["ds"] < origin)]

    def ahead(self, table, origin):
        return self.before(table, origin + self.horizon * self.step, self.horizon)


def without_gaps(task):
    """mlforecast takes no gaps. Each is filled from the week before, and has no weight in a fit."""
    table = task.table.assign(weight=task.table["y"].notna() * 1.0)
    slot = (table["ds"] - table["ds"].min()) % pd.Timedelta(weeks=1)
    table["y"] = table.groupby(["unique_id", slot])["y"].ffill()
    table["y"] = table.groupby("unique_id")["y"].ffill()
    return table.dropna(subset="y")


def forecaster(step, first, objective, trees=800):
    """With lags from the first on. Fewer trees learn faster, to get as far."""
    from lightgbm import LGBMRegressor
    from mlforecast import MLForecast
    from mlforecast.lag_transforms import RollingMean, SeasonalRollingMean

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


def lightgbm(task, objective, recursive):
    table, week = without_gaps(task), 7 * task.day
    table["station"] = table["unique_id"].astype("category")
    for origins in task.folds:
        model = forecaster(task.step, 1 if recursive else task.horizon, objective)
        past = task.before(table, origins[0])
        model.fit(past, static_features=["station"], weight_col="weight", dropna=False)
        for origin in origins:
            recent = task.before(table, origin, 6 * week)
            future = task.ahead(table, origin)[["unique_id", "ds", *task.known, *task.calendar]]
            yield model.predict(task.horizon, new_df=recent, X_df=future)


def chronos(task, holidays=False, together=False):
    from chronos import Chronos2Pipeline

    model = Chronos2Pipeline.from_pretrained("amazon/chronos-2")
    columns = task.known + task.calendar[:1] * holidays
    for origin in itertools.chain(*task.folds):
        past = task.before(task.table, origin, CONTEXT).groupby("unique_id")
        future = task.ahead(task.table, origin).groupby("unique_id")
        inputs = [
            {
                "target": rows["y"].to_numpy(np.float32),
                "past_covariates": {c: rows[c].to_numpy(np.float32) for c in columns},
                "future_covariates": {
                    c: future.get_group(name)[c].to_numpy(np.float32) for c in columns
                },
            }
            for name, rows in past
        ]
        medians, _ = model.predict_quantiles(
            inputs, task.horizon, quantile_levels=[0.5], cross_learning=together
        )
        for (name, _), median in zip(past, medians, strict=True):
            yield future.get_group(name)[["unique_id", "ds"]].assign(forecast=median.ravel())


def variants(task):
    peers = {
        f"LightGBM {loss}{' recursive' * recursive}": partial(lightgbm, task, loss, recursive)
        for loss in ("l2", "l1", "poisson")
        for recursive in (False, True)
    }
    peers["Chronos-2"] = partial(chronos, task)
    if not task.known:  # the tables with covariates have a holiday flag among them
        peers["Chronos-2 holidays"] = partial(chronos, task, holidays=True)
    if task.table["unique_id"].nunique() > 1:
        peers["Chronos-2 holidays, jointly"] = partial(chronos, task, holidays=True, together=True)
    return peers


def main(folder):
    import lightgbm  # noqa: F401 (so that the first variant's time leaves out the import)
    import mlforecast  # noqa: F401

    results = []
    for name, peer in variants(Task(folder)).items():
        start = time.perf_counter()
        forecasts = pd.concat(peer())
        results.append(forecasts.assign(peer=name, seconds=time.perf_counter() - start))
    pd.concat(results).to_parquet(folder / "peers.parquet")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
