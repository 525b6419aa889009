"""mlforecast with LightGBM, timed as `race.py` times ridecast. It prints its figures as JSON."""

import json
import sys
import time
import timeit

import pandas as pd

from benchmarks.accuracy.peers import forecaster

HOUR, DAY = pd.Timedelta(hours=1), pd.Timedelta(days=1)
NAMES = {"station": "unique_id", "time": "ds", "rides": "y"}


def day_ahead(path):
    """With the recursive model's own stored history, which is its quickest way."""
    rows = pd.read_csv(path, parse_dates=["dteday"])
    rows.index = pd.Index(rows["dteday"] + pd.to_timedelta(rows["hr"], "h"), name="ds")
    known = ["holiday", "workingday", "temp", "atemp", "hum", "windspeed", "weathersit"]
    rows = rows[known].assign(y=rows["cnt"]).asfreq("h").ffill().reset_index().assign(unique_id=0)
    model = forecaster(HOUR, 1, "l1").fit(rows[:-24], static_features=[])
    future = rows[-24:].drop(columns="y")
    return {
        "seconds": min(timeit.repeat(lambda: model.predict(24, X_df=future), number=1, repeat=20))
    }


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
