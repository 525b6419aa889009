"""The errors that users see, and helpers for wording messages."""

from collections import Counter
from collections.abc import Iterable
from contextvars import ContextVar
from typing import SupportsInt

MAX_LISTED = 15
# The table settings that the running command has flags for. The Python API has none.
FLAGS: ContextVar[frozenset[str]] = ContextVar("flags", default=frozenset())
# Those that the running Python function has keywords for.
KEYWORDS: ContextVar[frozenset[str]] = ContextVar("keywords", default=frozenset())


class RidecastError(ValueError):
    """An error that a user can put right. Its message is one line that names the cause."""


class SweepError(Exception):
    """The failure of some jobs of a sweep. Its message has a line for each."""

    def __init__(self, causes: list[tuple[str, str]]) -> None:
        lines = [f"  {name}: {' '.join(cause.split())}" for name, cause in causes]
        super().__init__("\n".join([f"{len(causes)} of the jobs failed:", *lines]))


def root_cause(error: BaseException) -> str:
    """Return the first line of the innermost error in a chain of causes."""
    while error.__cause__:
        error = error.__cause__
    return str(error).partition("\n")[0][:200]


def require(holds: object, rule: str) -> None:
    if not holds:
        raise RidecastError(rule)


def repeated(names: tuple[str, ...]) -> str:
    """List the names that occur more than once, or return "" if none does."""
    return ", ".join(repr(name) for name, count in Counter(names).items() if count > 1)


def some(names: Iterable[str]) -> str:
    """Join names with commas, ending a long list with words such as "and 3 more"."""
    names = list(names)
    more = f" and {len(names) - MAX_LISTED:,} more" if len(names) > MAX_LISTED else ""
    return ", ".join(names[:MAX_LISTED]) + more


def quoted(names: Iterable[str]) -> str:
    return some(map(repr, names))


def counted(count: SupportsInt, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{int(count):,} {noun}s"


def option(key: str) -> str:
    """Name a table setting in a message, by its keyword or with its flag if the caller has one."""
    if key in KEYWORDS.get():
        return f"{key}=..."
    setting = f"data.{key}"
    return f"--{key.replace('_', '-')} ({setting})" if key in FLAGS.get() else setting
