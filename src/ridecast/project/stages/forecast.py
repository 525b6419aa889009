"""Forecast the next horizon with the final model."""

from pathlib import Path

from ridecast.forecasting.result_files import result_files
from ridecast.forecasting.trained_model import TrainedModel
from ridecast.live.archive import PIPELINE
from ridecast.project.issuing import issue_forecast
from ridecast.report.deliver import deliver_forecast
from ridecast.report.sums import Sums
from ridecast.series.table import Table
from ridecast.system import paths
from ridecast.system.files import replace_folder


def run(root: Path) -> None:
    model = TrainedModel.load(root / paths.FINAL_MODEL)
    table = Table.load(root / paths.TABLE, model.settings.data)
    forecast = issue_forecast(root, PIPELINE, model, table)
    sums = result_files(Sums.of(forecast, table))
    sums = {f"{Sums.FOLDER}/{name}": content for name, content in sums.items()}
    replace_folder(root / paths.FORECAST, result_files(forecast) | sums)
    print(deliver_forecast(forecast, root / paths.REPORTS))
