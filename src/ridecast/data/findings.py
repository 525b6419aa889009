"""What there is to say about a table: all that was left out or merged, and what looks wrong."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import SupportsInt

MOST_NAMES = 15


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
    """A table option, as `inspect` and `init` take it and as a project's config does."""
    return f"--{key.replace('_', '-')} (data.{key})"
