"""Run the rolling-origin backtest, and save its forecasts and scores."""

from pathlib import Path

from ridecast.config.composer import Composer
from ridecast.config.plan import Plan
from ridecast.config.resolved import Config
from ridecast.forecasting.result_files import result_files
from ridecast.report.deliver import deliver_backtest
from ridecast.series.table import Table
from ridecast.sweeps.folds import backtest_in_pool
from ridecast.system import paths
from ridecast.system.files import replace_folder


def run(root: Path) -> None:
    compute = Plan.make(Composer(root), [], multirun=False).compute
    settings = Config.of_pipeline(root).settings
    backtest = backtest_in_pool(
        root, Table.load(root / paths.TABLE, settings.data), settings, compute
    )
    replace_folder(root / paths.BACKTEST, result_files(backtest))
    print(deliver_backtest(backtest, root / paths.REPORTS))
