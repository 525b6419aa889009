"""A sweep's job, which is one training with its own settings, and its result or failure."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from ridecast.config.resolved import Config


@dataclass(frozen=True)
class Job:
    name: str
    config: Config
    # In a search, the job is pruned if its validation MAE at a milestone is above that threshold.
    thresholds: tuple[float, ...] = ()


class Failure(NamedTuple):
    name: str
    cause: str


@dataclass(frozen=True)
class Finished:
    """A logged job, with what the leaderboard, the figures and a search need of its result."""

    run_id: str
    job: Job
    rows_hash: str
    valid_mae: float | None
    network_mae: float | None  # on the same rows, if the network does not stand alone
    curve: list[float]  # the loss in each epoch
    milestones: tuple[float, ...]  # the validation MAE at each pruning check
    pruned: bool


def grouped[T](items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    """Group the items that have equal keys, adjacent or not, and keep their order."""
    groups: defaultdict[Hashable, list[T]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())
