"""What MLflow runs to load a model. Saved models hold a copy, so it uses only the public API."""

import sys
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException

SOURCE = "ridecast.zip"


class Forecaster:
    def __init__(self, folder: str) -> None:
        sys.path.append(str(Path(folder, "code", SOURCE)))  # last, so an installed ridecast wins
        import ridecast

        self.ridecast, self.model = ridecast, ridecast.load(folder)

    def predict(self, rows: pd.DataFrame, params: dict[str, Any] | None = None) -> pd.DataFrame:
        """From the history's rows, followed by any of the horizon with an empty target."""
        total = (params or {}).get("total", False)
        try:
            return pd.DataFrame(self.ridecast.predict(self.model, rows, total=total).table)
        except self.ridecast.RidecastError as error:  # the server passes on only its own kind
            raise MlflowException.invalid_parameter_value(str(error)) from None


def _load_pyfunc(folder: str) -> Forecaster:
    return Forecaster(folder)
