"""The model of a tracked run."""

import tempfile
from pathlib import Path

from mlflow.exceptions import MlflowException

from ridecast.base.errors import RidecastError
from ridecast.experiments.store import Store
from ridecast.forecasting.model import Model
from ridecast.forecasting.model_file import load_model


def model_of_run(root: Path, wanted: str) -> Model:
    """By the run's name, the start of its id, or its URI: runs:/ID/model."""
    store = Store(root)
    try:
        run = store.find(wanted.removeprefix("runs:/").removesuffix("/model"))
    except RidecastError as error:
        raise RidecastError(f"{wanted} is no folder, and {error}") from None
    with tempfile.TemporaryDirectory() as folder:
        try:
            return load_model(
                Path(store.client.download_artifacts(run.info.run_id, "model", folder))
            )
        except (MlflowException, OSError):
            raise RidecastError(f"run {wanted} holds no model") from None
