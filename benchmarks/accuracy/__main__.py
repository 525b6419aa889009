"""ridecast beside LightGBM and Chronos-2 on five public tables. See docs/benchmarks.md."""

import argparse
import statistics
import time
from functools import partial
from pathlib import Path

import pandas as pd

import ridecast
from benchmarks.accuracy.no_history import scikit_learn_protocol
from benchmarks.accuracy.tables import TABLES
from ridecast.config.plan import Compute
from ridecast.ingest.read import cells_of, read_table
from ridecast.report.terminal import table as as_text
from ridecast.series.rows import times_of
from ridecast.sweeps.folds import map_folds
from ridecast.sweeps.pools import open_pool
lazy from benchmarks.accuracy.peers import run_peers

PRESETS = {"default": [], "fast": ["experiment=fast"]}


def parse_arguments():
    parser = argparse.ArgumentParser("python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="their folder")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--cut", default="0D", help="drop so much from each table's end: 84D, 10h")
    parser.add_argument("--no-peers", action="store_true", help="run ridecast alone")
    return parser.parse_args()


def run_ridecast(rows, source, pool):
    for name, overrides in PRESETS.items():
        start = time.perf_counter()
        scores = ridecast.backtest(
            rows, source.settings(overrides), partial(map_folds, pool)
        ).scores
        yield name, scores, time.perf_counter() - start


def compare(name, arguments, pool):
    """A row for each forecaster."""
    source = TABLES[name]
    data = source.settings().data
    table = read_table(cells_of(source.read(arguments.data / source.file), data), data)
    times = times_of(table.rows)
    table = table.subset(times <= times.max() - pd.Timedelta(arguments.cut))
    results = {}
    for preset, scores, seconds in run_ridecast(table.rows, source, pool):
        results["last week"] = {"mae": scores["seasonal_naive"]["mae"]}
        results[preset] = {"seconds": seconds, "rows": scores["rows"]} | scores["with_future"]
        if preset == "default" and "without_future" in scores:
            results["default, no future covariates"] = scores["without_future"]
    if not arguments.no_peers:
        results |= run_peers(table, source.settings())
    columns = ["rows", "mae", "coverage_80", "coverage_95", "seconds"]
    return pd.DataFrame(results).T[columns].astype(float)


def summarise(results):
    lines, ratios = [], {preset: [] for preset in PRESETS}
    for name, scores in results.items():
        trees, chronos = (scores.filter(like=peer, axis=0) for peer in ("LightGBM", "Chronos"))
        errors = [trees["mae"].min(), chronos["mae"].min()]
        line = [name, *(f"{mae:.2f}" for mae in errors)]
        for preset, (mae, seconds) in scores.loc[list(PRESETS), ["mae", "seconds"]].iterrows():
            ratios[preset] += [mae / min(errors)]
            line += [
                f"{mae:.2f}",
                f"{mae / min(errors):.3f}",
                f"{seconds / trees['seconds'].min():.2f}",
            ]
        lines += [line]
    own = [word for preset in PRESETS for word in (preset, "of best peer", "of LightGBM's time")]
    print(as_text(["", "LightGBM", "Chronos-2", *own], lines))
    for preset, values in ratios.items():
        print(f"{preset}: geometric mean {statistics.geometric_mean(values):.3f} of the best peer")


def main():
    arguments, results = parse_arguments(), {}
    with open_pool(Compute(0, 1000, ""), 3, "ridecast.api") as pool:
        print(f"no_history, scikit-learn's protocol: MAE / 977 = {scikit_learn_protocol():.4f}")
        for name in arguments.tables:
            results[name] = compare(name, arguments, pool)
            print(f"\n{name}\n{results[name].round(3).to_string(na_rep='')}", flush=True)
    own = pd.DataFrame(scores.loc["default"] for scores in results.values())
    pooled = own[["coverage_80", "coverage_95"]].mul(own["rows"], axis=0).sum() / own["rows"].sum()
    print("\nCoverage over all rows: {:.1%} and {:.1%}".format(*pooled))
    if not arguments.no_peers:
        summarise(results)


if __name__ == "__main__":
    main()
