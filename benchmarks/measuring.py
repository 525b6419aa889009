"""The time and memory of a whole process."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

QUIET = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_LOGGING_LEVEL": "WARNING",
}


def measure(arguments: list[str], folder: Path) -> tuple[float, float]:
    """Seconds, and the peak megabytes of the process and its children together."""
    start, peak = time.perf_counter(), 0
    command = [sys.executable, *arguments]
    process = psutil.Popen(command, cwd=folder, env=os.environ | QUIET, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
            process.wait(0.2)
    if process.returncode:
        sys.exit(f"failed: {command}")
    return time.perf_counter() - start, peak / 2**20
