"""Publishing the pipeline's report and final model to MLflow, and fetching models from it."""

import tempfile
from pathlib import Path
from typing import Any

import mlflow
from mlflow.exceptions import MlflowException

from ridecast.forecasting.model_file import SHARED
from ridecast.forecasting.trained_model import TrainedModel
from ridecast.settings.errors import RidecastError, require
from ridecast.system import paths
from ridecast.system.process import uninterrupted
from ridecast.tracking.pipeline_run import link_version, log_backtest, log_final_model
from ridecast.tracking.runs import MODEL_ID, PARENT, Tracker
from ridecast.tracking.store import Store
from ridecast.tracking.versions import Versions, registered_name

FINAL_ID = "mlflow.ridecast.final"
FINAL = "final_model"  # an artifact folder; the one named `model` holds the evaluated model


@uninterrupted()
def publish(
    tracker: Tracker, root: Path, evaluated: str, final: str, scores: dict[str, Any], register: bool
) -> str:
    """Log the report and the final model, and return that model's URI.

    `evaluated` and `final` are model ids. The files go to the run that scored the evaluated model,
    or to a new run if this store has none, as after `dvc pull`.
    """
    client, name = tracker.client, registered_name(tracker)
    found = f"tags.source = 'dvc' and tags.`{MODEL_ID}` = '{evaluated}' and status = 'FINISHED'"
    # A registered version reads its run's files, so those are written once.
    runs = [run for run in tracker.own_runs(found) if run.data.tags.get(FINAL_ID, final) == final]
    tags = {"source": "dvc", MODEL_ID: evaluated}
    run_id = runs[0].info.run_id if runs else tracker.start("pipeline: report", tags)
    client.log_artifact(run_id, str(root / paths.REPORT))
    if not (runs and FINAL_ID in runs[0].data.tags):
        client.log_artifacts(run_id, str(root / paths.FINAL_MODEL), FINAL)
        client.set_tag(run_id, FINAL_ID, final)
    log_backtest(tracker, run_id, scores)
    log_final_model(tracker, run_id, FINAL, final)
    if not runs:
        client.set_terminated(run_id)
    if not register:
        return f"runs:/{run_id}/{FINAL}"

    try:
        client.create_registered_model(name, description="The pipeline's final model.")
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise
    same = client.search_model_versions(f"run_id = '{run_id}' and tags.model_id = '{final}'")
    source = f"{client.get_run(run_id).info.artifact_uri}/{FINAL}"
    versions = same or [client.create_model_version(name, source, run_id, {"model_id": final})]
    link_version(tracker, versions[0])
    return f"models:/{name}/{versions[0].version}"


def fetch_model(root: Path, wanted: str) -> TrainedModel:
    """Load a model by its URI, an alias such as @champion, or its run's name or id."""
    store, uri, parent = Store(root), wanted, None
    if wanted.startswith("@"):
        uri = f"models:/{registered_name(store)}{wanted}"
    elif not wanted.startswith("models:/"):
        name, _, path = wanted[6:].partition("/") if wanted[:6] == "runs:/" else (wanted, "", "")
        try:
            run = store.find(name)
            uri, parent = f"runs:/{run.info.run_id}/{path or 'model'}", run.data.tags.get(PARENT)
        except RidecastError as error:
            hint = f". For the alias, write @{wanted}" * (wanted in Versions(store).aliases())
            raise RidecastError(f"{wanted} is no folder, and {error}{hint}") from None
    with tempfile.TemporaryDirectory() as folder:
        try:
            mlflow.set_tracking_uri(store.address.uri)  # a models:/ URI ignores any argument for it
            if store.registry_uri:
                mlflow.set_registry_uri(store.registry_uri)
            fetched = Path(mlflow.artifacts.download_artifacts(uri, dst_path=folder))
            if parent and store.client.list_artifacts(parent, "model"):  # what its sweep kept once
                store.client.download_artifacts(parent, f"model/{SHARED}", folder)
        except (MlflowException, OSError) as error:
            raise RidecastError(f"there is no model at {wanted}: {error}") from None
        require((fetched / "model.json").exists(), f"there is no ridecast model at {wanted}")
        return TrainedModel.load(fetched)
