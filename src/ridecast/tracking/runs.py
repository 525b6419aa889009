"""Logging a training's result as an MLflow run, and reading a run's config back."""

import json
import subprocess
import tempfile
import time
from dataclasses import asdict, replace
from pathlib import Path

from mlflow.entities import Metric, Param, Run
from mlflow.exceptions import MlflowException

from ridecast.config.resolved import Config
from ridecast.config.trees import Tree, as_text, flatten, parse_yaml
from ridecast.forecasting.evaluation import METRICS
from ridecast.settings.errors import RidecastError, root_cause
from ridecast.system import paths
from ridecast.system.files import digest, replace_folder, to_json, write_files
from ridecast.system.installed import ARITHMETIC, code_hash
from ridecast.system.process import uninterrupted
from ridecast.tracking.results import Result
from ridecast.tracking.store import OWNER, Store, this_process

# The settings that become a run's params, except the rarely tuned ones. Any changed one does too.
PARAMS = ("seed", "data.target", "forecast.horizon", "split.", "model.", "train.")
RARE = (".dtype", ".output_gain", ".huber_delta", ".quantile", ".draws", ".clip", ".warmup")

# The UI hides tags under `mlflow.`, which suits those that only ridecast reads.
ROWS = "mlflow.ridecast.rows"  # a hash of the rows that were trained and scored on
SETTINGS = "mlflow.ridecast.settings"  # a hash of all settings except the seed
CODE_HASH = "mlflow.ridecast.code"
MODEL_ID = "mlflow.ridecast.model"
MILESTONES = "mlflow.ridecast.milestones"
PARENT = "mlflow.parentRunId"
NOTE = "mlflow.note.content"
NETWORK_MAE = "valid_mae_network"  # a metric of runs in which the network does not stand alone
LEAK, PRUNED = "leak", "pruned"
WINNER = "winner"  # a tag of a sweep's parent run: the best values of what the sweep varied


class Tracker(Store):
    """A store that also writes runs, each tagged with the code and process that made it."""

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self._kept: set[tuple[str, str]] = set()
        self.provenance = _git_tags(self.root) | {
            "mlflow.source.name": "ridecast",
            CODE_HASH: code_hash(ARITHMETIC),
            OWNER: this_process(),
        }

    def start(self, name: str, tags: dict[str, str]) -> str:
        run = self.client.create_run(self.experiment_id, tags=self.provenance | tags, run_name=name)
        if self.artifacts:
            self.artifacts.place_new_run(run.info)
        return str(run.info.run_id)

    @uninterrupted()
    def log(self, result: Result, name: str, tags: dict[str, str]) -> str:
        """Log a result as a new run and return its id. If MLflow fails, save the files locally."""
        try:
            run_id = self.start(name, _tags(result) | tags)
            self.client.log_batch(run_id, _metrics(result), _params(result.config))
            files = result.plots | result.files
            if PARENT in tags:
                self._keep_once(tags[PARENT], {name: files.pop(name) for name in result.shared})
            self.log_files(run_id, files)
            self.client.set_terminated(run_id)  # last, so that only a whole run is FINISHED
        except (MlflowException, OSError) as error:
            folder = self.root / paths.UNLOGGED / digest(result.files["model/model.json"])[:8]
            replace_folder(folder, result.plots | result.files)
            message = f"cannot log to MLflow, so the run is in {folder}: {root_cause(error)}"
            raise RidecastError(message) from None
        return run_id

    @uninterrupted()
    def log_failure(self, name: str, cause: str, tags: dict[str, str]) -> None:
        self.client.set_terminated(self.start(name, tags | {NOTE: cause}), "FAILED")

    def update_metrics(self, run_id: str, values: dict[str, float]) -> None:
        """Log only the values that are new or changed, as MLflow charts a repeat as a curve."""
        now, logged = int(time.time() * 1000), self.client.get_run(run_id).data.metrics
        changed = {key: value for key, value in values.items() if logged.get(key) != value}
        self.client.log_batch(run_id, [Metric(key, one, now, 0) for key, one in changed.items()])

    def log_files(self, run_id: str, files: dict[str, bytes]) -> None:
        with tempfile.TemporaryDirectory() as folder:
            write_files(Path(folder), files)
            self.client.log_artifacts(run_id, folder)

    def _keep_once(self, parent: str, files: dict[str, bytes]) -> None:
        """Log the files that a sweep's jobs have alike to its parent run, each only once."""
        if new := {name: one for name, one in files.items() if (parent, name) not in self._kept}:
            self.log_files(parent, new)
            self._kept |= {(parent, name) for name in new}

    def children(self, parent: str) -> list[Run]:
        return self.runs(f"tags.`{PARENT}` = '{parent}'")

    def config_of(self, run: Run) -> Tree:
        with tempfile.TemporaryDirectory() as folder:
            try:
                path = self.client.download_artifacts(run.info.run_id, "config.yaml", folder)
            except MlflowException, OSError:
                raise RidecastError(f"run {run.info.run_id[:8]} has lost its config.yaml") from None
            return parse_yaml(Path(path).read_bytes(), "the run's config.yaml")


def _tags(result: Result) -> dict[str, str]:
    settings = result.config.settings
    tags = {
        "data_hash": result.data_hash,
        ROWS: result.rows_hash,
        SETTINGS: digest(to_json(asdict(replace(settings, seed=0)))),
    }
    if settings.features.fit_on_all_rows:
        tags[LEAK] = "scaled over all rows, test rows included"
    if result.milestones:
        tags[MILESTONES] = json.dumps(result.milestones)
    if result.pruned:
        tags[PRUNED] = f"after epoch {len(result.curves.train_loss)}"
    return tags


def _params(config: Config) -> list[Param]:
    settings = flatten(asdict(config.settings))
    usual = {key for key in settings if key.startswith(PARAMS) and not key.endswith(RARE)}
    shown = {key: value for key, value in settings.items() if key in usual or key in config.changes}
    shown |= {group: config.choices[group] or "default" for group in ("experiment", "features")}
    shown["forecast.models"] = config.settings.models
    return [Param(key, as_text(value)) for key, value in shown.items()]


def _metrics(result: Result) -> list[Metric]:
    now, metrics = int(time.time() * 1000), []
    for period, scores in result.metrics.items():
        metrics += [Metric(f"{period}_{key}", scores[key], now, 0) for key in METRICS]
        by_model = scores.get("by_model", {})
        metrics += [
            Metric(f"{period}_mae_{kind}", one["mae"], now, 0) for kind, one in by_model.items()
        ]
    metrics += [Metric(f"weight_{kind}", weight, now, 0) for kind, weight in result.weights.items()]
    for key in ("train_loss", "valid_loss"):
        curve = getattr(result.curves, key)
        metrics += [Metric(key, loss, now, epoch) for epoch, loss in enumerate(curve, start=1)]
    return metrics


def _git_tags(root: Path) -> dict[str, str]:
    def git(*arguments: str) -> str:
        done = subprocess.run(["git", *arguments], cwd=root, capture_output=True, check=False)
        return done.stdout.decode(errors="replace").strip() if done.returncode == 0 else ""

    if not (commit := git("rev-parse", "HEAD")):
        return {}
    changed = git("--no-optional-locks", "status", "--porcelain", "conf", "src", "params.yaml")
    dirty = "true" if changed else "false"
    return {"mlflow.source.git.commit": commit, "mlflow.source.git.dirty": dirty}
