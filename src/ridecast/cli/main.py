"""The command line: its grammar, and how it ends."""

import argparse
import io
import re
import signal
import sys
from pathlib import Path
from typing import Any

from ridecast.cli import commands
from ridecast.cli.table_options import MEANING, SPELLING, add_options
from ridecast.project import stages
from ridecast.settings.errors import FLAGS, RidecastError, SweepError, root_cause
from ridecast.system.installed import release
from ridecast.system.process import tune_process

FILES: dict[str, Any] = {"type": Path, "nargs": "+", "action": "extend", "metavar": "FILE"}
OVERRIDE = re.compile(r"[+~]*\w+([./]\w+)*=")

INIT_EXAMPLES = """examples:
  ridecast init demand --csv export.csv --target rides --known temp,rain --country CH
  ridecast init trips --csv trips-*.zip --count-rows --series start_station --step 1h
  ridecast init counters --csv counters.xlsx --target '*'"""

TRAIN_EXAMPLES = """examples:
  ridecast train train.lr=0.01 model.hidden=[32,32]    one run
  ridecast train experiment=tanh_full_batch            a preset of conf/experiment/
  ridecast train -m train.lr=0.003,0.01 seed=0,1,2     a grid
  ridecast train sweep=rate                            a grid or search of conf/sweep/

A sweep that was interrupted resumes when you repeat its command."""

BACKTEST_EXAMPLES = """examples:
  ridecast backtest backtest.folds=6 backtest.fold=14d   six refits, two weeks apart
  ridecast backtest forecast.horizon=7d                  a week ahead
  ridecast backtest experiment=fast                      quicker, and a little less accurate"""


class _Version(argparse.Action):
    """Looks it up only when asked."""

    def __call__(self, parser: argparse.ArgumentParser, *unused: object) -> None:
        print(f"ridecast {release()}")
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "ridecast",
        description="Forecast demand with neural networks that are tracked and compared.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    choices = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, epilog: str | None = None) -> argparse.ArgumentParser:
        layout = argparse.RawDescriptionHelpFormatter
        return choices.add_parser(
            name, help=summary, description=summary, epilog=epilog, formatter_class=layout
        )

    init = command("init", "make a project, for your own table or the bike table", INIT_EXAMPLES)
    init.add_argument("folder", type=Path, metavar="DIR", help="no file in it is replaced")
    init.add_argument("--csv", **FILES, default=[], help="CSV, xlsx, Parquet, gzip, zst or zip")
    init.add_argument("--country", metavar="CC[-SUB]", default="", help="whose holidays apply")
    init.add_argument(
        "--horizon", metavar="24h", default="", help="how far ahead (default: a day, or 7 if daily)"
    )

    inspect = command("inspect", "show how a file is read, and what is wrong in it")
    inspect.add_argument(
        "files", nargs="*", type=Path, metavar="FILE", help="one table (default: the project's)"
    )
    inspect.add_argument("--json", action="store_true", help="print it as JSON")
    for reader in (init, inspect):
        add_options(reader, "the table (only --target or --count-rows is always needed)", MEANING)

    train = command("train", "train one tracked run, or a sweep", TRAIN_EXAMPLES)
    train.add_argument("overrides", nargs="*", metavar="OVERRIDE", help="KEY=VALUE, as in Hydra")
    train.add_argument("-m", "--multirun", action="store_true", help="run every combination")
    train.add_argument(
        "--cfg", nargs="?", const="job", choices=["job"], help="print the config and stop"
    )

    backtest = command(
        "backtest", "forecast the newest weeks as if live, beside baselines", BACKTEST_EXAMPLES
    )
    backtest.add_argument("overrides", nargs="*", metavar="OVERRIDE", help="KEY=VALUE, as in Hydra")

    forecast = command("forecast", "forecast the next horizon after the data ends, with intervals")
    forecast.add_argument("--history", **FILES, help="the table so far (default: data.path)")
    forecast.add_argument(
        "--future", type=Path, metavar="FILE", help="the horizon's times and known covariates"
    )
    forecast.add_argument(
        "--model",
        metavar="MODEL",
        help="a folder, a run, or a URI such as models:/ridecast@champion (default: models/final)",
    )
    forecast.add_argument("--total", action="store_true", help="add the sum of all series")
    for writer in (backtest, forecast):
        writer.add_argument(
            "--out", type=Path, metavar="DIR", help="where to write (default: outputs)"
        )
    for reader in (init, inspect, forecast):
        add_options(reader, "where a file leaves doubt", SPELLING)

    compare = command("compare", "rank settings by validation error, over their seeds")
    compare.add_argument(
        "sweep", nargs="?", metavar="SWEEP", help="a sweep's id (default: all runs)"
    )
    compare.add_argument("--top", type=int, default=10, help="rows to show (default: 10)")

    promote = command("promote", "write a run's settings to params.yaml, for the pipeline")
    promote.add_argument("run", metavar="RUN", help="a run's id or name; a sweep's, for its winner")

    ui = command("ui", "open the MLflow UI on this project's runs")
    ui.add_argument("--port", type=int, default=5000, help="on 127.0.0.1 (default: 5000)")

    repro = command("repro", "run the pipeline with the bundled DVC", "Options go to `dvc repro`.")
    dvc = command("dvc", "run any command of the bundled DVC, such as `push`")
    for passing_on in (repro, dvc):
        passing_on.set_defaults(overrides=[])

    stage = command("stage", "run one stage of the pipeline, as dvc.yaml does")
    stage.add_argument("name", choices=stages.NAMES)
    return parser


def main() -> None:
    parser = build_parser()
    arguments, rest = parser.parse_known_args()
    _refuse_settings(arguments, rest)
    # argparse leaves over what follows an option, as in `train a=1 -m b=2,3`.
    if arguments.command in ("repro", "dvc") or (
        arguments.command in ("train", "backtest")
        and not any(word.startswith("-") for word in rest)
    ):
        arguments.overrides += rest
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")

    tune_process()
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


def _refuse_settings(arguments: argparse.Namespace, rest: list[str]) -> None:
    """Say where a setting belongs, if it was given to a command that takes none."""
    # `--history` takes every word that follows it for a file.
    files = [str(path) for path in vars(arguments).get("history") or [] if not path.exists()]
    settings = [
        word for word in rest + files if OVERRIDE.match(word) or word.startswith("--horizon")
    ]
    reasons = {
        "forecast": "a model's settings are fixed when it is trained",
        "repro": "the pipeline takes no settings from the command line",
    }
    if settings and arguments.command in reasons:
        sys.exit(
            f"ridecast: cannot use {settings[0]}, as {reasons[arguments.command]}: "
            "change the setting in params.yaml, and run `ridecast repro`"
        )


def _cause(error: Exception) -> str | None:
    """A line for the errors that lie outside the code. A fault in the code keeps its traceback."""
    if isinstance(error, RidecastError | OSError):
        return str(error)
    if isinstance(error, MemoryError):
        return f"out of memory: {error}"
    if type(error).__module__.startswith(("mlflow.", "sqlalchemy.", "sqlite3")):
        return f"cannot use the MLflow store: {root_cause(error)}"
    return None
