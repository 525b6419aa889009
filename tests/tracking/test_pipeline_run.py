"""Backtest scores and the Models page's entry, as the pipeline's last stage logs them."""

import pytest

from ridecast.tracking.pipeline_run import log_backtest, log_final_model
from ridecast.tracking.runs import Tracker
from tests.support import empty_store


def scores(mae):
    model = {"mae": mae, "mase": None, "coverage_80": 0.75, "gain_over": {}}
    others = {"without_future": {"mae": 6.0}, "last_value": {"mae": 9.0}, "lines": {"backtest": 3}}
    return {"folds": 3, "with_future": model} | others


@pytest.fixture
def tracker(tmp_path):
    (root := tmp_path / "project").mkdir()
    (root / "mlflow.db").write_bytes(empty_store())
    return Tracker(root)


@pytest.fixture
def run_id(tracker):
    tracker.log_files(run_id := tracker.start("pipeline", {}), {"final/weights.npz": b"1"})
    return run_id


def publish(tracker, run_id, mae):
    log_backtest(tracker, run_id, scores(mae))
    log_final_model(tracker, run_id, "final", "0123456789")
    (model,) = tracker.client.search_logged_models([tracker.experiment_id])
    return model


def test_a_repeat_adds_nothing(tracker, run_id):
    publish(tracker, run_id, 5.0)
    model, run = publish(tracker, run_id, 5.0), tracker.client.get_run(run_id)
    assert run.data.metrics == {
        "backtest_mae": 5.0,
        "backtest_coverage_80": 0.75,
        "backtest_mae_without_future": 6.0,
        "backtest_mae_last_value": 9.0,
    }
    assert sorted((one.key, one.value) for one in model.metrics) == sorted(run.data.metrics.items())
    assert len(tracker.client.get_metric_history(run_id, "backtest_mae")) == 1
    assert [output.model_id for output in run.outputs.model_outputs] == [model.model_id]
    assert (model.name, model.status) == ("final-01234567", "READY")


def test_another_backtest_of_the_same_model_replaces_its_scores(tracker, run_id):
    publish(tracker, run_id, 5.0)
    points = [one for one in publish(tracker, run_id, 4.0).metrics if one.key == "backtest_mae"]
    assert max(points, key=lambda point: point.timestamp).value == 4.0
    assert tracker.client.get_run(run_id).data.metrics["backtest_mae"] == 4.0


def test_the_models_files_are_stored_once_and_follow_the_project(tracker, run_id, tmp_path):
    model = publish(tracker, run_id, 5.0)
    moved = Tracker(tracker.root.rename(tmp_path / "moved"))
    files = moved.client.list_logged_model_artifacts(model.model_id)
    assert [file.path for file in files] == ["weights.npz"]
    assert len(list(tmp_path.rglob("weights.npz"))) == 1
