"""Each interface on one table, as a whole process."""

import socket
import subprocess
import sys
import time
import timeit
import urllib.request
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.measuring import ENVIRONMENT, measure, megabytes
from ridecast.config.params import Params

API = """
import ridecast
settings = ridecast.load("models/final").settings
table = ridecast.read(settings.data.path, settings)
"""
FIT = API + "ridecast.predict(ridecast.fit(table, settings), table)"
BACKTEST = (
    API
    + """
def last_values(history, future):
    return history[settings.data.target[0]].to_numpy()[-len(future):]
ridecast.backtest(table, settings, compare=last_values, each_model=True).plot().savefig("plot.png")
"""
)
ONE_CALL = """
import sys, pandas, ridecast
file, target, preset = sys.argv[1:]
forecast = ridecast.forecast(pandas.read_csv(file), target=target, overrides=[preset])
forecast.plot().savefig("plot.png")
"""


def ridecast(folder: Path, *words: object) -> tuple[float, float]:
    return measure(["-m", "ridecast", *words], folder)


def choose(project: Path, preset: str | None, values: dict) -> None:
    params = Params.read(project)
    choices = params.choices | {"experiment": preset}
    Params(choices, params.values | values, params.data_path).write(project)


def time_all(file: Path, options: list[str], preset: str | None, scratch: Path) -> dict:
    project = scratch / "project"
    found = {
        "inspect": ridecast(scratch, "inspect", file, *options),
        "init": ridecast(scratch, "init", project, "--csv", file, *options),
    }
    choose(project, preset, {})
    found["repro, cold"] = ridecast(project, "repro")
    found["repro, no-op"] = ridecast(project, "repro")
    choose(project, preset, {"train.lr": 0.005})
    found["repro, one change"] = ridecast(project, "repro")
    one_call = [file, options[options.index("--target") + 1], f"experiment={preset or 'null'}"]
    return found | {
        "train": ridecast(project, "train"),
        "sweep of 8": ridecast(project, "train", "-m", "train.lr=0.003,0.01", "seed=range(4)"),
        "backtest": ridecast(project, "backtest"),
        "forecast": ridecast(project, "forecast"),
        "score": ridecast(project, "score"),
        "compare": ridecast(project, "compare"),
        "report": ridecast(project, "stage", "report"),
        "Python: read, fit, predict": measure(["-c", FIT], project),
        "Python: forecast, plot": measure(["-c", ONE_CALL, *one_call], project),
        "Python: backtest, plot": measure(["-c", BACKTEST], project),
        "served request": _served(project, file),
    }


def _served(project: Path, file: Path) -> tuple[float, float]:
    """The whole table, posted as CSV to a server that is warm."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    serve = f"-m mlflow models serve -m models/final --env-manager local --port {port}"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    server = psutil.Popen([sys.executable, *serve.split()], cwd=project, env=ENVIRONMENT, **quiet)
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    address, kind = f"http://127.0.0.1:{port}", {"Content-Type": "text/csv"}
    request = urllib.request.Request(f"{address}/invocations", file.read_bytes(), kind)
    try:
        while server.poll() is None:
            with suppress(OSError), opener.open(f"{address}/ping"):
                break
            time.sleep(0.2)
        seconds = min(timeit.repeat(lambda: opener.open(request).read(), number=1, repeat=2))
        return seconds, megabytes(server.pid)
    finally:
        for process in [*server.children(recursive=True), server]:
            process.kill()
