"""Reading a clean file, beside a bare `pandas.read_csv` that parses its dates."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import ridecast
from benchmarks.measuring import measure
from ridecast.report.terminal import table

SIZES = [10**6, 10**7]
ROUNDS = 3
BARE = "import pandas; pandas.read_csv('table.csv', parse_dates=['time'])"


def one_series(rows: int, random: np.random.Generator) -> pd.DataFrame:
    times = pd.date_range("2005", periods=rows, freq="min")
    columns = {"rides": random.poisson(30, rows), "temp": random.normal(10, 8, rows).round(1)}
    return pd.DataFrame({"time": times} | columns)


def stations(rows: int, random: np.random.Generator) -> pd.DataFrame:
    """A row for each of 500 stations, hour after hour."""
    hours = pd.date_range("2022", periods=rows // 500, freq="h")
    names = [f"Station {number}" for number in range(500)]
    index = pd.MultiIndex.from_product([hours, names], names=["time", "station"])
    columns = {
        "rides": random.poisson(30, rows),
        "temp": random.normal(10, 8, len(hours)).round(1).repeat(500),
        "sky": random.choice(["clear", "cloud", "rain"], len(hours)).repeat(500),
    }
    return pd.DataFrame(columns, index).reset_index()


def seconds(read) -> float:
    start = time.perf_counter()
    read()
    return time.perf_counter() - start


def compare(rows: pd.DataFrame, folder: Path) -> list[str]:
    rows.to_csv(path := folder / "table.csv", index=False)
    series, sky = ([name] * (name in rows) for name in ("station", "sky"))
    named = {"series": series, "past": "temp", "categories": sky}
    settings = ridecast.configure(time="time", target="rides", **named)
    inspect = ["-m", "ridecast", "inspect", "table.csv", "--target", "rides"]
    turns = [
        (
            seconds(lambda: pd.read_csv(path, parse_dates=["time"])),
            seconds(lambda: ridecast.read(path, settings)),
            *measure(["-c", BARE], folder),
            *measure(inspect, folder),
        )
        for _ in range(ROUNDS)
    ]
    bare, read, process, bare_peak, command, peak = np.min(turns, axis=0)
    times = [f"{bare:.2f}", f"{read / bare:.2f}", f"{process:.2f}", f"{command / process:.2f}"]
    return [*times, f"{bare_peak:,.0f}", f"{peak:,.0f}"]


def main() -> None:
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for shape in (one_series, stations):
            for size in map(int, sys.argv[1:] or SIZES):
                rows = shape(size, np.random.default_rng(0))
                results += [[shape.__name__, f"{size:,}", *compare(rows, Path(folder))]]
    header = ["read_csv s", "read /", "process s", "inspect /", "pandas MB", "inspect MB"]
    print(table(["table", "rows", *header], results))


if __name__ == "__main__":
    main()
