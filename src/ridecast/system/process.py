"""Setting a process's BLAS threads and garbage collection, exec, and deferring interrupts."""

import atexit
import gc
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn


def tune_process() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # a fit uses one; idle ones waste CPU
    # Importing MLflow makes a million lasting objects. Searching them for cycles, over and over
    # and once more at exit, would double the time that it takes.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def hand_over(folder: Path, module: list[str], **environment: str) -> NoReturn:
    """Run a Python module in place of this process, with its signals and its exit status."""
    command, variables = [sys.executable, "-m", *module], os.environ | environment
    if sys.platform == "win32":  # there, exec starts a second process and ends this one at once
        signal.signal(signal.SIGINT, lambda *_: None)  # leave Ctrl-C to the child
        sys.exit(subprocess.run(command, cwd=folder, env=variables, check=False).returncode)
    os.chdir(folder)
    os.execve(sys.executable, command, variables)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C and SIGTERM back until the block ends. A second one acts at once.

    An interrupt in the middle of a query leaves its cursor open, and SQLite locked.
    """
    if threading.current_thread() is not threading.main_thread():  # only that one gets signals
        yield
        return
    held: list[int] = []

    def hold(number: int, frame: object) -> None:
        held.append(number)
        if len(held) > 1:
            raise KeyboardInterrupt

    before = {number: signal.signal(number, hold) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    if held:
        signal.raise_signal(held[0])
