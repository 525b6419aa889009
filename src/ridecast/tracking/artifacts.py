"""Where the files of runs lie, for a store that is a database.

MLflow records their absolute paths, and puts those of all runs below one folder for each
experiment. It has no call to change either, so this module updates the database itself.
"""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mlflow.entities import Experiment, RunInfo
from mlflow.store.db.utils import create_sqlalchemy_engine
from sqlalchemy import text

from ridecast.settings.errors import RidecastError
from ridecast.system import paths
from ridecast.system.files import replacing
from ridecast.tracking.addresses import Address


class Column(NamedTuple):
    table: str
    key: str  # finds a row without reading them all
    name: str


EXPERIMENTS = Column("experiments", "name", "artifact_location")
RUNS = Column("runs", "run_uuid", "artifact_uri")
VERSIONS = [Column("model_versions", "version", name) for name in ("source", "storage_location")]

# The paths that ridecast chooses. Any other was chosen by the user, and stays as it is.
OWN_PATH = re.compile(
    rf"(?P<folder>file:.*/{paths.ARTIFACTS})(/(?P<entry>(models/m-)?[0-9a-f]{{32}})/.*)?"
)


class Artifacts:
    """The folder beside an SQLite file or, with a database server, the one in the project."""

    def __init__(self, address: Address, root: Path) -> None:
        self.engine = create_sqlalchemy_engine(address.uri)
        self.root, self.holds_all_runs = root, address.file is not None
        self.folder = (address.file.parent if address.file else root).resolve() / paths.ARTIFACTS
        self.uri = self.folder.as_uri()

    def is_elsewhere(self, uri: str) -> bool:
        """Whether the path leads to another project's folder, or to where this one used to be."""
        path = OWN_PATH.fullmatch(uri)
        return path is not None and path["folder"] != self.uri

    def place_new_run(self, run: RunInfo) -> None:
        """Give it a folder here, though another project may have opened the experiment since."""
        if OWN_PATH.fullmatch(run.artifact_uri):
            (self.folder / run.run_id).mkdir(parents=True, exist_ok=True)
            self._point_here(RUNS, [(run.run_id, run.artifact_uri)])

    def follow_moves(self, experiment: Experiment) -> None:
        """Point the experiment here, and every run and model version whose files are here."""
        self._point_here(EXPERIMENTS, [(experiment.name, experiment.artifact_location)])
        for column in (RUNS, *VERSIONS):
            table, key, name = column
            query = text(f"SELECT {key}, {name} FROM {table} WHERE {name} IS NOT NULL")
            with self.engine.connect() as database:
                rows = database.execute(query).all()
            self._point_here(column, [(row, uri) for row, uri in rows if self._gather(uri)])

    def _gather(self, uri: str) -> bool:
        """Copy files here if they belong here, and return whether a stale path's files are here."""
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
        table, key, name = column
        changes = [
            {"key": row, "old": uri, "new": self.uri + uri[path.end("folder") :]}
            for row, uri in rows
            if (path := OWN_PATH.fullmatch(uri)) and self.is_elsewhere(uri)
        ]
        if changes:
            update = text(f"UPDATE {table} SET {name} = :new WHERE {key} = :key AND {name} = :old")
            with self.engine.begin() as database:
                database.execute(update, changes)
