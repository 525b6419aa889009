import os
import pty
import signal
import subprocess
import sys
import termios
from contextlib import suppress

import pytest

from ridecast.system.process import hand_over
from tests.support import BIKES, QUICK


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train data.path=gone.csv", "there is no file"),
        ("train data.target=rides", "has no column 'rides'"),
        ("train split.test=9999d", "too few rows"),
        ("train train.rate=1", "train.rate is not a setting"),
        ("train -m train.rate=1,2", "train.rate is not a setting"),
        ("train train.dropout=1", "train.dropout must be"),
        (f"train {QUICK} train.lr=1e6", "diverged in epoch 1"),
        ("backtest train.lr=1,2", "one value for each setting"),
        ("backtest backtest.fold=999d", "too few rows"),
        (f"backtest {QUICK} train.lr=1e6", "diverged in epoch 1"),
        ("forecast --model nothing", "nothing is no folder, and there is no run"),
        ("forecast forecast.horizon=48h", "fixed when it is trained: change the setting in params"),
        ("forecast --history params.yaml seed=1", "fixed when it is trained"),
        ("repro train.lr=0.1", "change the setting in params.yaml"),
        ("compare", "no finished runs"),
        ("promote nothing", "there is no run 'nothing'"),
    ],
)
def test_bad_input_gets_one_line(project, command, cause):
    (line,) = project.run(f"ridecast {command}", succeeds=False).stderr.splitlines()
    assert cause in line


def test_cfg_prints_what_would_run(project):
    printed = project.run("ridecast train --cfg job sweep=rate train.epochs=7").stdout
    assert all(line in printed for line in (f"path: {BIKES}", "epochs: 7", "seed=range(3)"))


def test_outside_a_project(project):
    assert "no project here" in project.run("ridecast train", succeeds=False, folder="..").stderr


def test_a_terminal_gets_a_progress_bar_and_a_pipe_does_not(project):
    project.keep_last_rows(1000)
    piped = project.run(f"ridecast train {QUICK}")
    assert piped.stderr == ""
    assert "scaled MSE" in piped.stdout

    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    command = ["ridecast", "train", *QUICK.split()]
    subprocess.run(command, cwd=project.root, env=project.env, stderr=terminal, check=True)
    os.close(terminal)
    shown = b""
    with suppress(OSError):  # how a terminal says that it has no more
        while chunk := os.read(screen, 4096):
            shown += chunk
    os.close(screen)
    assert b"0/3" in shown


def test_on_windows_a_command_waits_for_dvc_and_passes_its_status_on(tmp_path, monkeypatch):
    (tmp_path / "failing.py").write_text("import os; raise SystemExit(int(os.environ['STATUS']))")
    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        windows.setattr(signal, "signal", lambda *_: None)
        windows.delattr(os, "execve")
        with pytest.raises(SystemExit) as ending:
            hand_over(tmp_path, ["failing"], STATUS="7")
    assert ending.value.code == 7


def test_help_loads_no_heavy_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "ridecast", "train", "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert "sweep=rate" in done.stdout
    assert not [name for name in ("numpy", "hydra", "mlflow") if name in done.stderr]
