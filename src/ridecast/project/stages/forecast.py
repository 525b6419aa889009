"""Forecast the next horizon with the final model."""

from contextlib import nullcontext
from pathlib import Path

from ridecast.config.params import configured_scheduler
from ridecast.forecasting.predict import make_forecast
from ridecast.forecasting.result_files import result_files
from ridecast.forecasting.trained_model import TrainedModel
from ridecast.report.deliver import deliver_forecast
from ridecast.series.table import Table
from ridecast.system import paths
from ridecast.system.files import replace_folder
lazy from ridecast.sweeps.cluster import predicting_on


def run(root: Path) -> None:
    model = TrainedModel.load(root / paths.FINAL_MODEL)
    table = Table.load(root / paths.TABLE, model.settings.data)
    with predicting_on(address) if (address := configured_scheduler(root)) else nullcontext():
        forecast = make_forecast(model, table)
    replace_folder(root / paths.FORECAST, result_files(forecast))
    print(deliver_forecast(forecast, root / paths.REPORTS))
