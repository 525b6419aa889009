"""A retailer's table from Parquet to forecast and totals, beside mlforecast with LightGBM.

The table is made up, in the size of the M5 competition's. See docs/benchmarks.md.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
lazy from lightgbm import LGBMRegressor
lazy from mlforecast import MLForecast
lazy from mlforecast.lag_transforms import RollingMean

from benchmarks.measuring import measure
from ridecast.report.terminal import table as as_text
lazy import ridecast

STORES, ITEMS, DEPARTMENTS, DAYS, HORIZON = 10, 3049, 7, 1941, 28
GROUPS = ["store", "department"]
PEER_DAYS = 365
PEERS = {
    f"{trees} trees, {objective}": (trees, objective)
    for trees, objective in [(100, "poisson"), (100, "l1"), (800, "poisson")]
}


def sales(items):
    """Mostly sparse counts with a week, a year and drifting levels. Some items start late."""
    random, days = np.random.default_rng(0), pd.date_range("2011-01-29", periods=DAYS + HORIZON)
    season = (1 + 0.3 * (days.day_of_week > 4)) * (
        1 + 0.1 * np.cos(days.day_of_year.to_numpy() / 58)
    )
    drift = np.exp(random.normal(0, 0.012, (items, len(days))).cumsum(axis=1))
    starts = random.integers(-DAYS, DAYS - 200, (items, 1))
    rates = (
        random.lognormal(-0.7, 1.2, (items, 1)) * drift * season * (np.arange(len(days)) >= starts)
    )
    sold = [
        random.poisson(size * rates).astype(np.int16) for size in random.uniform(0.5, 2, STORES)
    ]
    store, item, day = np.indices((STORES, items, len(days)), np.int16).reshape(3, -1)

    def named(codes, noun):
        return pd.Categorical.from_codes(codes, [f"{noun}_{n:04}" for n in range(codes.max() + 1)])

    keys = {"store": named(store, "store"), "item": named(item, "item")}
    keys["department"] = named(item % DEPARTMENTS, "department")
    return pd.DataFrame(keys | {"date": days[day], "sold": np.ravel(sold)})


def with_ridecast(path):
    grouping = [f"forecast.groups=[{','.join(GROUPS)}]", "forecast.total=true"]
    columns = {"time": "date", "target": "sold", "series": ["store", "item"]}
    settings = ridecast.configure(
        **columns, horizon="28d", overrides=["experiment=fast", *grouping]
    )
    rows = ridecast.read(path, settings)
    forecast = ridecast.predict(ridecast.fit(rows, settings), rows)
    return forecast.table.dropna(subset="item").rename(columns={"time": "date"}), forecast.totals


def lightgbm(rows, trees, objective):
    """Recursive, with lags, rolling means, the calendar and any static columns."""
    model = LGBMRegressor(
        objective=objective, n_estimators=trees, learning_rate=min(40 / trees, 0.2), verbose=-1
    )
    means = {1: [RollingMean(7), RollingMean(28)], 7: [RollingMean(28)]}
    calendar = ["dayofweek", "day", "month"]
    engine = MLForecast({"forecast": model}, "D", [1, 7, 14, 28], means, calendar, num_threads=2)
    return engine.fit(rows, "series", "date", "sold")


def with_lightgbm(path, variant):
    last = pd.read_parquet(path, columns=["date"])["date"].max()
    rows = pd.read_parquet(path, filters=[("date", ">", last - pd.Timedelta(days=PEER_DAYS))])
    rows["series"] = rows.groupby(["store", "item"]).ngroup()
    keys = rows.drop_duplicates("series")[["series", "item", *GROUPS]]
    found = lightgbm(rows.drop(columns="item"), *variant).predict(HORIZON).merge(keys)
    return found, pd.concat(found.groupby(key)["forecast"].sum() for key in ["series", *GROUPS])


def error_on_pasta(path):
    """The MAE of the timed settings in the last ten windows of 28 days, fitted before them."""
    rows = pd.read_csv(path, parse_dates=["time"]).rename(columns={"time": "date", "y": "sold"})
    rows = rows[["series", "date", "sold"]]
    protocol = ["experiment=fast", "backtest.folds=1", "backtest.fold=280d"]
    columns = {"time": "date", "target": "sold", "series": "series"}
    own = ridecast.backtest(rows, ridecast.configure(**columns, horizon="28d", overrides=protocol))
    origins, errors = own.table["origin"].unique(), {"ridecast": own.scores["with_future"]["mae"]}
    daily = rows.pivot(index="date", columns="series", values="sold").asfreq("D").fillna(0)
    daily = daily.stack().rename("sold").reset_index()  # it needs the closed days too
    for name, variant in PEERS.items():
        engine = lightgbm(daily[daily["date"] < origins[0]], *variant)
        found = pd.concat(
            engine.predict(HORIZON, new_df=daily[daily["date"] < at]) for at in origins
        )
        errors[name] = mae(found.merge(rows))
    return errors


def mae(rows):
    return (rows["forecast"] - rows["sold"]).abs().mean()


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.retailer", description=__doc__)
    parser.add_argument("--items", type=int, default=ITEMS, help="in each of ten stores")
    parser.add_argument("--data", type=Path, default=Path("../shared/data/suite"))
    parser.add_argument("--only", choices=["ridecast", *PEERS], help="run this alone, on --folder")
    parser.add_argument("--folder", type=Path)
    arguments = parser.parse_args()
    if name := arguments.only:
        path = arguments.folder / "sales.parquet"
        found, _ = with_lightgbm(path, PEERS[name]) if name in PEERS else with_ridecast(path)
        found[["store", "item", "date", "forecast"]].to_parquet(arguments.folder / "found.parquet")
        return

    lines, on_pasta = [], error_on_pasta(arguments.data / "pasta_daily.csv.gz")
    with tempfile.TemporaryDirectory() as folder:
        rows = sales(arguments.items)
        is_past = rows["date"] < rows["date"][DAYS]
        rows[is_past].to_parquet(Path(folder, "sales.parquet"), index=False)
        rows = rows[~is_past]
        for name in ["ridecast", *PEERS]:
            command = ["-m", "benchmarks.retailer", "--only", name, "--folder", folder]
            seconds, megabytes = measure(command, Path())
            error = mae(pd.read_parquet(Path(folder, "found.parquet")).merge(rows))
            lines += [
                [
                    name,
                    f"{seconds:.0f}",
                    f"{megabytes:,.0f}",
                    f"{error:.3f}",
                    f"{on_pasta[name]:.3f}",
                ]
            ]
    print(as_text(["", "seconds", "peak MB", "MAE", "MAE on pasta_daily"], lines))


if __name__ == "__main__":
    main()
