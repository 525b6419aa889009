"""Forecast the newest folds, each from its own past."""

from pathlib import Path

from ridecast.base import project
from ridecast.config.composer import Composer
from ridecast.config.plan import Plan
from ridecast.config.resolved import Config
from ridecast.data.table import load_table
from ridecast.experiments.folds import run_backtest


def run(root: Path) -> None:
    compute = Plan.make(Composer(root), [], multirun=False).compute
    table, settings = load_table(root / project.TABLE), Config.of_pipeline(root).settings
    run_backtest(root, table, settings, compute, root / project.REPORTS)
