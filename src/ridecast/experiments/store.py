"""Opening the MLflow store: the project's SQLite file, or the one at MLFLOW_TRACKING_URI."""

import logging
import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import quote, urlsplit

import requests
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Run

from ridecast.base import project
from ridecast.base.errors import RidecastError, require
from ridecast.base.process import uninterrupted
from ridecast.experiments.owners import OWNER, is_gone

EXPERIMENT = "ridecast"
PATIENCE = 4  # seconds for a server's first answer
PLACES = [
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
]

# It prints the traceback of each database error that it raises, and those get a line of ours.
logging.getLogger("mlflow.store.db.utils").setLevel(logging.CRITICAL)


class Store:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.name = os.environ.get(
            "MLFLOW_EXPERIMENT_NAME", EXPERIMENT
        )  # and the registered model's
        given = os.environ.get("MLFLOW_TRACKING_URI")
        self.uri = given or f"sqlite:///{quote((root / project.STORE).as_posix())}"
        if self.is_server:
            _require_answer(self.uri)
        # Processes that open a new store at once would all migrate it, and all but one crash.
        with FileLock(root / project.LOCKS / "store"), uninterrupted():
            self.client = MlflowClient(self.uri)
            self.experiment_id = self._open_experiment()
            if not given:
                self._follow_a_move()
            self._close_abandoned_runs()

    @property
    def is_server(self) -> bool:
        return self.uri.startswith(("http:", "https:"))

    def runs(self, condition: str = "") -> list[Run]:
        """Newest first."""
        page = self.client.search_runs([self.experiment_id], condition)
        runs = list(page)
        while page.token:
            page = self.client.search_runs([self.experiment_id], condition, page_token=page.token)
            runs += page
        return runs

    def find(self, wanted: str) -> Run:
        """The run with this name, or whose id starts so."""
        found = [
            run
            for run in self.runs()
            if run.info.run_id.startswith(wanted) or run.info.run_name == wanted
        ]
        require(found, f"there is no run {wanted!r}: `ridecast compare` lists them")
        require(len(found) == 1, f"{wanted!r} fits {len(found)} runs: give more of the run's id")
        return found[0]

    def _open_experiment(self) -> str:
        name = self.name
        experiment = self.client.get_experiment_by_name(name)
        if experiment is None:
            artifacts = None if self.is_server else (self.root / project.ARTIFACTS).as_uri()
            kind = {"mlflow.experimentKind": "custom_model_development"}  # opens at training runs
            return self.client.create_experiment(name, artifacts, kind)
        if experiment.lifecycle_stage == "deleted":  # it blocks its name: set it aside, whole
            old = experiment.experiment_id
            self.client.restore_experiment(old)
            self.client.rename_experiment(old, f"{name} (deleted, {old})")
            self.client.delete_experiment(old)
            return self._open_experiment()
        return str(experiment.experiment_id)

    def _close_abandoned_runs(self) -> None:
        running = self.runs("status = 'RUNNING'")
        for run_id in (r.info.run_id for r in running if is_gone(r.data.tags.get(OWNER, ""))):
            if self.client.get_run(run_id).info.status == "RUNNING":  # it may have just finished
                self.client.set_terminated(run_id, "KILLED")

    def _follow_a_move(self) -> None:
        """MLflow stores absolute artifact paths, and has no call to change them."""
        old = self.client.get_experiment(self.experiment_id).artifact_location
        new = (self.root / project.ARTIFACTS).as_uri()
        if old == new or not old.endswith(f"/{project.ARTIFACTS}"):
            return
        with closing(sqlite3.connect(self.root / project.STORE)) as database, database:
            for table, column in PLACES:
                update = f"UPDATE {table} SET {column} = replace({column}, ?, ?)"
                database.execute(update, (old, new))


def _require_answer(server: str) -> None:
    """MLflow itself would wait and retry for minutes. It knows the certificates, though."""
    try:
        with suppress(requests.exceptions.SSLError):
            requests.get(f"{server.rstrip('/')}/health", timeout=PATIENCE, allow_redirects=False)
    except requests.RequestException:
        raise RidecastError(
            f"the MLflow server at {urlsplit(server).netloc.rpartition('@')[2]} does not answer: "
            "start it, or unset MLFLOW_TRACKING_URI to use the project's own store"
        ) from None
