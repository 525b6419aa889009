"""ridecast's side of what peer.py times. It prints its figures as JSON."""

import json
import sys
import time
import timeit

import pandas as pd

import ridecast
from ridecast.series.rows import TARGET, times_of


def day_ahead(path, model):
    """From raw rows, as the API is documented, and the whole history."""
    rows, model = pd.read_csv(path), ridecast.load(model)
    times = timeit.repeat(
        lambda: ridecast.predict(model, rows[:-24], rows[-24:]), number=1, repeat=20
    )
    return {"seconds": min(times)}


def panel(path, days, *overrides):
    start = time.perf_counter()
    columns = {"time": "time", "target": "rides", "series": "station", "known": ["temp", "rain"]}
    settings = ridecast.configure(**columns, overrides=overrides)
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
    print(json.dumps({"day_ahead": day_ahead, "panel": panel}[sys.argv[1]](*sys.argv[2:])))
