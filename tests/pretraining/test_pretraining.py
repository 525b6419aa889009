"""The simulator, and the pipeline that trains on it, at toy size."""

import os
import shutil
import signal

import numpy as np
import pytest
from pretrain.draws import Draws, autoregress
from pretrain.examples import examples, input_names
from pretrain.simulator import FREQUENCIES, simulate

from ridecast.config.trees import read_yaml, to_yaml, with_values
from ridecast.models.pretrained_weights import SHIPPED, PretrainedWeights
from ridecast.series.grid import Grid
from tests.support import ROOT, Project, stages_run, wait_for

TOY = {"rows": 3000, "validation_rows": 3000, "model.hidden": [16], "lr": 0.01, "train.epochs": 16}


def test_the_seed_decides_the_examples_and_all_are_finite():
    first, again, other = (examples(seed, 500) for seed in [(0, 1), (0, 1), (0, 2)])
    assert first.inputs.shape == (500, len(input_names()))
    assert np.isfinite(first.inputs).all()
    assert np.array_equal(first.inputs, again.inputs)
    assert not np.array_equal(first.inputs, other.inputs)


def test_simulated_demand_runs_from_sparse_counts_to_smooth_measurements():
    demand = simulate(Draws(np.random.default_rng(0), 200, 1, 400), FREQUENCIES["hours"])[:, 0]
    is_count, zeros = (demand % 1 == 0).all(axis=1), (demand == 0).mean(axis=1)
    daily_change = np.abs(demand[:, 24:] - demand[:, :-24]).mean(axis=1)
    assert (is_count & (zeros > 0.5)).sum() > 5
    assert (is_count & (demand.mean(axis=1) > 500)).sum() > 5
    assert (daily_change < demand.std(axis=1) / 10).sum() > 3
    assert (demand < 0).any()


def test_an_autoregression_follows_its_recursion():
    shocks = np.random.default_rng(0).normal(size=50)
    expected = shocks.copy()
    for step in range(3, 50):
        expected[step] = 0.8 * expected[step - 3] + 0.6 * shocks[step]
    assert autoregress(shocks, np.array([0.8]), 3) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("step", ["15min", "30min", "1h", "1d", "1w", "1mo", "3mo", "1y"])
def test_the_usual_steps_are_simulated(step):
    assert Grid.of(step).seasons in [frequency.seasons for frequency in FREQUENCIES.values()]


def test_the_shipped_weights_are_small_and_of_the_configured_network():
    network, _, names = PretrainedWeights(SHIPPED.read_bytes()).unpacked
    configured = read_yaml(ROOT / "pretraining/conf/config.yaml")["model"]["hidden"]
    assert (list(network.architecture.hidden), names) == (configured, input_names())
    assert SHIPPED.stat().st_size <= 5e6


def test_the_pipeline_learns_logs_and_resumes_to_the_same_bytes(project):
    ignore = shutil.ignore_patterns("outputs", "ml*", "*.npz", "dvc.lock", "cache", "tmp")
    shutil.copytree(ROOT / "pretraining", project.root / "pretraining", ignore=ignore)
    config = project.root / "pretraining/conf/config.yaml"
    config.write_bytes(to_yaml(with_values(read_yaml(config), TOY)))
    assert "pretrain" not in project.run("dvc stage list --all --name-only").stdout

    own = Project(project.root / "pretraining")
    (project.root / "mlflow.db").copy_into(own.root)
    own.env["MLFLOW_EXPERIMENT_NAME"] = "ridecast"  # where `store` looks
    assert stages_run(own.run("dvc repro")) == ["pretrain"]
    with own.running("python -m pretrain out=resumed.npz", PYTHONUNBUFFERED="1") as process:
        wait_for(lambda: b"epoch 2 of" in own.read("running.log"))
        os.killpg(process.pid, signal.SIGKILL)
    assert "epoch 2 of" not in own.run("python -m pretrain out=resumed.npz").stdout
    assert own.read("resumed.npz") == own.read("weights.npz")

    store = own.store()
    run = store.runs("status = 'FINISHED'")[0]
    losses = [
        point.value for point in store.client.get_metric_history(run.info.run_id, "valid_loss")
    ]
    assert (len(losses), run.data.params["lr"]) == (16, "0.01")
    assert losses[-1] < losses[0]
