"""The command line's options on how to read a table."""

import argparse
from typing import Any


def _names(text: str) -> list[str]:
    return text.split(",")


COLUMNS: dict[str, Any] = {"metavar": "COL[,COL]", "type": _names, "action": "extend"}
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
    "absent": {"choices": ["unknown", "zero"], "help": "what a step without a row means"},
}
SPELLING: dict[str, dict[str, Any]] = {
    "dates": {"choices": ["day-first", "month-first", "year-first"], "help": "as in 01/02/03"},
    "decimal": {"choices": ["point", "comma"], "help": "the decimal mark, as in 1,234"},
    "encoding": {"metavar": "NAME", "help": "if not UTF-8, UTF-16 or cp1252, such as cp1250"},
}


def add_options(parser: argparse.ArgumentParser, title: str, options: dict[str, Any]) -> None:
    group = parser.add_argument_group(title)
    for key, how in options.items():
        group.add_argument(f"--{key.replace('_', '-')}", **how)


def given(arguments: argparse.Namespace) -> dict[str, Any]:
    """By their names among the settings."""
    values = {key: getattr(arguments, key, None) for key in MEANING | SPELLING}
    return {k: tuple(v) if isinstance(v, list) else v for k, v in values.items() if v}
