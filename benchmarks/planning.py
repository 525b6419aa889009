"""Totals and groups, beside direct forecasts and MinT. See docs/benchmarks.md."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
lazy from hierarchicalforecast.core import HierarchicalReconciliation
lazy from hierarchicalforecast.methods import MinTrace
lazy from hierarchicalforecast.utils import aggregate
lazy from statsforecast import StatsForecast, models

import ridecast
from ridecast.report.terminal import table as as_text

YEAR = pd.Timedelta(days=364)
QUARTERS, WINDOWS = 8, 2
MINT_METHODS = ("mint_shrink", "wls_var", "wls_struct", "ols")


def backtest(rows, *overrides, **options):
    columns = {"time": "time", "target": "y", "series": "series"}
    return ridecast.backtest(rows, ridecast.configure(**columns, **options, overrides=overrides))


def pasta(rows):
    """One fit, and then 26 origins of 14 days with the promotions known."""

    def run(rows, *overrides):
        protocol = ["backtest.folds=1", "backtest.fold=364d", "forecast.quantiles=0.9"]
        return backtest(rows, *protocol, *overrides, known="promo", horizon="14d", country="IT")

    def directly(names):
        sums = rows.assign(series=names).groupby(["series", "time"], as_index=False)
        return run(sums.agg(y=("y", "sum"), promo=("promo", "mean")))

    def line(name, result, is_wanted=lambda names: names.notna()):
        steps, totals = (one[is_wanted(one["series"])] for one in (result.table, result.totals))
        totals = totals.dropna(subset="actual")
        errors = [(one["forecast"] - one["actual"]).abs().mean() for one in (steps, totals)]
        shares = [
            totals["mean"].sum() / totals["actual"].sum(),
            (totals["actual"] <= totals["quantile_0.9"]).mean(),
            totals["actual"].between(totals["lower_80"], totals["upper_80"]).mean(),
        ]
        return [name, *(f"{one:.2f}" for one in errors), *(f"{one:.1%}" for one in shares)]

    rows = rows.assign(brand=rows["series"].str[:2])
    grouped = run(rows, "forecast.groups=brand", "forecast.total=true")
    lines = [
        line("items, without groups", run(rows)),
        line("items", grouped, lambda names: names.isin(rows["series"])),
        line("brands", grouped, lambda names: names.str.startswith("brand=")),
        line("brands, directly", directly(rows["brand"])),
        line("the shop", grouped, lambda names: names == "total"),
        line("the shop, directly", directly("shop")),
    ]
    header = ["MAE of a day", "of a total", "means over sales", "up to quantile 0.9", "in 80%"]
    print(as_text(["pasta_daily", *header], lines), flush=True)


def mint(past):
    """Return ETS's forecasts of all levels under each method of reconciliation."""
    rows = past.rename(columns={"time": "ds"}).assign(all="total")
    sums, summing, tags = aggregate(rows, [["all"], ["all", "state"], ["all", "state", "series"]])
    engine = StatsForecast([models.AutoETS(season_length=4)], "QS")
    base = engine.forecast(QUARTERS, sums, fitted=True)
    reconciler = HierarchicalReconciliation([MinTrace(method) for method in MINT_METHODS])
    found = reconciler.reconcile(base, tags, summing, engine.forecast_fitted_values())
    parts = found["unique_id"].str.split("/", n=2)
    names = parts.str[-1].mask(parts.str.len() == 2, "state=" + parts.str[-1])
    found = found.set_index([names.rename("series"), found["ds"].rename("time")])
    return found.filter(like="MinTrace").set_axis(MINT_METHODS, axis=1)


def tourism(rows):
    """Two windows of 8 quarters, with a refit before each."""
    protocol = [f"backtest.folds={WINDOWS}", "backtest.fold=2y"]
    own = backtest(rows, *protocol, "forecast.groups=state", "forecast.total=true", horizon="2y")
    peer = pd.concat(mint(rows[rows["time"] < origin]) for origin in own.table["origin"].unique())
    found = own.table.join(peer, ["series", "time"]).rename(columns={"forecast": "ridecast"})
    names = found["series"]
    levels = np.select(
        [names == "total", found["state"] == names.str[6:]], ["total", "states"], "regions"
    )
    errors = found[["ridecast", "mean", *MINT_METHODS]].sub(found["actual"], axis=0)
    for name, scores in {
        "MAE": errors.abs().groupby(levels).mean(),
        "RMSE": (errors**2).groupby(levels).mean() ** 0.5,
    }.items():
        lines = [[level, *(f"{one:.2f}" for one in row)] for level, *row in scores.itertuples()]
        print(as_text([f"tourism_quarterly, {name}", *scores], lines))


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.planning", description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data/suite"))
    parser.add_argument("--tables", nargs="+", choices=["pasta", "tourism"])
    parser.add_argument("--earlier", type=int, default=0, help="go back by so many scored periods")
    arguments = parser.parse_args()
    tasks = {
        "pasta": (pasta, "pasta_daily", YEAR),
        "tourism": (tourism, "tourism_quarterly", pd.DateOffset(months=3 * QUARTERS * WINDOWS)),
    }
    for run, name, period in map(tasks.get, arguments.tables or tasks):
        rows = pd.read_csv(arguments.data / f"{name}.csv.gz", parse_dates=["time"])
        run(rows[rows["time"] <= rows["time"].max() - arguments.earlier * period])


if __name__ == "__main__":
    main()
