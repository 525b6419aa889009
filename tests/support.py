"""Settings and throwaway projects for the tests."""

import importlib
import json
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sysconfig
import tempfile
import time
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
lazy from mlflow import MlflowClient

import ridecast
from ridecast.config.composer import Composer
from ridecast.config.params import Params
from ridecast.config.trees import read_yaml, to_yaml, with_values
from ridecast.forecasting.evaluation import Evaluation
from ridecast.forecasting.prepared import Prepared
from ridecast.ingest.read import cells_of, ingest, read_table
from ridecast.models.network import NeuralNetwork
from ridecast.project.init import create
from ridecast.project.initial_settings import InitialSettings
from ridecast.series.periods import to_panel
from ridecast.settings.data import TableOptions
lazy from ridecast.tracking.store import Store

ROOT = Path(__file__).parents[1]
BIKES = "data/raw/bike_hourly.csv"
PUBLIC = ROOT.parent / "shared/data"
UCI = PUBLIC / "uci/hour.csv"
needs_public = pytest.mark.skipif(not UCI.exists(), reason=f"the public tables are not in {PUBLIC}")

# One small network alone, for tests of what lies around the models.
QUICK = "model.hidden=8 model.members=1 train.epochs=3 features.draws=0.5 forecast.models=network"
QUICK_PARAMS = {"model.hidden": 8, "model.members": 1, "train.epochs": 3, "features.draws": 0.5}
QUICK_PARAMS |= {"forecast.models": ["network"]}
ONE_FOLD = {"backtest.folds": 1}  # which also spares starting a pool of workers
ONE_WORKER = "compute.workers=1"  # for a small sweep, as each worker takes seconds to start
QUICK_COLUMNS = "experiment=no_history model.hidden=8 model.members=1 train.epochs=3"

STAGES = list(read_yaml(ROOT / "dvc.yaml")["stages"])

_composer = Composer(ROOT, Params({}, {}, BIKES))


def config(overrides=""):
    return _composer.config(overrides.split())


def settings(overrides=""):
    return config(overrides).settings


@cache
def bike_table(overrides=""):
    return ingest(settings(overrides).data, ROOT)


def bikes(overrides=""):
    return bike_table(overrides).rows


def checked(rows, chosen):
    return read_table(cells_of(rows, chosen.data), chosen.data)


def panel_of(rows, chosen):
    return to_panel(checked(rows, chosen), chosen)


def train(overrides="", rows=None):
    chosen = settings(overrides)
    prepared = Prepared.of(bike_table(overrides) if rows is None else checked(rows, chosen), chosen)
    network = NeuralNetwork.train(prepared.dataset.training_set, chosen)
    return Evaluation.of(network, prepared, chosen)


def demand(days=70, step="1h", stations=1, seed=0, end="2024-03-01"):
    """Made-up counts with daily and weekly rhythms. Rain lowers them, and `queue` follows them."""
    random = np.random.default_rng(seed)
    end = pd.Timestamp(end)
    times = pd.date_range(end - pd.Timedelta(days=days), end, freq=step, inclusive="left")
    rhythm = (1.2 - np.cos(2 * np.pi * times.hour / 24)) * np.where(times.day_of_week < 5, 1, 0.5)
    rain = random.exponential(1, len(times)) * (random.random(len(times)) < 0.3)
    parts = []
    for index in range(stations):
        rides = random.poisson(100 * 4**index * rhythm * np.exp(-rain)).astype(float)
        columns = {"when": times, "station": f"s{index}", "rides": rides, "rain": rain}
        parts += [pd.DataFrame(columns | {"queue": rides + random.normal(size=len(times))})]
    return pd.concat(parts, ignore_index=True)


@cache
def configured(overrides="", **changes):
    """Quick settings for `demand`."""
    columns = {
        "time": "when",
        "target": "rides",
        "series": "station",
        "known": "rain",
        "past": "queue",
    }
    quick = ["model.hidden=16", "model.members=1", "features.draws=4", "train.lr=0.02"]
    return ridecast.configure(**columns | changes, overrides=quick + overrides.split())


def one_series(step, y, horizon, overrides=""):
    """A table of these values, and the default settings for it."""
    rows = pd.DataFrame({"t": pd.date_range("2020", periods=len(y), freq=step), "y": y})
    return rows, ridecast.configure(
        time="t", target="y", horizon=horizon, overrides=overrides.split()
    )


def stages_run(done):
    return re.findall(r"Running stage '(\w+)'", done.stdout)


def run_stages(root, rows, params=None, horizon="", country="", **options):
    """`init`, and each stage in this process, which is far quicker than through DVC."""
    rows.to_csv(path := root.with_suffix(".csv"), index=False)
    table = TableOptions(**{"target": ("rides",)} | options)
    create(root, [path], InitialSettings.of([path], table, country, horizon))
    (project := Project(root)).set_params(QUICK_PARAMS | ONE_FOLD | (params or {}))
    project.run_stages()
    return root


@cache
def empty_store():
    """The bytes of a new MLflow database, which takes seconds to create."""
    with tempfile.TemporaryDirectory() as folder:
        MlflowClient(f"sqlite:///{folder}/mlflow.db")
        return Path(folder, "mlflow.db").read_bytes()


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=120, pause=0.05):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(pause)
    return value


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Project:
    """A folder to run commands in, as a user whom git does not know, with no cache and no runs."""

    PARTS = ("conf", "data/raw", "src", "dvc.yaml", "params.yaml", "uv.lock", ".gitignore")

    def __init__(self, root):
        self.root = root
        root.mkdir(exist_ok=True)
        self.env = {
            key: value
            for key, value in os.environ.items()
            if not key.startswith(("MLFLOW_TRACKING", "DVC_", "GIT_", "PYTHONDONTWRITE"))
        }
        self.env["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), self.env["PATH"]])
        self.env["DVC_SITE_CACHE_DIR"] = str(root.with_name(f"{root.name}-dvc"))
        self.env["GIT_CONFIG_GLOBAL"] = os.devnull

    @classmethod
    def clone(cls, root):
        """Of the working tree."""
        project = cls(root)
        for part in (*cls.PARTS, ".dvcignore", ".dvc/config", ".dvc/.gitignore"):
            (root / part).parent.mkdir(parents=True, exist_ok=True)
            if (ROOT / part).is_dir():
                shutil.copytree(ROOT / part, root / part)  # with its bytecode, which saves time
            else:
                shutil.copy(ROOT / part, root / part)
        (root / "mlflow.db").write_bytes(empty_store())
        project.run("git init --quiet")
        project.commit()
        return project

    def run_stages(self, last="report"):
        """In this process, for a test that needs the pipeline's results and not DVC."""
        self.set_params({"compute.workers": 1})
        if not (self.root / "mlflow.db").exists():
            (self.root / "mlflow.db").write_bytes(empty_store())
        for name in STAGES[: STAGES.index(last) + 1]:
            importlib.import_module(f"ridecast.project.stages.{name}").run(self.root)

    def commit(self):
        self.run("git config user.name test")
        self.run("git config user.email test@example.invalid")
        self.run("git add --all")
        self.run("git commit --quiet --allow-empty --message state")

    def run(self, command, succeeds=True, folder=".", **env):
        options = {"cwd": self.root / folder, "env": self.env | env, "timeout": 400}
        done = subprocess.run(shlex.split(command), capture_output=True, text=True, **options)
        assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    @contextmanager
    def running(self, command, **env):
        """In a process group of its own, as in a terminal, and ended on the way out."""
        with (self.root / "running.log").open("a") as log:
            options = {"cwd": self.root, "env": self.env | env, "stdout": log, "stderr": log}
            options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
            process = subprocess.Popen(shlex.split(command), start_new_session=True, **options)
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def set_params(self, values):
        path = self.root / "params.yaml"
        path.write_bytes(to_yaml(with_values(read_yaml(path), values)))

    def edit(self, name, old, new):
        text = (self.root / name).read_text()
        assert old in text
        (self.root / name).write_text(text.replace(old, new))

    def keep_last_rows(self, count):
        header, *lines = (self.root / BIKES).read_text().splitlines(keepends=True)
        (self.root / BIKES).write_text("".join([header, *lines[-count:]]))

    def read(self, name):
        return (self.root / name).read_bytes()

    def metrics(self):
        return json.loads(self.read("reports/metrics.json"))

    def store(self):
        return Store(self.root)

    def runs(self, condition=""):
        return self.store().runs(condition)

    def jobs(self):
        """The finished runs that hold a model, by name."""
        finished = self.runs("status = 'FINISHED'")
        return {run.info.run_name: run for run in finished if "train_mae" in run.data.metrics}

    def artifact(self, run, name):
        return self.read(f"mlartifacts/{run.info.run_id}/artifacts/{name}")


def notes_of(forecast):
    """The notes, but for the one that every table of past years gets."""
    return [note for note in forecast.notes if "already past" not in note]
