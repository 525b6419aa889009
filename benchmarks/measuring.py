"""The time and memory of a whole process."""

import os
import statistics
import subprocess
import sys
import threading
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import psutil

MORNINGS = 21
QUIET = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_LOGGING_LEVEL": "WARNING",
}


ENVIRONMENT = os.environ | QUIET | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}


def measure(arguments: list[str], folder: Path) -> tuple[float, float]:
    """Seconds, and the peak megabytes of a Python process and its children together."""
    command, sizes = [sys.executable, *map(str, arguments)], [0]
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, env=ENVIRONMENT, stdout=subprocess.DEVNULL)

    def watch() -> None:
        while process.returncode is None:
            sizes.append(megabytes(process.pid))
            time.sleep(0.1)

    threading.Thread(target=watch, daemon=True).start()
    if process.wait():
        sys.exit(f"failed: {command}")
    return time.perf_counter() - start, max(sizes)


def megabytes(pid: int) -> float:
    with suppress(psutil.Error):
        family = [parent := psutil.Process(pid), *parent.children(recursive=True)]
        return sum(member.memory_info().rss for member in family) / 2**20
    return 0


def median_morning(morning, days, target: str) -> float:
    """The seconds of a function that takes yesterday's rows, and today's without the target."""
    seconds = []
    for yesterday, today in pairwise(days):
        future, start = today.drop(columns=target), time.perf_counter()
        morning(yesterday, future)
        seconds += [time.perf_counter() - start]
    return statistics.median(seconds)
