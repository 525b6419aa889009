"""A backtest with its folds spread like a sweep's jobs."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from ridecast.base import project
from ridecast.base.settings import Settings
from ridecast.config.plan import Compute
from ridecast.experiments.pools import Pool, open_pool
from ridecast.forecasting import backtesting
from ridecast.reporting.forecasts import deliver_backtest
from ridecast.reporting.terminal import progress_bar


def run_backtest(
    root: Path, table: pd.DataFrame, settings: Settings, compute: Compute, folder: Path
) -> None:
    checkpoints = None if compute.scheduler else root / project.CHECKPOINTS
    with open_pool(compute, settings.backtest.folds, backtesting.__name__) as pool:
        backtest = backtesting.backtest(table, settings, partial(map_folds, pool), checkpoints)
    print(deliver_backtest(backtest, folder))


def map_folds(pool: Pool, run: Callable[[range], Any], folds: Sequence[range]) -> list[Any]:
    # The newest has the most rows, so it starts first.
    futures = [pool.submit(run, fold) for fold in reversed(folds)]
    results = []
    with progress_bar(len(folds), "fold") as bar:
        for future in futures:
            results.append(future.result())
            bar.update()
    return results[::-1]
