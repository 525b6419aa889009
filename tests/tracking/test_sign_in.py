"""An MLflow server with sign-in as the store, started on loopback."""

import json

import pytest
from mlflow import MlflowClient, set_tracking_uri
from mlflow.server.auth.client import AuthServiceClient

from ridecast.forecasting.trained_model import TrainedModel
from ridecast.settings.errors import RidecastError
from ridecast.tracking import ui
from ridecast.tracking.registry import fetch_model
from ridecast.tracking.store import Store
from tests.support import (
    ONE_FOLD,
    ONE_WORKER,
    QUICK,
    QUICK_PARAMS,
    Project,
    empty_store,
    free_port,
    is_listening,
    wait_for,
)

pytestmark = pytest.mark.slow
PASSWORD = "made-up-for-this-test"
# The cache saves hashing the password for each request.
AUTH_CONFIG = f"""[mlflow]
default_permission = READ
database_uri = sqlite:///users.db
admin_username = admin
admin_password = {PASSWORD}
auth_cache_ttl_seconds = 600
"""


def signed_in(server, user, password=PASSWORD):
    values = {"URI": server, "USERNAME": user, "PASSWORD": password}
    return {f"MLFLOW_TRACKING_{name}": value for name, value in values.items()}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """The address of a server with the users `planner` and `reader`, who are no administrators."""
    host, port = Project(tmp_path_factory.mktemp("server")), free_port()
    (host.root / "server.db").write_bytes(empty_store())
    (host.root / "auth.ini").write_text(AUTH_CONFIG)
    command = f"mlflow server --app-name basic-auth --host 127.0.0.1 --port {port} --workers 1"
    env = {
        "MLFLOW_AUTH_CONFIG_PATH": "auth.ini",
        "MLFLOW_FLASK_SERVER_SECRET_KEY": PASSWORD,
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_DISABLE_TELEMETRY": "true",
    }
    with host.running(f"{command} --backend-store-uri sqlite:///server.db", **env) as process:
        wait_for(lambda: is_listening(port) or process.poll() is not None)
        assert process.poll() is None, host.read("running.log").decode()
        address = f"http://127.0.0.1:{port}"
        with pytest.MonkeyPatch.context() as patch:
            for name, value in signed_in(address, "admin").items():
                patch.setenv(name, value)
            for user in ("planner", "reader"):
                AuthServiceClient(address).create_user(user, PASSWORD)
        yield address


@pytest.fixture
def sign_in(server, monkeypatch):
    def sign_in(user, password=PASSWORD):
        for name, value in signed_in(server, user, password).items():
            monkeypatch.setenv(name, value)

    set_tracking_uri(None)  # which an earlier test in this process may have set
    yield sign_in
    set_tracking_uri(None)  # as `fetch_model` sets it


def test_a_sweep_with_a_server_as_the_store(project, server):
    (project.root / "mlflow.db").unlink()
    project.keep_last_rows(1000)

    def run(command):
        return project.run(f"ridecast {command}", **signed_in(server, "planner")).stdout

    sweep = f"train -m {QUICK} {ONE_WORKER} train.lr=0.0001,0.01"
    run(sweep)
    assert "2 finished earlier" in run(sweep)
    winner = run("compare").splitlines()[2].split()[0]
    assert "train.epochs: null -> 3" in run(f"promote {winner}")
    assert not (project.root / "mlflow.db").exists()


def test_the_pipeline_publishes_and_a_reader_can_use_it(
    project, server, sign_in, monkeypatch, capsys
):
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "team")
    sign_in("planner")
    project.set_params(QUICK_PARAMS | ONE_FOLD)
    project.keep_last_rows(2000)
    project.run_stages()
    ui.serve(project.root, port=0)
    assert "viewStateShareKey=ridecast" in capsys.readouterr().out
    assert not (project.root / "mlartifacts").exists()

    sign_in("reader")
    client, (run,) = MlflowClient(server), project.runs()
    backtest = json.loads(project.read("reports/backtest.json"))
    assert run.data.metrics["backtest_mae"] == backtest["with_future"]["mae"]
    (model,) = client.search_logged_models([run.info.experiment_id])
    assert model.source_run_id == run.info.run_id
    final = TrainedModel.load(project.root / "models/final")
    assert fetch_model(project.root, "models:/team@champion").stored.id == final.stored.id

    monkeypatch.setenv("MLFLOW_TRACKING_URI", server.replace("//", f"//reader:{PASSWORD}@"))
    ui.serve(project.root, port=0)  # which may not save the view
    printed = capsys.readouterr().out
    assert f"are at {server}/#/experiments/{run.info.experiment_id}/runs" in printed
    assert "viewStateShareKey=ridecast" in printed
    assert PASSWORD not in printed


def test_a_wrong_password_says_what_to_set(sign_in, tmp_path):
    sign_in("planner", "mistyped")
    with pytest.raises(RidecastError, match=r"cannot sign in .* MLFLOW_TRACKING_PASSWORD"):
        Store(tmp_path)
