"""Handing a backtest to the peers, with the same rows, origins, covariates and holidays."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from ridecast.features.working_days import days_of
from ridecast.series.panel import Panel
from ridecast.series.periods import backtest_folds

SCRIPT = Path(__file__).with_name("peers.py")
NEIGHBOURS = {"is_holiday": 0, "before_holiday": 1, "after_holiday": -1}


def run_peers(rows, settings, python):
    panel = Panel(rows, settings)
    table, task = describe(panel)
    with tempfile.TemporaryDirectory() as folder:
        table.to_parquet(Path(folder, "table.parquet"))
        Path(folder, "task.json").write_text(json.dumps(task))
        runner = [python] if python else [os.environ.get("UV", "uv"), "run", "--script"]
        subprocess.run([*runner, SCRIPT, folder], check=True)
        forecasts = pd.read_parquet(Path(folder, "peers.parquet"))
    scored = forecasts.merge(table[["unique_id", "ds", "y"]].dropna())
    scored["error"] = (scored["forecast"].clip(lower=0) - scored["y"]).abs()
    summary = {
        "rows": ("error", "count"),
        "mae": ("error", "mean"),
        "seconds": ("seconds", "first"),
    }
    return scored.groupby("peer", sort=False).agg(**summary).to_dict("index")


def describe(panel):
    """A row for every step from each series' start, and the task as peers.py reads it."""
    data, grid = panel.settings.data, panel.grid
    times = grid.times(np.arange(panel.shape[1]))
    table = pd.MultiIndex.from_product([panel.series, times], names=["unique_id", "ds"]).to_frame(
        index=False
    )
    table["y"] = panel.target.ravel()
    known = [f"covariate_{index}" for index in range(len(data.known))]
    for alias, name in zip(known, data.known, strict=True):
        values = panel.rows[name]
        codes = pd.factorize(values, sort=True)[0] if name in data.categories else values
        table[alias] = panel.spread(codes).ravel()

    years = range(times[0].year - 1, times[-1].year + 2)
    days = pd.to_datetime(list(days_of(data.country, years).holidays))
    for name, shift in NEIGHBOURS.items():
        table[name] = (table["ds"].dt.normalize() + pd.Timedelta(days=shift)).isin(days) * 1.0

    task = {
        "step": grid.step.total_seconds(),
        "horizon": panel.horizon,
        "folds": [
            [str(grid.time(o)) for o in fold[:: panel.horizon]] for fold in backtest_folds(panel)
        ],
        "known": known,
        "calendar": list(NEIGHBOURS),
    }
    return table[table["y"].notna().groupby(table["unique_id"]).cummax()], task
