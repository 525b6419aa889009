"""How each of ridecast's own processes is set up."""

import atexit
import gc
import os


def tune_process() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # a fit uses one, and idle ones spin
    # Importing MLflow makes a million lasting objects. Searching them for cycles, over and over
    # and once more at exit, would double the time that it takes.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
