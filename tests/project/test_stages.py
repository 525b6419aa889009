import json
import re
import shutil
import sys
from functools import cache

import grimp
import pandas as pd
import pytest

from ridecast.config.trees import read_yaml
from tests.support import BIKES, ONE_FOLD, QUICK_PARAMS, ROOT, STAGES, Project, stages_run, wait_for

AFTER_SPLIT = STAGES[STAGES.index("train") :]
WEIGHTS = "models/evaluated/weights.npz"


def test_two_clones_and_ridecast_train_give_the_same_bytes(project, tmp_path):
    other = Project.clone(tmp_path / "a second clône")
    for clone in (project, other):
        clone.set_params({"features.draws": 1, "train.epochs": 1, "backtest.folds": 1})
        clone.keep_last_rows(1200)
        clone.commit()
    assert stages_run(project.run("dvc repro", OPENBLAS_NUM_THREADS="2")) == STAGES
    other.run(("taskset -c 0 " if shutil.which("taskset") else "") + "ridecast repro")
    for name in (WEIGHTS, "reports/backtest.csv", "reports/forecast.csv", "dvc.lock"):
        assert project.read(name) == other.read(name)
    assert stages_run(project.run("dvc repro")) == []
    assert sum(map(len, map(project.read, project.root.glob("data/prepared/split/*")))) < 1000

    project.run("ridecast train", folder="conf/model")
    for run in project.jobs().values():
        assert project.artifact(run, "model/weights.npz") == project.read(WEIGHTS)
        assert run.data.metrics["valid_mae"] == project.metrics()["valid"]["mae"]
    run_name = "default folds=1 epochs=1 draws=1"
    assert set(project.jobs()) == {run_name, f"pipeline: {run_name}"}

    project.commit()  # with dvc.lock and the metrics in git, a clone must still train and log
    project.run(f"git clone --quiet . {tmp_path / 'third'}")
    project.root = tmp_path / "third"
    assert stages_run(project.run("dvc repro evaluate"))[-2:] == ["train", "evaluate"]
    assert len(project.jobs()) == 1


def test_a_change_reruns_what_it_touches_and_dvc_shows_it(project):
    project.set_params(QUICK_PARAMS | ONE_FOLD)
    project.keep_last_rows(8200)
    project.run_stages()
    project.run("dvc commit --force")
    project.commit()

    project.set_params({"train.lr": 0.02})
    assert stages_run(project.run("dvc repro")) == ["config", *AFTER_SPLIT]
    changed = json.loads(project.run("dvc params diff --json").stdout)["reports/config.yaml"]
    assert (changed["train.lr"]["old"], changed["train.lr"]["new"]) == (0.003, 0.02)
    assert "valid.mae" in project.run("dvc metrics diff").stdout
    daily = pd.read_csv(project.root / "reports/plots/test_error.csv")
    assert daily["day"].tolist() == list(range(1, 29))
    assert daily["mae"].mean() == pytest.approx(project.metrics()["test"]["mae"], rel=0.03)
    project.run("dvc plots show")
    assert b"validation" in project.read("dvc_plots/index.html")

    assert stages_run(project.run("dvc exp run evaluate -S train.lr=0.03")) == [
        "config",
        "train",
        "evaluate",
    ]
    assert "0.03" in project.run("dvc exp show --csv").stdout

    project.edit("conf/features/history.yaml", "drift: 0.15", "drift: 0.1")
    assert stages_run(project.run("dvc repro train")) == ["config", "features", "split", "train"]

    before = project.read(WEIGHTS)
    project.edit("src/ridecast/nn/optimisers.py", "0.999", "0.9")
    assert stages_run(project.run("dvc repro train")) == ["features", "train"]
    assert project.read(WEIGHTS) != before  # the project's own source ran, not the installed one


@pytest.mark.parametrize("preset", ["tanh_full_batch", "sigmoid_online", "no_history"])
def test_presets_run_through_the_stages_and_yield_to_a_value(project, preset):
    project.set_params({"backtest.folds": 1})
    project.keep_last_rows(3000)
    if preset == "sigmoid_online":  # through DVC, whose plots must cope without validation rows
        project.run(f"dvc exp run -S use.experiment={preset} -S train.epochs=2")
        assert project.run("dvc plots show").stderr == ""
    else:
        project.set_params({"use.experiment": preset, "train.epochs": 2})
        project.run_stages()
    (run,) = project.runs()
    assert (run.data.params["experiment"], run.data.params["train.epochs"]) == (preset, "2")
    assert ("leak" in run.data.tags) == (preset != "no_history")
    assert len(pd.read_csv(project.root / "reports/forecast.csv").dropna()) == 24


def test_a_failure_is_named_and_the_last_good_model_survives(project):
    project.set_params({"use.experiment": "no_history", "model.hidden": 8, "train.epochs": 3})
    project.run("dvc repro evaluate")
    good = project.read(WEIGHTS), project.metrics()

    project.set_params({"train.lr": 1e6})
    assert "diverged in epoch 1" in project.run("dvc repro", succeeds=False).stderr
    project.set_params({"train.lr": 0.02})
    with (project.root / BIKES).open("a") as file:  # in the test period, so training succeeds
        file.write(
            "2013-01-01,1,1,1,0,0,2,1,1,1e9,0,0,0,5\n2013-01-01,1,1,1,1,0,2,1,1,-1e9,0,0,0,5\n"
        )
    assert "is not finite" in project.run("dvc repro", succeeds=False).stderr
    project.edit(BIKES, ",0.2879,", ",warm,")
    assert "'warm' is not a number" in project.run("dvc repro", succeeds=False).stderr
    assert (project.read(WEIGHTS), project.metrics()) == good


def test_queued_and_temporary_experiments_log_to_the_projects_store(project):
    project.set_params(QUICK_PARAMS)
    project.keep_last_rows(1000)
    project.commit()
    project.env["MLFLOW_TRACKING_URI"] = "sqlite:///mlflow.db"  # of the project, not of its copy
    project.run("dvc exp run evaluate --temp --name apart -S train.lr=0.004")
    project.run("dvc exp run evaluate --queue --name queued -S train.lr=0.005,0.006")
    project.edit(
        "src/ridecast/project/stages/train.py", "    prepared =", "    1 / 0\n    prepared ="
    )
    project.run("dvc queue start")

    def is_done():
        return not re.search("Queued|Running", project.run("dvc queue status").stdout)

    try:
        wait_for(is_done, 300, pause=4)  # as asking takes a core from the queue for a second
    finally:
        project.run("dvc queue stop")

    runs = {run.data.tags["dvc.experiment"]: run for run in project.jobs().values()}
    rates = {name: run.data.params["train.lr"] for name, run in runs.items()}
    assert rates == {"apart": "0.004", "queued-1": "0.005", "queued-2": "0.006"}
    assert all(project.artifact(run, "loss.png") for run in runs.values())


@cache
def watched(stage):
    deps = read_yaml(ROOT / "dvc.yaml")["stages"][stage]["deps"]
    return [dep[4:].removesuffix(".py").replace("/", ".") for dep in deps if dep.startswith("src/")]


@cache
def import_graph():
    return grimp.build_graph("ridecast", cache_dir=None)


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_depends_on_the_code_that_it_imports_and_on_no_other(stage):
    graph, own = import_graph(), f"ridecast.project.stages.{stage}"
    imported = graph.find_upstream_modules(own) | {own}
    if "ridecast.models.protocol" in imported:  # which imports the models by name
        imported |= graph.find_upstream_modules("ridecast.models", as_package=True)
    if stage == "refit":  # which copies these into the saved model
        imported |= {"ridecast.api", "ridecast.ingest.read", "ridecast.tracking.ridecast_loader"}
    if stage in ("config", "ingest", "split"):  # they use the types of nn, and not its arithmetic
        imported = {
            name for name in imported if "ridecast.nn" not in name or name in watched(stage)
        }
    modules = {name for name in imported if not graph.find_children(name)}
    assert {name for name in modules if not name.startswith(tuple(watched(stage)))} == set()
    assert [dep for dep in watched(stage) if not any(m.startswith(dep) for m in modules)] == []


def test_only_the_report_depends_on_the_page():
    page = "ridecast.report.page.style"
    assert [stage for stage in STAGES if page.startswith(tuple(watched(stage)))] == ["report"]


def test_dvc_sends_nothing(project):
    for key in ("analytics", "check_update"):
        assert project.run(f"{sys.executable} -m dvc config core.{key}").stdout.strip() == "false"
