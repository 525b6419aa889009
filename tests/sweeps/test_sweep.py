import os
import signal
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import ridecast
from ridecast.features import encoding
from ridecast.nn import Network
from ridecast.sweeps.cluster import predicting_on
from ridecast.tracking.registry import fetch_model
from tests.support import (
    BIKES,
    ONE_WORKER,
    QUICK,
    Project,
    configured,
    demand,
    free_port,
    is_listening,
    wait_for,
)

PARENT = "mlflow.parentRunId"
FIXED = "experiment=no_history model.members=1 train.patience=0"
LONG = f"ridecast train -m {FIXED} train.epochs=range(50,56) seed=range(4)"
LONG_ROWS = 6000


def logged(project):
    return len(list(project.root.glob("mlartifacts/*/artifacts/metrics.json")))


def weights(project):
    jobs = project.jobs().items()
    return {name: project.artifact(run, "model/weights.npz") for name, run in jobs}


def test_each_job_is_a_run_of_its_own_and_equals_the_job_alone(project):
    fixed = "model.hidden=8 model.members=2 train.epochs=3 train.dropout=0.1 features.draws=0.5"
    project.keep_last_rows(1500)
    project.run(f"ridecast train {fixed} -m train.lr=0.003,0.03 seed=0,1 features.drift=0,0.1")
    jobs = project.jobs()
    (parent,) = {run.data.tags[PARENT] for run in jobs.values()}
    assert len(set(weights(project).values())) == 8
    names = {artifact.path for artifact in project.store().client.list_artifacts(parent)}
    tags, by_id = project.store().find(parent).data.tags, {r.info.run_id: r for r in jobs.values()}
    assert tags["best_run"] == min(by_id, key=lambda run: by_id[run].data.metrics["valid_mae"])
    assert by_id[tags["first_seed_of_best_settings"]].data.params["seed"] == "0"
    assert names == {"curves.png", "heat_map.png", "leaderboard.txt", "model"}
    # The pretrained and the linear model's weights, once for all jobs.
    assert [path.parts[-5] for path in project.root.glob("mlartifacts/**/shared/*")] == [parent] * 2
    own = {run.data.metrics["valid_mae_network"] for run in jobs.values()}
    assert (len(own), len({run.data.metrics["valid_mae_linear"] for run in jobs.values()})) == (
        8,
        1,
    )
    assert (
        project.artifact(project.store().find(parent), "leaderboard.txt")
        .splitlines()[1]
        .endswith(b"network alone")
    )

    project.run(f"ridecast train {fixed} train.lr=0.03 seed=1 features.drift=0")
    stacked, alone = jobs["lr=0.03 seed=1 drift=0"], project.runs()[0]
    assert stacked.data.metrics == alone.data.metrics
    for name in ("model/weights.npz", "loss.png", "prediction.png", "config.yaml"):
        assert project.artifact(stacked, name) == project.artifact(alone, name)
    ids = {fetch_model(project.root, run.info.run_id).stored.id for run in (stacked, alone)}
    assert len(ids) == 1
    with pytest.raises(ridecast.RidecastError, match="in its parent run"):
        ridecast.load(project.root / f"mlartifacts/{stacked.info.run_id}/artifacts/model")


@pytest.mark.parametrize("launcher", ["", "hydra/launcher=basic", "hydra/launcher=joblib"])
def test_failures_are_all_listed_and_harm_no_neighbour(project, launcher):
    project.keep_last_rows(2000)
    project.set_params({"train.weight_decay": 0.25})
    grid = "train.lr=0.01,1e6,-1 split.test=21d,9999d data.unit=Fahrräder"
    errors = project.run(f"ridecast train -m {QUICK} {grid} {launcher}", succeeds=False).stderr
    assert "5 of the jobs failed" in errors
    assert [errors.count(cause) for cause in ("diverged", "too few rows", "above 0")] == [1, 2, 2]
    (survivor,) = project.jobs().values()
    assert survivor.data.params["train.weight_decay"] == "0.25"
    assert survivor.data.params["data.unit"] == "Fahrräder"
    parent = project.store().client.get_run(survivor.data.tags[PARENT])
    assert parent.data.metrics["valid_mae"] == pytest.approx(survivor.data.metrics["valid_mae"])
    assert len(project.runs("status = 'FAILED'")) == 5
    promoted = project.run(f"ridecast promote {survivor.data.tags[PARENT]}").stdout
    assert survivor.info.run_id[:8] in promoted


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_sweep_resumes_and_repeats_nothing(project, ending):
    project.keep_last_rows(LONG_ROWS)
    with project.running(LONG) as process:
        wait_for(lambda: logged(project) >= 2)
        workers = psutil.Process(process.pid).children()
        (os.killpg if ending == signal.SIGINT else os.kill)(process.pid, ending)
        assert process.wait(60) != 0
        wait_for(lambda: not [w for w in workers if w.is_running() and w.status() != "zombie"])
    assert b"Traceback" not in project.read("running.log")
    before = {run.info.run_id for run in project.jobs().values()}
    assert 0 < len(before) < 24

    assert f"24 jobs, {len(before)} finished earlier" in project.run(LONG).stdout
    runs = project.runs()
    assert [run.info.status for run in runs] == ["FINISHED"] * 25
    assert before < {run.info.run_id for run in runs}


@pytest.fixture(scope="module")
def local_sweep(tmp_path_factory):
    """The project and exit status of the long sweep on local workers, one of which was killed."""
    project = Project.clone(tmp_path_factory.mktemp("sweep") / "project")
    project.keep_last_rows(LONG_ROWS)
    with project.running(LONG) as process:
        wait_for(lambda: logged(project))
        children = psutil.Process(process.pid).children()
        next(child for child in children if "spawn_main" in " ".join(child.cmdline())).kill()
        return project, process.wait(300)


@pytest.mark.slow
def test_a_worker_that_dies_loses_no_job(local_sweep):
    project, status = local_sweep
    assert (status, len(project.jobs())) == (0, 24)


def test_changed_data_code_or_settings_are_not_taken_for_finished_work(project):
    def repeats():
        command = f"ridecast train -m {QUICK} {ONE_WORKER} seed=0,1"
        return "earlier" not in project.run(command, PYTHONPATH=str(project.root / "src")).stdout

    project.keep_last_rows(1000)
    assert [repeats(), repeats()] == [True, False]
    for change in [
        (BIKES, ",0.2879,", ",0.3,"),
        ("conf/train/quantiles.yaml", "warmup: 0.05", "warmup: 0.1"),
        ("src/ridecast/nn/optimisers.py", "0.999", "0.99"),
    ]:
        project.edit(*change)
        assert repeats()


def test_a_search_prunes_and_is_the_same_on_any_cores_and_after_a_resume(project):
    space = "'train.lr=tag(log,interval(1e-4,0.1))' 'train.batch_size=int(interval(200,300))'"
    search = f"ridecast train -m {QUICK} {space} model.activation=relu,tanh search.parallel=6"
    project.keep_last_rows(3000)
    project.run(f"{search} search.trials=18 compute.workers=1")
    first, parent = weights(project), project.runs()[-1]
    pruned = [run for run in project.jobs().values() if "pruned" in run.data.tags]
    assert len(first) == 18
    assert min(int(run.info.run_name.split()[1].rstrip(":")) for run in pruned) >= 6  # a round
    client = project.store().client
    epochs = {len(client.get_metric_history(run.info.run_id, "train_loss")) for run in pruned}
    assert epochs == {1, 2}  # some pass the first milestone
    refusal = project.run(f"ridecast promote {pruned[0].info.run_id}", succeeds=False)
    assert "stopped run" in refusal.stderr
    whole = [run for run in project.jobs().values() if "pruned" not in run.data.tags]
    best = min(whole, key=lambda run: run.data.metrics["valid_mae"])
    assert parent.data.tags["best_run"] == best.info.run_id
    assert parent.data.metrics == {"valid_mae": best.data.metrics["valid_mae"]}

    for run in project.runs():
        client.delete_run(run.info.run_id)
    assert "6 jobs" in project.run(f"{search} search.seconds=0.001").stdout
    assert "6 finished earlier" in project.run(f"{search} search.trials=18").stdout
    assert weights(project) == first
    assert project.runs()[-1].data.tags["winner"] == parent.data.tags["winner"]


def test_a_search_trains_a_repeated_draw_once(project):
    choices = "model.output=identity train.loss=squared,huber search.trials=12"
    project.keep_last_rows(1000)
    assert "2 jobs" in project.run(f"ridecast train -m {QUICK} {ONE_WORKER} {choices}").stdout

    lost, kept = project.jobs().values()
    (project.root / f"mlartifacts/{lost.info.run_id}/artifacts/config.yaml").unlink()
    compared = project.run("ridecast compare")
    assert lost.info.run_id[:8] in compared.stderr
    assert kept.info.run_id[:8] in compared.stdout


def test_dask_gives_the_same_results_though_a_worker_or_the_scheduler_is_killed(
    project, local_sweep, monkeypatch
):
    project.keep_last_rows(LONG_ROWS)
    port = free_port()
    address, local = f"tcp://127.0.0.1:{port}", "--host 127.0.0.1 --no-dashboard"
    worker = (
        f"dask worker {address} {local} --nthreads 1 --no-nanny --dashboard-address 127.0.0.1:0"
    )
    scheduler = f"dask scheduler {local} --port {port} --dashboard-address 127.0.0.1:0"
    with (
        project.running(scheduler) as scheduling,
        project.running(worker) as doomed,
        project.running(worker),
    ):
        wait_for(
            lambda: is_listening(port) and project.read("running.log").count(b"Registered to") == 2
        )
        with project.running(f"{LONG} compute.scheduler={address}") as driver:
            wait_for(lambda: logged(project))
            doomed.kill()
            assert logged(project) < 24
            assert driver.wait(300) == 0
        project.run(f"ridecast backtest {QUICK} compute.scheduler={address} --out dask")
        on_dask = weights(project)
        rows = demand(300, "1D", stations=3)
        model = ridecast.fit(rows, configured(horizon="7d"))
        with monkeypatch.context() as patch:
            patch.setattr(encoding, "VALUES_AT_ONCE", 400)
            here = ridecast.predict(model, rows).table
            patch.delattr(Network, "predict")  # which only the workers may call
            with predicting_on(address):
                assert ridecast.predict(model, rows).table.equals(here)

        with ThreadPoolExecutor() as threads:
            command = f"{LONG} train.lr=0.002 compute.scheduler={address}"
            cut_short = threads.submit(project.run, command, succeeds=False)
            wait_for(lambda: logged(project) > 24)
            scheduling.kill()
    (line,) = cut_short.result().stderr.splitlines()
    assert line.endswith("repeat the command to resume")
    assert project.runs("status = 'FAILED'") == []

    project.run(f"ridecast backtest {QUICK}")
    assert project.read("dask/backtest.csv") == project.read("outputs/backtest.csv")

    assert len(on_dask) == 24
    assert weights(local_sweep[0]) == on_dask


def test_a_promote_that_fails_leaves_params_alone(project):
    project.keep_last_rows(1000)
    project.run(f"ridecast train {QUICK}")
    (run,), before = project.runs(), project.read("params.yaml")
    (project.root / BIKES).unlink()
    refusal = project.run(f"ridecast promote {run.info.run_id}", succeeds=False)
    assert "there is no file" in refusal.stderr
    assert project.read("params.yaml") == before


def test_a_sweep_compares_choices_of_models_and_promote_takes_the_best(project):
    sweep = f"{QUICK.removesuffix('network')}last_value,weekly_profile"
    project.run(f"ridecast train -m {sweep} {ONE_WORKER}")
    jobs = {run.data.params["forecast.models"]: run for run in project.jobs().values()}
    worse, better = jobs["[last_value]"], jobs["[weekly_profile]"].data.metrics
    assert (
        better["valid_mae"] == better["valid_mae_weekly_profile"] < worse.data.metrics["valid_mae"]
    )
    project.run(f"ridecast promote {worse.data.tags[PARENT]}")
    assert b"weekly_profile" in project.read("params.yaml")


def test_promote_makes_dvc_train_the_winner(project):
    project.set_params({"train.weight_decay": 0.5})
    sweep = "experiment=usual_mlp model=sigmoid train.epochs=2 train.clip=2 train.lr=1e-5,0.01"
    project.run(f"ridecast train -m {sweep} {ONE_WORKER} seed=3,4")
    project.run(f"ridecast train {QUICK}")
    project.set_params({"train.weight_decay": None, "train.dropout": 0.5})

    other_rows, board = project.run("ridecast compare").stdout.split("\n\n")
    assert "valid=auto" in other_rows
    assert board.splitlines()[1].split() == ["run", "train.lr", "seeds", "valid", "MAE", "spread"]
    winner = project.jobs()["lr=0.01 seed=3"]
    assert board.splitlines()[2].split()[:3] == [winner.info.run_id[:8], "0.01", "2"]

    assert "the same model" in project.run(f"ridecast promote {winner.data.tags[PARENT]}").stdout
    project.run("dvc repro train")
    assert project.read("models/evaluated/weights.npz") == project.artifact(
        winner, "model/weights.npz"
    )
