"""Opening the MLflow store, finding its runs, and closing those whose process has died."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Experiment, Run
from mlflow.exceptions import MlflowException

from ridecast.settings.errors import require
from ridecast.system import paths
from ridecast.system.process import uninterrupted
from ridecast.tracking.addresses import Address
from ridecast.tracking.artifacts import Artifacts

OWNER = "mlflow.ridecast.owner"  # the tag that names the process writing a run


class Store:
    """A project's MLflow experiment, in its own SQLite file or at MLFLOW_TRACKING_URI."""

    def __init__(self, root: Path) -> None:
        self.root = root = paths.real_project(root)  # not the copy that a DVC experiment runs in
        self.name = os.environ.get("MLFLOW_EXPERIMENT_NAME", "ridecast")  # names the model too
        given, registry = (os.environ.get(f"MLFLOW_{of}_URI") for of in ("TRACKING", "REGISTRY"))
        self.address = address = Address.of(given or f"sqlite:///{paths.STORE}", root)
        self.registry_uri = Address.of(registry, root).uri if registry else None
        address.require_answer()
        self.artifacts = Artifacts(address, root) if address.is_database else None
        # Processes that open a new store at once would all migrate it, and all but one crash.
        lock = f"{address.file}.lock" if given and address.file else root / paths.LOCKS / "store"
        with FileLock(lock), uninterrupted():
            self.client = MlflowClient(address.uri, self.registry_uri)
            with _explaining_sign_in(address):
                experiment = self._open_experiment()
            self.experiment_id = str(experiment.experiment_id)
            if self.artifacts:
                self.artifacts.follow_moves(experiment)
            self._close_abandoned_runs()

    def runs(self, condition: str = "") -> list[Run]:
        """Return the runs that match an MLflow filter, newest first."""
        page = self.client.search_runs([self.experiment_id], condition)
        runs = list(page)
        while page.token:
            page = self.client.search_runs([self.experiment_id], condition, page_token=page.token)
            runs += page
        return runs

    def own_runs(self, condition: str) -> list[Run]:
        """Return the matching runs, except those whose files are in another project's folder."""
        runs, folder = self.runs(condition), self.artifacts
        return [run for run in runs if not (folder and folder.is_elsewhere(run.info.artifact_uri))]

    def find(self, wanted: str) -> Run:
        """Return the one run that has this name, or whose id starts with this text."""
        runs = self.runs()
        found = [r for r in runs if r.info.run_id.startswith(wanted) or r.info.run_name == wanted]
        require(found, f"there is no run {wanted!r}: `ridecast compare` lists them")
        require(len(found) == 1, f"{wanted!r} fits {len(found)} runs: give more of the run's id")
        return found[0]

    def _open_experiment(self) -> Experiment:
        name = self.name
        experiment = self.client.get_experiment_by_name(name)
        if experiment is None:
            artifacts = self.artifacts.uri if self.artifacts else None
            kind = {"mlflow.experimentKind": "custom_model_development"}  # opens at training runs
            return self.client.get_experiment(self.client.create_experiment(name, artifacts, kind))
        if experiment.lifecycle_stage == "deleted":  # it still holds the name, so rename it
            old = experiment.experiment_id
            self.client.restore_experiment(old)
            self.client.rename_experiment(old, f"{name} (deleted, {old})")
            self.client.delete_experiment(old)
            return self._open_experiment()
        return experiment

    def _close_abandoned_runs(self) -> None:
        running = self.runs("status = 'RUNNING'")
        for run_id in (r.info.run_id for r in running if _has_died(r.data.tags.get(OWNER, ""))):
            if self.client.get_run(run_id).info.status == "RUNNING":  # it may have just finished
                self.client.set_terminated(run_id, "KILLED")


@contextmanager
def _explaining_sign_in(address: Address) -> Iterator[None]:
    try:
        yield
    except MlflowException as error:
        variables = (
            "MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD, or MLFLOW_TRACKING_TOKEN"
        )
        is_refused = address.is_http and error.error_code == "UNAUTHENTICATED"
        require(not is_refused, f"cannot sign in to MLflow at {address.label}: check {variables}")
        raise


def this_process() -> str:
    """Return this process's host, id and start time, which tell it from any that reuses the id."""
    return _identity(psutil.Process())


def _has_died(owner: str) -> bool:
    """Whether the process that owns a run has ended. One on another host counts as alive."""
    host, _, rest = owner.partition(" ")
    if host != socket.gethostname():
        return False
    try:
        process = psutil.Process(int(rest.split()[0]))
        return _identity(process) != owner or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def _identity(process: psutil.Process) -> str:
    since_boot = process.create_time() - psutil.boot_time()  # unaffected by changes of the clock
    return f"{socket.gethostname()} {process.pid} {since_boot:.1f}"
