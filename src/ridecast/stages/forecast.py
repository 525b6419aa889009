"""Forecast the next horizon."""

from pathlib import Path

from ridecast import api
from ridecast.base import project
from ridecast.data.table import load_table
from ridecast.reporting.forecasts import deliver_forecast


def run(root: Path) -> None:
    forecast = api.predict(api.load(root / project.FINAL_MODEL), load_table(root / project.TABLE))
    print(deliver_forecast(forecast, root / project.REPORTS))
