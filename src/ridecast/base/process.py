"""How each of ridecast's own processes is set up, and stopped."""

import atexit
import gc
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


def tune_process() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # a fit uses one, and idle ones spin
    # Importing MLflow makes a million lasting objects. Searching them for cycles, over and over
    # and once more at exit, would double the time that it takes.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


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
