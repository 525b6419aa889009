"""A job, and all that it leaves behind: in memory, so it can run anywhere and be logged here."""

from dataclasses import dataclass

from ridecast.config.resolved import Config
from ridecast.forecasting.evaluation import Metrics
from ridecast.forecasting.model import Curves


@dataclass(frozen=True)
class Job:
    name: str
    config: Config
    # In a search: the validation MAE to stay under at each milestone, or be stopped.
    bars: tuple[float, ...] = ()


@dataclass(frozen=True)
class Result:
    config: Config
    data_hash: str
    rows_hash: str
    metrics: Metrics
    curves: Curves
    plots: dict[str, bytes]
    files: dict[str, bytes]
    milestones: tuple[float, ...] = ()  # the validation MAE at each one that it reached
    pruned: bool = False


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
