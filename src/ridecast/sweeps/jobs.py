"""A job, and all that it leaves behind: in memory, so it can run anywhere and be logged here."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass

from ridecast.config.resolved import Config


@dataclass(frozen=True)
class Job:
    name: str
    config: Config
    # In a search: the validation MAE to stay under at each milestone, or be stopped.
    bars: tuple[float, ...] = ()


@dataclass(frozen=True)
class Failure:
    name: str
    cause: str


@dataclass(frozen=True)
class Finished:
    """What a sweep remembers of a logged job."""

    run_id: str
    job: Job
    rows_hash: str
    valid_mae: float | None
    curve: list[float]
    milestones: tuple[float, ...]
    pruned: bool


def grouped[T](items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    """The items with equal keys, adjacent or not, in the order that they came."""
    groups: defaultdict[Hashable, list[T]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())
