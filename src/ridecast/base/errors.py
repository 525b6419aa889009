"""The errors that users see."""

from collections import Counter


class RidecastError(ValueError):
    """Something a user can put right. Its message is one line that names the cause."""


class SweepError(Exception):
    """Some jobs failed, and the others went on. Its message has a line for each."""

    def __init__(self, causes: list[tuple[str, str]]) -> None:
        lines = [f"  {name}: {' '.join(cause.split())}" for name, cause in causes]
        super().__init__("\n".join([f"{len(causes)} of the jobs failed:", *lines]))


def root_cause(error: BaseException) -> str:
    """The first line of the innermost error, under a library's wrappings."""
    while error.__cause__:
        error = error.__cause__
    return str(error).partition("\n")[0][:200]


def require(holds: object, rule: str) -> None:
    if not holds:
        raise RidecastError(rule)


def repeated(names: tuple[str, ...]) -> str:
    return ", ".join(repr(name) for name, count in Counter(names).items() if count > 1)
