"""What the pipeline's last stage adds to its run: backtest scores, and the final model's entry.

Each function may be called again for the same run, and then adds nothing twice.
"""

import json
from collections.abc import Mapping
from typing import Any

from mlflow.entities import LoggedModel, LoggedModelOutput, Metric
from mlflow.entities.model_registry import ModelVersion

from ridecast.forecasting.calibration import WITH_FUTURE
from ridecast.tracking.runs import NOTE, Tracker

PREFIX = "backtest_"
SCORES = ("mae", "rmse", "mase", "bias", "quantile_loss", "coverage_80", "coverage_95")
REGISTERED_AS = "mlflow.modelVersions"  # the tag from which the Models page links to the registry


def log_backtest(tracker: Tracker, run_id: str, scores: Mapping[str, Any]) -> None:
    """Log the scores of reports/backtest.json: the model's, and each baseline's MAE."""
    metrics = {key: scores[WITH_FUTURE].get(key) for key in SCORES}
    for name, other in scores.items():
        if name != WITH_FUTURE and isinstance(other, Mapping):
            metrics[f"mae_{name}"] = other.get("mae")
    known = {PREFIX + key: value for key, value in metrics.items() if value is not None}
    tracker.update_metrics(run_id, known)


def log_final_model(tracker: Tracker, run_id: str, folder: str, final_id: str) -> None:
    """List the model in a run's artifact `folder` on the experiment's Models page.

    The entry shows the run's params and backtest scores, so call `log_backtest` first.
    """
    client, run = tracker.client, tracker.client.get_run(run_id)
    model = _logged_model(tracker, run_id)
    if model is None:
        note = f"The pipeline's final model, trained on all rows. Load `runs:/{run_id}/{folder}`."
        model = client.create_logged_model(
            tracker.experiment_id, f"final-{final_id[:8]}", run_id, {NOTE: note}, run.data.params
        )
    if tracker.artifacts:
        tracker.artifacts.place_logged_model(model, f"{run.info.artifact_uri}/{folder}")
    if not (run.outputs and run.outputs.model_outputs):
        client.log_outputs(run_id, [LoggedModelOutput(model.model_id, step=0)])
    # With the time of the run's own point, MLflow adds no second one to the run.
    metrics = [
        Metric(key, value, _logged_at(tracker, run_id, key), 0, model_id=model.model_id)
        for key, value in run.data.metrics.items()
        if key.startswith(PREFIX)
    ]
    client.log_batch(run_id, metrics)
    client.finalize_logged_model(model.model_id, "READY")


def link_version(tracker: Tracker, version: ModelVersion) -> None:
    """Link a run's entry on the Models page to that model's version in the registry."""
    if version.run_id and (model := _logged_model(tracker, version.run_id)):
        link = [{"name": version.name, "version": version.version}]
        tracker.client.set_logged_model_tags(model.model_id, {REGISTERED_AS: json.dumps(link)})


def _logged_at(tracker: Tracker, run_id: str, key: str) -> int:
    return max(int(point.timestamp) for point in tracker.client.get_metric_history(run_id, key))


def _logged_model(tracker: Tracker, run_id: str) -> LoggedModel | None:
    found = tracker.client.search_logged_models(
        [tracker.experiment_id], f"source_run_id = '{run_id}'"
    )
    return found[0] if found else None
