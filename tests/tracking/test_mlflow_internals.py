"""Each test fails if MLflow changes something that ridecast uses beyond its public API.

The parts that need a running server are tested in test_ui.py.
"""

import logging

import pandas as pd
import pytest
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from mlflow.models import utils
from mlflow.pyfunc import scoring_server
from mlflow.types import ColSpec, Schema
from mlflow.types.schema import AnyType
from sqlalchemy import text

from ridecast.tracking import ridecast_loader
from ridecast.tracking.mlflow_internals import (
    EXPERIMENTS,
    MODELS,
    RUNS,
    VERSIONS,
    Database,
    run_server,
)
from tests.support import empty_store


@pytest.fixture(scope="module")
def uri(tmp_path_factory):
    (path := tmp_path_factory.mktemp("store") / "mlflow.db").write_bytes(empty_store())
    return f"sqlite:///{path}"


def test_the_columns_are_those_that_mlflow_reads_artifact_uris_from(uri):
    client, database = MlflowClient(uri), Database(uri)
    experiment = client.create_experiment("own", "file:///old")
    run = client.create_run(experiment).info
    client.create_registered_model("own")
    client.create_model_version("own", run.artifact_uri, run.run_id)
    model = client.create_logged_model(experiment)
    for column in (EXPERIMENTS, RUNS, MODELS, *VERSIONS):
        rows = database.read_uris(column)
        database.replace_uris(column, [{"key": k, "old": old, "new": "/new"} for k, old in rows])
    assert client.get_experiment(experiment).artifact_location == "/new"
    assert client.get_run(run.run_id).info.artifact_uri == "/new"
    assert client.get_logged_model(model.model_id).artifact_location == "/new"
    assert client.get_model_version("own", "1").source == "/new"
    assert client.get_model_version_download_uri("own", "1") == "/new"


def test_a_database_error_logs_no_traceback(uri, caplog, monkeypatch):
    client = MlflowClient(uri)
    with Database(uri).engine.begin() as connection:
        connection.execute(text("DROP TABLE latest_metrics"))
    monkeypatch.setattr(logging.getLogger("mlflow"), "handlers", [caplog.handler])
    with pytest.raises(MlflowException, match="latest_metrics"):
        client.search_runs(["0"], "metrics.mae > 0")
    assert caplog.records == []


def test_the_server_runs_in_this_process(capsys):
    with pytest.raises(SystemExit, match="0"):
        run_server(["--help"], "own:create_app")
    assert "--backend-store-uri" in capsys.readouterr().out


def test_the_scoring_server_parses_csv_with_the_function_that_the_loader_replaces(monkeypatch):
    class Parsed(BaseException):
        pass

    def parse(*arguments, **options):
        raise Parsed(ridecast_loader._parse_csv(*arguments, **options)["station"].tolist())

    monkeypatch.setattr(scoring_server, "parse_csv_input", parse)
    monkeypatch.setattr(ridecast_loader, "_own_schemas", ["schema"])
    with pytest.raises(Parsed, match=r"\['001', 'NA'\]"):
        scoring_server.invocations("station\n001\nNA\n", "text/csv", None, "schema")


def test_mlflow_checks_columns_with_the_function_that_the_loader_replaces(monkeypatch):
    own, other = (Schema([ColSpec(kind, "station")]) for kind in (AnyType(), "long"))
    monkeypatch.setattr(utils, "_enforce_named_col_schema", ridecast_loader._check_columns)
    monkeypatch.setattr(ridecast_loader, "_own_schemas", [own])
    rows = pd.DataFrame({"station": pd.Categorical(["a"]), "unused": 1})
    assert utils._enforce_schema(rows, own).equals(rows[["station"]])  # still a category
    with pytest.raises(MlflowException, match="missing inputs"):
        utils._enforce_schema(rows[["unused"]], own)
    with pytest.raises(MlflowException, match="station"):
        utils._enforce_schema(rows, other)
