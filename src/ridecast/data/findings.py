"""What there is to say about a table: all that was left out or merged, and what looks wrong."""

from collections.abc import Iterable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import SupportsInt

MOST_NAMES = 15
# The options of the running command. In Python there are none.
FLAGS: ContextVar[frozenset[str]] = ContextVar("flags", default=frozenset())


@dataclass(frozen=True)
class Finding:
    kind: str  # docs/your-data.md lists them
    count: int  # of the rows, values or columns concerned
    text: str


def some(names: Iterable[str]) -> str:
    names = list(names)
    more = f" and {len(names) - MOST_NAMES:,} more" if len(names) > MOST_NAMES else ""
    return ", ".join(names[:MOST_NAMES]) + more


def quoted(names: Iterable[str]) -> str:
    return some(map(repr, names))


def counted(count: SupportsInt, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{int(count):,} {noun}s"


def option(key: str) -> str:
    """Name a table setting in a message, with its flag if the running command has one."""
    setting = f"data.{key}"
    return f"--{key.replace('_', '-')} ({setting})" if key in FLAGS.get() else setting
