"""mlforecast with LightGBM, timed as `race.py` times ridecast. It prints its figures as JSON."""

import json
import sys
import time

import pandas as pd

from benchmarks.accuracy.peers import forecaster
from benchmarks.measuring import MORNINGS, median_morning

HOUR, DAY = pd.Timedelta(hours=1), pd.Timedelta(days=1)
NAMES = {"station": "unique_id", "time": "ds", "rides": "y"}


def day_ahead(path):
    """Add a day's rows to the recursive model's own stored history, and forecast the next day."""
    rows = pd.read_csv(path, parse_dates=["dteday"])
    rows.index = pd.Index(rows["dteday"] + pd.to_timedelta(rows["hr"], "h"), name="ds")
    known = ["holiday", "workingday", "temp", "atemp", "hum", "windspeed", "weathersit"]
    rows = rows[known].assign(y=rows["cnt"]).asfreq("h").ffill().reset_index().assign(unique_id=0)
    model = forecaster(HOUR, 1, "l1").fit(rows[: -24 * MORNINGS], static_features=[])
    days = [day for _, day in rows[-24 * MORNINGS :].groupby(rows["ds"].dt.date)]

    def morning(yesterday, today):
        model.update(yesterday)
        model.predict(24, X_df=today)

    return {"seconds": median_morning(morning, days, "y")}


def panel(path, days, trees, first_lag, objective):
    start = time.perf_counter()
    rows = pd.read_csv(path, engine="pyarrow", parse_dates=["time"], dtype={"station": "category"})
    rows = rows.rename(columns=NAMES).astype(dict.fromkeys(["y", "temp", "rain"], "float32"))
    origins = pd.date_range(end=rows["ds"].max().normalize(), periods=int(days))
    model = forecaster(HOUR, int(first_lag), objective, int(trees))
    model.fit(rows[rows["ds"] < origins[0]], static_features=[], as_numpy=True)
    errors, seconds = [], None
    for origin in origins:
        recent = rows[rows["ds"].between(origin - 42 * DAY, origin, "left")]
        ahead = rows[rows["ds"].between(origin, origin + DAY, "left")]
        both = model.predict(24, new_df=recent, X_df=ahead.drop(columns="y")).merge(ahead)
        seconds = seconds or time.perf_counter() - start
        errors += [float((both["forecast"].clip(lower=0) - both["y"]).abs().mean())]
    return {"seconds": seconds, "mae": sum(errors) / len(errors)}


if __name__ == "__main__":
    print(json.dumps({"day_ahead": day_ahead, "panel": panel}[sys.argv[1]](*sys.argv[2:])))
