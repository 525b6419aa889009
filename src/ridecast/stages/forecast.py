"""Forecast the next horizon."""

from pathlib import Path

import pandas as pd

from ridecast import api
from ridecast.base import project
from ridecast.reporting.forecasts import deliver_forecast


def run(root: Path) -> None:
    forecast = api.predict(
        api.load(root / project.FINAL_MODEL), pd.read_parquet(root / project.TABLE)
    )
    print(deliver_forecast(forecast, root / project.REPORTS))
