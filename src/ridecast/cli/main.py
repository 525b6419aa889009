"""The `ridecast` program: it runs a command, and turns an expected error into one line."""

import io
import signal
import sys

from ridecast.cli import commands
from ridecast.cli.lazy_imports import make_mlflow_lazy
from ridecast.cli.parser import parse_arguments
from ridecast.settings.errors import FLAGS, RidecastError, SweepError, root_cause
from ridecast.system.process import tune_process


def main() -> None:
    arguments = parse_arguments()
    tune_process()
    make_mlflow_lazy()
    FLAGS.set(frozenset(vars(arguments)))
    if isinstance(sys.stdout, io.TextIOWrapper):  # for names that the locale has no letters for
        sys.stdout.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        getattr(commands, arguments.command)(arguments)
    except KeyboardInterrupt:
        print("ridecast: interrupted", file=sys.stderr)
        sys.exit(130)
    except SweepError as error:
        sys.exit(f"ridecast: {error}")
    except Exception as error:
        if not (cause := _cause(error)):
            raise
        sys.exit(f"ridecast: {' '.join(cause.split())}")


def _cause(error: Exception) -> str | None:
    """Return the message for an error, or None for a bug, which should keep its traceback."""
    if isinstance(error, RidecastError | OSError):
        return str(error)
    if isinstance(error, MemoryError):
        return f"out of memory: {error}"
    if type(error).__module__.startswith(("mlflow.", "sqlalchemy.", "sqlite3")):
        return f"cannot use the MLflow store: {root_cause(error)}"
    return None
