"""ridecast's side of what peer.py times. It prints its figures as JSON."""

import json
import sys
import time

import pandas as pd

import ridecast
from benchmarks.interfaces.panels import stations
from benchmarks.measuring import MORNINGS, median_morning
from ridecast.series.rows import TARGET, times_of

COLUMNS = {"time": "time", "target": "rides", "series": "station", "known": ["temp", "rain"]}


def day_ahead(path, model):
    """Add a day's raw rows to a forecaster, and forecast the next day."""
    rows = pd.read_csv(path)
    newest = rows["dteday"].isin(rows["dteday"].unique()[-MORNINGS:])
    days = [day for _, day in rows[newest].groupby("dteday")]
    return {"seconds": _mornings(ridecast.load(model), rows[~newest], days, "cnt")}


def mornings(count, days_of_history, *overrides):
    """The same for made-up stations, of which the model is trained on at most 20."""
    rows = stations(int(count), hours=24 * (int(days_of_history) + 6))
    newest = rows["time"] >= rows["time"].max().normalize() - pd.Timedelta(days=5)
    history, some = rows[~newest], rows["station"].unique()[:20]
    settings = ridecast.configure(**COLUMNS, overrides=overrides)
    model = ridecast.fit(history[history["station"].isin(some)], settings)
    days = [day for _, day in rows[newest].groupby(rows["time"].dt.normalize())]
    return {"seconds": _mornings(model, history, days, "rides")}


def _mornings(model, history, days, target):
    forecaster = ridecast.Forecaster(model, history)

    def morning(yesterday, today):
        forecaster.update(yesterday)
        forecaster.predict(today)

    return median_morning(morning, days, target)


def panel(path, days, *overrides):
    start = time.perf_counter()
    settings = ridecast.configure(**COLUMNS, overrides=overrides)
    table = ridecast.read(path, settings)
    times = times_of(table)
    origins = pd.date_range(end=times.max().normalize(), periods=int(days))
    model = ridecast.fit(table[times < origins[0]], settings)
    errors, seconds = [], None
    for origin in origins:
        hidden = table.assign(**{TARGET: table[TARGET].where(times < origin)})
        rows = ridecast.predict(model, hidden[times < origin + pd.Timedelta(days=1)]).table
        seconds = seconds or time.perf_counter() - start
        both = rows.join(table[TARGET], on=["series", "time"])
        errors += [float((both["forecast"] - both[TARGET]).abs().mean())]
    return {"seconds": seconds, "mae": sum(errors) / len(errors)}


if __name__ == "__main__":
    tasks = {"day_ahead": day_ahead, "mornings": mornings, "panel": panel}
    print(json.dumps(tasks[sys.argv[1]](*sys.argv[2:])))
