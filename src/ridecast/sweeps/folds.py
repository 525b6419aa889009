"""Running a backtest's folds in parallel, in the same kind of pool as a sweep's jobs."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ridecast.config.plan import Compute
from ridecast.forecasting.backtest import Backtest, run_backtest
from ridecast.report.terminal import progress_bar
from ridecast.series.table import Table
from ridecast.settings.run import Settings
from ridecast.sweeps.cluster import Pool
from ridecast.sweeps.pools import local_workers, open_pool
from ridecast.system import paths


def backtest_in_pool(root: Path, table: Table, settings: Settings, compute: Compute) -> Backtest:
    checkpoints = None if compute.scheduler else root / paths.CHECKPOINTS
    if not compute.scheduler and local_workers(compute, settings.backtest.folds) == 1:
        # Starting a lone worker would cost a second, and this process would only wait for it.
        return run_backtest(table, settings, _map_here, checkpoints)
    with open_pool(compute, settings.backtest.folds, run_backtest.__module__) as pool:
        return run_backtest(table, settings, partial(map_folds, pool), checkpoints)


def map_folds(pool: Pool, run: Callable[[range], Any], folds: Sequence[range]) -> list[Any]:
    """Return each fold's result, in order. The newest has the most rows, so it starts first."""
    futures = [pool.submit(run, fold) for fold in reversed(folds)]
    return _with_progress((future.result() for future in futures), len(folds))[::-1]


def _map_here(run: Callable[[range], Any], folds: Sequence[range]) -> list[Any]:
    return _with_progress(map(run, folds), len(folds))


def _with_progress(results: Iterable[Any], count: int) -> list[Any]:
    done = []
    with progress_bar(count, "fold") as bar:
        for result in results:
            done.append(result)
            bar.update()
    return done
