import io
from contextlib import ExitStack

import numpy as np

from tests.support import QUICK, bike_table, free_port


def test_what_a_run_logs(project):
    project.run(f"ridecast train {QUICK} features.drift=0.1")
    client, (run,) = project.store().client, project.runs()
    assert (
        run.info.run_name
        == "default hidden=8 members=1 epochs=3 draws=0.5 models=network drift=0.1"
    )
    assert (
        run.data.tags["mlflow.source.git.commit"]
        == project.run("git rev-parse HEAD").stdout.strip()
    )
    assert run.data.tags["data_hash"] == bike_table().hash
    assert (run.data.params["train.lr"], run.data.params["features.drift"]) == ("0.003", "0.1")
    assert len(run.data.params) <= 26
    assert len(run.data.metrics) == 11
    for curve in ("train_loss", "valid_loss"):
        assert [p.step for p in client.get_metric_history(run.info.run_id, curve)] == [1, 2, 3]
    names = {artifact.path for artifact in client.list_artifacts(run.info.run_id)}
    assert names == {
        "config.yaml",
        "metrics.json",
        "model",
        "data.png",
        "loss.png",
        "prediction.png",
    }
    weights = np.load(io.BytesIO(project.artifact(run, "model/weights.npz")))
    assert weights["network.layer_1"].shape == (1, 5, 9)


def test_eight_runs_at_once_on_a_new_store(project):
    (project.root / "mlflow.db").unlink()
    project.keep_last_rows(1000)
    with ExitStack() as stack:
        commands = (f"ridecast train {QUICK} seed={seed}" for seed in range(8))
        processes = [stack.enter_context(project.running(command)) for command in commands]
        assert [process.wait(300) for process in processes] == [0] * 8
    assert len(project.jobs()) == 8


def test_runs_keep_their_artifacts_when_the_project_moves(project):
    project.keep_last_rows(1000)
    project.run(f"ridecast train {QUICK}")
    old, project.root = project.root, project.root.rename(project.root.with_name("déjà vu 100%"))
    project.run(f"ridecast train {QUICK} seed=1")
    client = project.store().client
    assert [len(client.list_artifacts(run.info.run_id)) for run in project.runs()] == [6, 6]
    assert not old.exists()


def test_a_deleted_experiment_does_not_block_new_runs(project):
    project.keep_last_rows(1000)
    store = project.store()
    store.client.delete_experiment(store.experiment_id)
    project.run(f"ridecast train {QUICK}")
    assert len(project.jobs()) == 1


def test_a_server_that_is_down(project):
    address = f"http://127.0.0.1:{free_port()}"
    done = project.run(f"ridecast train {QUICK}", succeeds=False, MLFLOW_TRACKING_URI=address)
    (line,) = done.stderr.splitlines()
    assert "does not answer" in line


def test_telemetry_is_off(project):
    code = "import ridecast.tracking.store, mlflow.telemetry.utils as t"
    env = {"MLFLOW_DISABLE_TELEMETRY": "false", "CI": "", "PYTEST_CURRENT_TEST": ""}
    project.env = {key: value for key, value in project.env.items() if key not in env}
    done = project.run(f"python -c '{code}; print(t.is_telemetry_disabled())'")
    assert done.stdout.strip() == "True"
