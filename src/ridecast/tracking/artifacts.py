"""Keeping the files of runs in the right `mlartifacts` folder, when the store is a database.

MLflow records absolute paths, and has one folder for each experiment. Those paths go wrong when a
project moves or shares its database, so ridecast rewrites them.
"""

import re
from contextlib import suppress
from pathlib import Path

from mlflow.entities import Experiment, LoggedModel, RunInfo

from ridecast.settings.errors import RidecastError
from ridecast.system import paths
from ridecast.system.files import replacing
from ridecast.tracking.addresses import Address
from ridecast.tracking.mlflow_internals import EXPERIMENTS, MODELS, RUNS, VERSIONS, Column, Database

# The paths that ridecast chooses. Any other was chosen by the user, and stays as it is.
OWN_PATH = re.compile(
    rf"(?P<folder>file:.*/{paths.ARTIFACTS})(/(?P<entry>(models/m-)?[0-9a-f]{{32}})/.*)?"
)


class Artifacts:
    """The folder for runs' files: beside an SQLite file, or in the project for other databases."""

    def __init__(self, address: Address, root: Path) -> None:
        self.database = Database(address.uri)
        self.root, self.holds_all_runs = root, address.file is not None
        self.folder = (address.file.parent if address.file else root).resolve() / paths.ARTIFACTS
        self.uri = self.folder.as_uri()

    def is_elsewhere(self, uri: str) -> bool:
        """Whether a URI leads to another project's folder, or to where this one used to be."""
        path = OWN_PATH.fullmatch(uri)
        return path is not None and path["folder"] != self.uri

    def place_new_run(self, run: RunInfo) -> None:
        """Put a new run's files in this folder, even if its experiment now points at another."""
        if OWN_PATH.fullmatch(run.artifact_uri):
            (self.folder / run.run_id).mkdir(parents=True, exist_ok=True)
            self._point_here(RUNS, [(run.run_id, run.artifact_uri)])

    def place_logged_model(self, model: LoggedModel, uri: str) -> None:
        """Point a logged model at files that a run already has, so that none is stored twice."""
        old = model.artifact_location
        self.database.replace_uris(MODELS, [{"key": model.model_id, "old": old, "new": uri}])

    def follow_moves(self, experiment: Experiment) -> None:
        """After a project moves, rewrite MLflow's artifact URIs to point at this folder."""
        self._point_here(EXPERIMENTS, [(experiment.name, experiment.artifact_location)])
        for column in (RUNS, MODELS, *VERSIONS):
            rows = self.database.read_uris(column)
            self._point_here(column, [(key, uri) for key, uri in rows if self._bring_here(uri)])

    def _bring_here(self, uri: str) -> bool:
        """Copy an outdated URI's files into this folder if needed; return whether they are here."""
        path = OWN_PATH.fullmatch(uri)
        if not (path and path["entry"] and self.is_elsewhere(uri)):
            return False
        target = self.folder / path["entry"]
        for folder in (Path.from_uri(path["folder"]), self.root / paths.ARTIFACTS):
            if self.holds_all_runs and not target.exists() and (folder / path["entry"]).is_dir():
                # Files that cannot be copied now are still read where they are.
                with suppress(RidecastError), replacing(target) as new:
                    (folder / path["entry"]).copy(new)
        return target.exists()

    def _point_here(self, column: Column, rows: list[tuple[object, str]]) -> None:
        changes = [
            {"key": key, "old": uri, "new": self.uri + uri[path.end("folder") :]}
            for key, uri in rows
            if (path := OWN_PATH.fullmatch(uri)) and self.is_elsewhere(uri)
        ]
        self.database.replace_uris(column, changes)
