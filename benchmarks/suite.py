"""ridecast beside Chronos-2 and a statistical ensemble on eight tasks. See docs/benchmarks.md."""

import argparse
import statistics
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
lazy from chronos import Chronos2Pipeline
lazy from statsforecast import StatsForecast, models

import ridecast
from ridecast.report.terminal import table as as_text
from ridecast.settings.run import BLEND

CLOSURES = ("holiday", "shops_closed", "winter_school_holidays", "school_holidays")
CHRONOS_CONTEXT, STATISTICAL_CONTEXT = 2048, 500


class Task(NamedTuple):
    frequency: str
    horizon: str
    steps: int
    windows: int
    season: int  # of the change that scales the error
    known: tuple[str, ...] = ()
    country: str = ""
    first_scored: str = ""  # by default the windows end with the table


TASKS = {
    "m4_hourly": Task("h", "48h", 48, 1, 24),
    "gefcom_hourly": Task("h", "168h", 168, 20, 24, ("temperature",), "US"),
    "rohlik_daily": Task("D", "61d", 61, 5, 7, CLOSURES, first_scored="2023-05-02"),
    "pasta_daily": Task("D", "28d", 28, 10, 7, country="IT"),
    "rohlik_weekly": Task("W-SUN", "8w", 8, 5, 1, CLOSURES, first_scored="2023-05-07"),
    "pasta_weekly": Task("W-WED", "13w", 13, 10, 1, country="IT"),
    "hospital_monthly": Task("MS", "12mo", 12, 4, 12),
    "tourism_quarterly": Task("QS", "2y", 8, 2, 4),
}


class Window(NamedTuple):
    """What a forecaster is given. Each returns an array of (steps, series)."""

    task: Task
    past: pd.DataFrame  # the target, with a column for each series
    times: pd.DatetimeIndex  # to forecast
    history: pd.DataFrame  # the same past as rows, with the known covariates
    future: pd.DataFrame  # those covariates at the times to forecast
    may_refit: bool


class Ridecast:
    def __init__(self, kinds):
        self.overrides = [f"forecast.models=[{','.join(kinds)}]"]

    def __call__(self, window):
        task = window.task
        if window.may_refit:
            columns = {"time": "time", "target": "y", "series": "series", "known": task.known}
            options = {
                "horizon": task.horizon,
                "country": task.country,
                "overrides": self.overrides,
            }
            self.model = ridecast.fit(window.history, ridecast.configure(**columns, **options))
        rows = ridecast.predict(
            self.model, window.history, window.future if task.known else None
        ).table
        wide = rows.pivot(index="time", columns="series", values="forecast")
        return wide.reindex(index=window.times, columns=window.past.columns).to_numpy()


class Chronos:
    """Zero-shot, with the known covariates. 100 series at a time learn from each other."""

    def __init__(self):
        self.pipeline = Chronos2Pipeline.from_pretrained("amazon/chronos-2")

    def __call__(self, window):
        past, inputs = window.past[-CHRONOS_CONTEXT:], []
        for name, values in past.items():
            values = values[values.notna().cummax()]
            inputs += [{"target": values.to_numpy(np.float32)}]
            sides = {
                "past": (window.history, values.index),
                "future": (window.future, window.times),
            }
            for side, (rows, times) in sides.items() if window.task.known else ():
                own = rows[rows["series"] == name].set_index("time").reindex(times)
                inputs[-1][f"{side}_covariates"] = {
                    c: own[c].to_numpy(np.float32) for c in window.task.known
                }
        medians, _ = self.pipeline.predict_quantiles(
            inputs, window.task.steps, quantile_levels=[0.5], cross_learning=True, batch_size=100
        )
        return np.column_stack([median.ravel() for median in medians])


def statistical_ensemble(window):
    """The median of ETS, Theta and CES, each chosen anew for every series and window."""
    task, past = window.task, window.past[-STATISTICAL_CONTEXT:]
    kinds = (models.AutoETS, models.DynamicOptimizedTheta, models.AutoCES)
    engine = StatsForecast(
        [kind(season_length=task.season) for kind in kinds], 1, fallback_model=models.Naive()
    )
    filled = (
        past.interpolate().reset_index(drop=True).rename_axis("ds").rename_axis(columns="unique_id")
    )
    found = engine.forecast(task.steps, filled.stack().dropna().rename("y").reset_index())
    medians = found.set_index(["ds", "unique_id"]).median(axis=1).unstack()
    return medians.reindex(columns=past.columns).to_numpy()


def windows(task, path, earlier):
    """Yield each window with its actuals. A refit is allowed at the first and the middle one."""
    rows = pd.read_csv(path, parse_dates=["time"])[["series", "time", "y", *task.known]]
    wide = rows.pivot(index="time", columns="series", values="y").asfreq(task.frequency)
    span = task.windows * task.steps
    first = wide.index.get_loc(task.first_scored) if task.first_scored else len(wide) - span
    starts = range(first - earlier * span, first + (not earlier) * span, task.steps)
    starts = [start for start in starts if start >= 2 * max(task.season, task.steps)]
    for number, start in enumerate(starts):
        past = wide[:start].dropna(axis=1, how="all")
        actual, own = (
            wide[start : start + task.steps][past.columns],
            rows[rows["series"].isin(past)],
        )
        future = own[own["time"].isin(actual.index)].drop(columns="y")
        history, may_refit = own[own["time"] <= past.index[-1]], number in (0, len(starts) // 2)
        yield Window(task, past, actual.index, history, future, may_refit), actual.to_numpy()


def score(forecaster, cases):
    """Return the MASE and the processor's seconds. A forecast left out counts as the last value."""
    errors, seconds = [], 0.0
    for window, actual in cases:
        start = time.process_time()
        forecast = forecaster(window)
        seconds += time.process_time() - start
        forecast = np.where(np.isnan(forecast), window.past.ffill().iloc[-1], forecast.clip(0))
        scale = window.past.diff(window.task.season).abs().mean().replace(0, np.nan).to_numpy()
        errors += [np.nanmean(np.abs(forecast - actual) / scale)]
    return np.mean(errors), seconds


def parse_arguments():
    parser = argparse.ArgumentParser("python -m benchmarks.suite", description=__doc__)
    parser.add_argument(
        "--data", type=Path, default=Path("../shared/data/suite"), help="their folder"
    )
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument(
        "--earlier", action="store_true", help="score the windows before, to choose on"
    )
    parser.add_argument(
        "--skip", nargs="+", choices=["chronos", "statistical", "parts"], default=[]
    )
    return parser.parse_args()


def main():
    arguments = parse_arguments()
    forecasters = {"ridecast": Ridecast(BLEND)}
    if "parts" not in arguments.skip:
        forecasters |= {f"no {kind}": Ridecast([k for k in BLEND if k != kind]) for kind in BLEND}
    if "statistical" not in arguments.skip:
        forecasters["statistical"] = statistical_ensemble
    if "chronos" not in arguments.skip:
        forecasters["Chronos-2"] = Chronos()

    results = {}
    for name in arguments.tasks:
        cases = list(windows(TASKS[name], arguments.data / f"{name}.csv.gz", arguments.earlier))
        results[name] = np.array([score(one, cases) for one in forecasters.values()])
        print(
            name,
            *(f"{mase:.3f} in {seconds:.0f} s" for mase, seconds in results[name]),
            sep=", ",
            flush=True,
        )
    errors, seconds = np.array(list(results.values())).T
    rows = [
        [name, *(f"{one:.3f}" for one in row)] for name, row in zip(results, errors.T, strict=True)
    ]
    rows += [
        [
            f"over {[*forecasters][-1]}",
            *(f"{statistics.geometric_mean(one / errors[-1]):.3f}" for one in errors),
        ]
    ]
    rows += [["processor seconds", *(f"{one:,.0f}" for one in seconds.sum(axis=1))]]
    print(as_text(["MASE", *forecasters], rows))


if __name__ == "__main__":
    main()
