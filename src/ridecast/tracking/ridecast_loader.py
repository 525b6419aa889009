"""The module that MLflow runs to load and serve a ridecast model.

Each saved model holds a copy, which may meet a later ridecast, so it uses only the public API.
"""

import logging
import sys
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import Model, utils
from mlflow.pyfunc import scoring_server

lazy import ridecast  # once the source in the model's folder is on the path

_own_schemas: list[object] = []  # the input schemas of the ridecast models loaded so far
_parse_for_other_models = scoring_server.parse_csv_input
_check_for_other_models: Any = getattr(utils, "_enforce_named_col_schema", None)


class ServedModel:
    def __init__(self, folder: str) -> None:
        sys.path.append(str(Path(folder, "code/ridecast.zip")))  # last, so an installed one wins
        self.model = ridecast.load(folder)

    def predict(self, rows: pd.DataFrame, params: dict[str, Any] | None = None) -> pd.DataFrame:
        """Forecast from rows of history. Rows after them with no target give future covariates."""
        params = params or {}
        try:
            forecast = ridecast.predict(self.model, rows, total=params.get("total", False))
        except ridecast.RidecastError as error:  # the server shows only MLflow's own errors
            raise MlflowException.invalid_parameter_value(str(error)) from None
        for note in forecast.notes:
            logging.getLogger("ridecast").warning(note)
        table: pd.DataFrame = forecast.totals if params.get("totals") else forecast.table
        return table.assign(notes=" ".join(forecast.notes)) if params.get("notes") else table


def _parse_csv(csv_input: Any, schema: Any = None) -> Any:
    """Hand a ridecast model the cells of a CSV request as they are written.

    MLflow's server would read `001` as 1, and `NA` or `None` as no value. It has no setting for
    that: strings in the signature fix only the first, and make it refuse a DataFrame of numbers.
    """
    if schema not in _own_schemas:
        return _parse_for_other_models(csv_input, schema)
    try:
        return pd.read_csv(csv_input, dtype=str, keep_default_na=False, na_values=[""])
    except ValueError as error:
        raise MlflowException.invalid_parameter_value(f"cannot read the CSV: {error}") from None


def _check_columns(pf_input: pd.DataFrame, input_schema: Any) -> Any:
    """Spare a ridecast model MLflow's check, cell by cell, that each value is of any type at all.

    It would take most of a large request's time.
    """
    if input_schema not in _own_schemas:
        return _check_for_other_models(pf_input, input_schema)
    return pf_input[input_schema.input_names()]


def _load_pyfunc(folder: str) -> ServedModel:
    _own_schemas.append(Model.load(folder).get_input_schema())
    # Neither is public: see test_mlflow_internals.py.
    scoring_server.parse_csv_input, utils._enforce_named_col_schema = _parse_csv, _check_columns
    return ServedModel(folder)
