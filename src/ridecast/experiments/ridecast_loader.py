"""What MLflow runs to load a model. Saved models hold a copy, so it uses only the public API."""

import logging
import sys
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException

lazy import ridecast  # once the source in the model's folder is on the path

SOURCE = "ridecast.zip"


class Forecaster:
    def __init__(self, folder: str) -> None:
        sys.path.append(str(Path(folder, "code", SOURCE)))  # last, so an installed ridecast wins
        self.model = ridecast.load(folder)

    def predict(self, rows: pd.DataFrame, params: dict[str, Any] | None = None) -> pd.DataFrame:
        """From the history's rows, followed by any of the horizon with an empty target."""
        params = params or {}
        try:
            forecast = ridecast.predict(self.model, rows, total=params.get("total", False))
        except ridecast.RidecastError as error:  # the server passes on only its own kind
            raise MlflowException.invalid_parameter_value(str(error)) from None
        for note in forecast.notes:
            logging.getLogger("ridecast").warning(note)
        table: pd.DataFrame = forecast.table
        return table.assign(notes=" ".join(forecast.notes)) if params.get("notes") else table


def _load_pyfunc(folder: str) -> Forecaster:
    return Forecaster(folder)
