"""Kills, full disks and their like. Nothing is lost, and no half of a result passes for whole."""

import ctypes
import os
import random
import resource
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress

import pytest

import ridecast
from ridecast.system import files
from tests.support import (
    ONE_FOLD,
    QUICK_PARAMS,
    STAGES,
    Project,
    demand,
    free_port,
    run_stages,
    wait_for,
)

pytestmark = pytest.mark.slow
SIGNALS = [signal.SIGKILL, signal.SIGTERM, signal.SIGINT]
ROWS = demand(days=40, stations=2).replace({"s0": "Зоя"})
PR_CAPBSET_DROP, CAP_DAC_OVERRIDE = 24, 1


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    made = Project(run_stages(tmp_path_factory.mktemp("faults") / "own", ROWS, known=("rain",)))
    made.run("ridecast stage version")
    made.run("dvc commit --force")
    return made.root


@pytest.fixture
def made(original, tmp_path):
    """A finished project, moved to a path with a space and an accent."""
    return Project(shutil.copytree(original, tmp_path / "mön projet"))


def results(project):
    folders = (project.root / name for name in ("data/prepared", "models", "reports"))
    paths = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(project.root): path.read_bytes() for path in paths}


def attempt(project, command, before):
    """With something done to its process first. It must fail in one line."""
    env = project.env | {"PYTHONDONTWRITEBYTECODE": "1"}  # Python would keep half of a .pyc file
    options = {"cwd": project.root, "env": env, "preexec_fn": before, "text": True}
    done = subprocess.run(shlex.split(command), capture_output=True, **options)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1
    return line


@pytest.mark.parametrize("seed", range(len(SIGNALS)))
def test_a_signal_in_each_stage(made, seed):
    """Each stage gets each signal, at a random moment of the time that it takes."""
    expected, chance, log = results(made), random.Random(seed), made.root / "running.log"
    for at, stage in enumerate(STAGES):
        longest = 2.5 if stage in ("evaluate", "backtest", "refit", "report") else 0.7
        with made.running(f"ridecast stage {stage}") as process:
            with suppress(subprocess.TimeoutExpired):
                process.wait(longest * chance.uniform(0.2, 1))
            with suppress(ProcessLookupError):
                os.killpg(process.pid, SIGNALS[(at + seed) % len(SIGNALS)])
            process.wait(60)
        assert expected.items() <= results(made).items()

    made.set_params({"seed": 1})
    log.write_text("")
    stage = chance.choice(STAGES[STAGES.index("train") :])
    with made.running("ridecast repro", PYTHONUNBUFFERED="1") as process:
        wait_for(lambda: f"Running stage '{stage}'" in log.read_text())
        time.sleep(chance.random() / 2)
        os.killpg(process.pid, SIGNALS[seed])
        process.wait(60)
    assert ridecast.load(made.root / "models/final").settings.seed in (0, 1)
    made.set_params({"seed": None})
    made.run("ridecast repro")
    found = results(made)
    assert {path: found[path] for path in expected} == expected
    assert made.runs("status = 'RUNNING'") == []


def test_a_killed_sweep_stays_running_only_until_the_next_command(made):
    with made.running("ridecast train -m seed=0,1 train.epochs=99999") as process:
        (parent,) = wait_for(lambda: made.runs("status = 'RUNNING'"))
        assert made.runs("status = 'RUNNING'")  # opening the store spares a live one
        os.killpg(process.pid, signal.SIGKILL)
    made.run("ridecast compare")
    assert made.store().client.get_run(parent.info.run_id).info.status == "KILLED"


def test_a_write_that_is_killed_leaves_the_folder_before_and_then_no_trace(tmp_path):
    code = (
        "import os, pathlib, sys; from ridecast.system.files import *\n"
        "with replacing(pathlib.Path('model')) as new:\n"
        "    write_files(new, {'a': sys.argv[1].encode()})\n"
        "    if sys.argv[1] == 'killed': os.kill(os.getpid(), 9)"
    )
    for turn, kept, entries in (("old", "old", 1), ("killed", "old", 2), ("new", "new", 1)):
        subprocess.run([sys.executable, "-c", code, turn], cwd=tmp_path)
        assert ((tmp_path / "model/a").read_text(), len([*tmp_path.iterdir()])) == (kept, entries)


def test_where_folders_cannot_be_swapped_an_interrupt_keeps_the_old_one(tmp_path, monkeypatch):
    def interrupted(path, target):
        if path.name == "model" and path.parent != tmp_path:
            raise KeyboardInterrupt
        os.rename(path, target)  # noqa: PTH104

    files.replace_folder(tmp_path / "model", {"a": b"old"})
    monkeypatch.setattr(files, "RENAME_EXCHANGE", 2**20)  # which the system refuses
    monkeypatch.setattr(type(tmp_path), "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        files.replace_folder(tmp_path / "model", {"a": b"new"})
    assert (tmp_path / "model/a").read_text() == "old"


def test_a_full_disk_and_a_read_only_folder(made):
    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    def obey_permissions():  # which root need not
        ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE)

    expected = results(made)
    for stage in ("ingest", "train", "refit", "forecast", "report"):
        assert "cannot write" in attempt(made, f"ridecast stage {stage}", fill)
    assert "cannot use the MLflow store" in attempt(made, "ridecast train", fill)
    made.store()  # which has now followed the move, so that only the run is left to write
    assert "cannot write" in attempt(made, "ridecast train", fill)
    (made.root / "models").chmod(0o555)
    for command in ("stage train", "forecast --out models"):
        assert "Permission denied" in attempt(made, f"ridecast {command}", obey_permissions)
    assert results(made) == expected
    assert len(made.jobs()) == 1


def test_a_truncated_file_is_refused_and_made_anew(made):
    expected = results(made)
    readers = {
        "data/prepared/table.parquet": "features",
        "data/prepared/features/examples.npz": "train",
        "models/final/weights.npz": "forecast",
        "data/prepared/split/periods.json": "train",
        "data/prepared/backtest/result.json": "report",
        "data/prepared/forecast/table.parquet": "report",
    }
    for name, stage in readers.items():
        whole = made.read(name)
        (made.root / name).write_bytes(whole[: whole.rfind(b"\n", 0, len(whole) // 2) + 1])
        line = attempt(made, f"ridecast stage {stage}", None)
        assert "damaged" in line or "not a whole model" in line
        (made.root / name).write_bytes(whole)
    for name in (*readers, "reports/config.yaml", "reports/backtest.csv", "reports/backtest.json"):
        os.truncate(made.root / name, 100)
    for name in ("dvc.lock", ".dvc/tmp/rwlock"):  # as when DVC is killed on opening them
        os.truncate(made.root / name, 0)
    made.run("ridecast repro", folder="conf")
    assert results(made) == expected


def test_commands_at_once(made):
    made.set_params({"seed": 1})
    with made.running("ridecast repro") as first, made.running("ridecast train") as second:
        with made.running("ridecast repro") as third:
            while first.poll() is None or third.poll() is None:
                made.run("ridecast forecast")
        assert second.wait() == 0
        assert 0 in (first.wait(), third.wait())
    assert b"Traceback" not in made.read("running.log")
    run = next(run for name, run in made.jobs().items() if not name.startswith("pipeline"))
    made.run("ridecast repro")
    assert made.artifact(run, "model/weights.npz") == made.read("models/evaluated/weights.npz")


def test_a_tracking_server_that_is_down(made):
    made.set_params({"seed": 1})
    with socket.create_server(("127.0.0.1", 0)) as silent:
        for port, command in ((silent.getsockname()[1], "train"), (free_port(), "repro")):
            uri = f"http://someone:secret@127.0.0.1:{port}"
            done = made.run(f"ridecast {command}", succeeds=False, MLFLOW_TRACKING_URI=uri)
            assert f"server at 127.0.0.1:{port} does not answer" in done.stderr
            assert "secret" not in done.stderr
    assert ridecast.load(made.root / "models/evaluated").settings.seed == 1


def test_a_run_that_cannot_be_logged_is_kept(made):
    shutil.rmtree(made.root / "mlartifacts")
    (made.root / "mlartifacts").touch()
    assert "the run is in" in attempt(made, "ridecast train", None)
    (kept,) = made.root.glob("outputs/unlogged/*/model/weights.npz")
    assert kept.read_bytes() == made.read("models/evaluated/weights.npz")


def test_another_locale_and_time_zone_and_no_connection(made, tmp_path):
    """Every Python process notes whom it looks up or connects to."""
    (tmp_path / "sitecustomize.py").write_text(
        "import sys\n"
        "def note(event, arguments):\n"
        "    if event in ('socket.connect', 'socket.getaddrinfo', 'socket.sendto'):\n"
        f"        print(event, arguments, file=open({str(tmp_path / 'connections')!r}, 'a'))\n"
        "sys.addaudithook(note)\n"
    )
    expected, made.root = results(made), made.root.rename(tmp_path / "ascii")
    abroad = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "LANGUAGE": "de"}
    abroad |= {"TZ": "Pacific/Chatham", "PYTHONPATH": str(tmp_path)}
    for command in ("repro --force", "train -m seed=0,1", "forecast --model models:/ridecast/1"):
        made.run(f"ridecast {command}", **abroad)
    assert results(made) == expected
    assert not (tmp_path / "connections").exists()
    made.run(
        f"python -c 'import socket; socket.socket().connect_ex((\"127.0.0.1\", {free_port()}))'",
        **abroad,
    )
    assert (tmp_path / "connections").exists()


def test_a_downloaded_zip(project):
    shutil.rmtree(project.root / ".git")
    project.keep_last_rows(1000)
    project.set_params(QUICK_PARAMS | ONE_FOLD)
    project.run("ridecast repro evaluate")
    assert len(project.jobs()) == 1
