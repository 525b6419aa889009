"""Running a backtest's folds in parallel, in the same kind of pool as a sweep's jobs."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ridecast.config.plan import Compute
from ridecast.forecasting.backtest import Backtest, run_backtest
from ridecast.report.terminal import progress_bar
from ridecast.series.table import Table
from ridecast.settings.run import Settings
from ridecast.sweeps.cluster import Pool
from ridecast.sweeps.pools import open_pool
from ridecast.system import paths


def backtest_in_pool(root: Path, table: Table, settings: Settings, compute: Compute) -> Backtest:
    checkpoints = None if compute.scheduler else root / paths.CHECKPOINTS
    with open_pool(compute, settings.backtest.folds, run_backtest.__module__) as pool:
        return run_backtest(table, settings, partial(map_folds, pool), checkpoints)


def map_folds(pool: Pool, run: Callable[[range], Any], folds: Sequence[range]) -> list[Any]:
    """Return each fold's result, in order. The newest has the most rows, so it starts first."""
    futures = [pool.submit(run, fold) for fold in reversed(folds)]
    results = []
    with progress_bar(len(folds), "fold") as bar:
        for future in futures:
            results.append(future.result())
            bar.update()
    return results[::-1]
