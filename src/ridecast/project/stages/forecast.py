"""Forecast the next horizon with the final model."""

from pathlib import Path

from ridecast.forecasting.predict import make_forecast
from ridecast.forecasting.result_files import result_files
from ridecast.forecasting.trained_model import TrainedModel
from ridecast.report.deliver import deliver_forecast
from ridecast.series.table import Table
from ridecast.system import paths
from ridecast.system.files import replace_folder


def run(root: Path) -> None:
    model = TrainedModel.load(root / paths.FINAL_MODEL)
    forecast = make_forecast(model, Table.load(root / paths.TABLE, model.settings.data))
    replace_folder(root / paths.FORECAST, result_files(forecast))
    print(deliver_forecast(forecast, root / paths.REPORTS))
