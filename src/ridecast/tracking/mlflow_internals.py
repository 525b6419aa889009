"""What ridecast uses of MLflow beyond its public API, so that an upgrade breaks only this file.

The only others are in ridecast_loader.py, which saved models run without this package.
"""

import logging
from collections.abc import Callable
from pathlib import Path

from mlflow.store.db.utils import create_sqlalchemy_engine
from sqlalchemy import text
lazy from mlflow import server as web
lazy from mlflow.cli import server
lazy from mlflow.server.fastapi_app import create_fastapi_app

# The columns that hold artifact URIs, which no MLflow call can change: (table, key, column).
type Column = tuple[str, str, str]
EXPERIMENTS = ("experiments", "name", "artifact_location")
RUNS = ("runs", "run_uuid", "artifact_uri")
MODELS = ("logged_models", "model_id", "artifact_location")
VERSIONS = [("model_versions", "version", name) for name in ("source", "storage_location")]

HANDLERS_LOGGER = "mlflow.server.handlers"  # reports each request that the server cannot answer

# This logger prints a traceback for each database error, which ridecast reports in one line.
logging.getLogger("mlflow.store.db.utils").setLevel(logging.CRITICAL)


class Database:
    """Direct access to MLflow's tables, with its connection settings such as MLFLOW_MYSQL_SSL_*."""

    def __init__(self, uri: str) -> None:
        self.engine = create_sqlalchemy_engine(uri)

    def read_uris(self, column: Column) -> list[tuple[object, str]]:
        query = "SELECT {1}, {2} FROM {0} WHERE {2} IS NOT NULL".format(*column)
        with self.engine.connect() as connection:
            return [(key, uri) for key, uri in connection.execute(text(query))]

    def replace_uris(self, column: Column, changes: list[dict[str, object]]) -> None:
        """Apply changes, each with a row's `key`, its `old` URI and the `new` one."""
        update = "UPDATE {0} SET {2} = :new WHERE {1} = :key AND {2} = :old".format(*column)
        if changes:
            with self.engine.begin() as connection:
                connection.execute(text(update), changes)


def run_server(options: list[str], app_factory: str) -> None:
    """Run `mlflow server` with the application that the function `module:name` returns.

    The command runs in this process, which saves importing MLflow once more.
    """
    usual: Callable[..., list[str]] = web._build_uvicorn_command

    def command(*arguments: object) -> list[str]:
        *launcher, _mlflows_app = usual(*arguments)
        return [*launcher, "--factory", app_factory]

    web._build_uvicorn_command = command
    try:
        server.main(options)
    finally:
        web._build_uvicorn_command = usual


def server_app(edit_page: Callable[[str], str]) -> object:
    """Return MLflow's ASGI application, which passes its HTML page through `edit_page`."""
    page = Path(str(web.app.static_folder), "index.html").read_text("utf-8")
    web.app.view_functions["serve"] = lambda: (edit_page(page), {"Cache-Control": "no-store"})
    return create_fastapi_app()
