"""The commands and options of `ridecast`, with their help."""

import argparse
import re
import sys
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any

from ridecast.project import stages
from ridecast.system.installed import release

OVERRIDE = re.compile(r"[+~]*\w+([./]\w+)*=")
FILES = {"type": Path, "nargs": "+", "action": "extend", "metavar": "FILE"}
COLUMNS = {"metavar": "COL[,COL]", "type": lambda text: text.split(","), "action": "extend"}
# The options that describe a table, and those for how its cells are written.
MEANING: dict[str, dict[str, Any]] = {
    "target": COLUMNS | {"help": "what to forecast; several columns, or '*', for one series each"},
    "time": COLUMNS | {"help": "a time; a date and an hour; or a year, month, day and hour"},
    "series": COLUMNS | {"help": "what tells series apart, such as a station"},
    "known": COLUMNS | {"help": "covariates known in advance; the rest are past-only"},
    "timezone": {"metavar": "TZ", "help": "the local clock, such as Europe/Zurich"},
    "missing": {"metavar": "VALUE", "action": "append", "help": "stands for no value; repeatable"},
    "count_rows": {"action": "store_true", "help": "count a log with one row for each event"},
    "step": {"metavar": "1h", "help": "the step to count, sum or average rows in"},
    "duplicates": {"choices": ["sum", "mean"], "help": "combine the rows of a series and step"},
    "absent": {"choices": ["unknown", "zero", "sparse"], "help": "what a step without a row means"},
}
SPELLING: dict[str, dict[str, Any]] = {
    "dates": {"choices": ["day-first", "month-first", "year-first"], "help": "as in 01/02/03"},
    "decimal": {"choices": ["point", "comma"], "help": "the decimal mark, as in 1,234"},
    "encoding": {"metavar": "NAME", "help": "if not UTF-8, UTF-16 or cp1252, such as cp1250"},
}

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
  ridecast backtest experiment=fast                      quicker, and a little less accurate
  ridecast backtest --model @champion                    a saved model, on the rows since"""

CHAMPION_EXAMPLES = """examples:
  ridecast champion               list the versions, and why each was promoted or turned down
  ridecast champion challenger    promote the pipeline's newest model by hand
  ridecast champion previous      go back to the champion before"""


class _Version(argparse.Action):
    """The --version option, which does the slow look-up of the version only when it is given."""

    def __call__(self, parser: argparse.ArgumentParser, *unused: object) -> None:
        print(f"ridecast {release()}")
        parser.exit()


def _build_parser() -> argparse.ArgumentParser:
    about = "Forecast demand with neural networks that are tracked and compared."
    parser = argparse.ArgumentParser("ridecast", description=about)
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, epilog: str | None = None) -> Callable[..., object]:
        """Add a command, and return the function that adds an argument to it."""
        own = commands.add_parser(name, help=summary, description=summary, epilog=epilog)
        own.formatter_class = argparse.RawDescriptionHelpFormatter
        return own.add_argument

    def option_group(names: list[str], title: str, options: dict[str, dict[str, Any]]) -> None:
        for name in names:
            group = commands.choices[name].add_argument_group(title)
            for key, how in options.items():
                group.add_argument(f"--{key.replace('_', '-')}", **how)

    overrides = {"nargs": "*", "metavar": "OVERRIDE", "help": "KEY=VALUE, as in Hydra"}
    out = {"type": Path, "metavar": "DIR", "help": "where to write (default: outputs)"}

    add = command("init", "make a project, for your own table or the bike table", INIT_EXAMPLES)
    add("folder", type=Path, metavar="DIR", help="no file in it is replaced")
    add("--csv", **FILES, default=[], help="CSV, xlsx, Parquet, gzip, zst or zip")
    add("--country", metavar="CC[-SUB]", default="", help="whose holidays apply")
    horizon = "how far ahead (default: a day, or 7 if daily)"
    add("--horizon", metavar="24h", default="", help=horizon)

    add = command("inspect", "show how a file is read, and what is wrong in it")
    add("files", nargs="*", type=Path, metavar="FILE", help="one table (default: the project's)")
    add("--json", action="store_true", help="print it as JSON")

    add = command("train", "train one tracked run, or a sweep", TRAIN_EXAMPLES)
    add("overrides", **overrides)
    add("-m", "--multirun", action="store_true", help="run every combination")
    add("--cfg", nargs="?", const="job", choices=["job"], help="print the config and stop")

    summary = "forecast the newest weeks as if live, beside baselines"
    add = command("backtest", summary, BACKTEST_EXAMPLES)
    add("overrides", **overrides)
    models = "@champion, a folder, a run, or a URI such as models:/ridecast/3"
    add("--model", metavar="MODEL", help=f"test a saved model without training: {models}")
    add("--history", **FILES, help="with --model: the table to test it on (default: data.path)")
    add("--out", **out)

    add = command("forecast", "forecast the next horizon after the data ends, with intervals")
    add("--history", **FILES, help="the table so far (default: data.path)")
    add("--future", type=Path, metavar="FILE", help="the horizon's times and known covariates")
    add("--model", metavar="MODEL", help=f"{models} (default: models/final)")
    add("--total", action="store_true", help="add the sum of all series")
    add("--no-archive", action="store_true", help="for a trial that `score` should not count")
    add("--out", **out)

    add = command("score", "compare the archived forecasts with the actuals that have arrived")
    add("--history", **FILES, help="the table with the actuals (default: data.path)")
    since = "only the forecasts that start on or after this day"
    add("--since", type=date.fromisoformat, default=date.min, metavar="YYYY-MM-DD", help=since)
    add("--json", action="store_true", help="print it as JSON")
    add("--check", action="store_true", help="exit with 3 if the status is `retrain`, as for cron")
    add("--out", **out)

    add = command("champion", "show or change the model that is served", CHAMPION_EXAMPLES)
    add("version", nargs="?", metavar="VERSION", help="a number, `challenger` or `previous`")

    title = "the table (only --target or --count-rows is always needed)"
    option_group(["init", "inspect"], title, MEANING)
    option_group(["init", "inspect", "forecast", "score"], "where a file leaves doubt", SPELLING)

    add = command("compare", "rank settings by validation error, over their seeds")
    add("sweep", nargs="?", metavar="SWEEP", help="a sweep's id (default: all runs)")
    add("--top", type=int, default=10, help="rows to show (default: 10)")

    add = command("promote", "write a run's settings to params.yaml, for the pipeline")
    add("run", metavar="RUN", help="a run's id or name; a sweep's, for its winner")

    add = command("ui", "open the MLflow UI on this project's runs")
    add("--port", type=int, default=5000, help="on 127.0.0.1 (default: 5000)")

    command("repro", "run the pipeline with the bundled DVC", "Options go to `dvc repro`.")
    command("dvc", "run any command of the bundled DVC, such as `push`")

    add = command("stage", "run one stage of the pipeline, as dvc.yaml does")
    add("name", choices=stages.NAMES)
    return parser


def parse_arguments() -> argparse.Namespace:
    parser = _build_parser()
    arguments, rest = parser.parse_known_args()
    _refuse_settings(arguments, rest)
    if arguments.command in ("repro", "dvc"):
        arguments.for_dvc = rest
    elif "overrides" in arguments and not any(word.startswith("-") for word in rest):
        arguments.overrides += rest  # those after an option, as in `train a=1 -m b=2,3`
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    return arguments


def table_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the table options that were given, by their names among the data settings."""
    values = {key: getattr(arguments, key, None) for key in MEANING | SPELLING}
    return {k: tuple(v) if isinstance(v, list) else v for k, v in values.items() if v}


def _refuse_settings(arguments: argparse.Namespace, rest: list[str]) -> None:
    """Refuse a setting given to a command that takes none, and say where it belongs."""
    # `--history` takes every word that follows it for a file.
    files = [str(path) for path in vars(arguments).get("history") or [] if not path.exists()]
    settings = [one for one in rest + files if OVERRIDE.match(one) or one.startswith("--horizon")]
    reasons = {
        "forecast": "a model's settings are fixed when it is trained",
        "repro": "the pipeline takes no settings from the command line",
    }
    if settings and arguments.command in reasons:
        sys.exit(
            f"ridecast: cannot use {settings[0]}, as {reasons[arguments.command]}: "
            "change the setting in params.yaml, and run `ridecast repro`"
        )
