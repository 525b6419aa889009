"""Every setting of a run, typed and frozen. docs/settings.md explains each one."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import timedelta

from ridecast.base.errors import RidecastError, require
from ridecast.nn import Architecture, Recipe

UNITS = {"min": "minutes", "h": "hours", "d": "days", "w": "weeks"}
MAX_WEIGHTS = 50_000_000


def parse_duration(text: str, setting: str = "") -> timedelta:
    match = re.fullmatch(rf"(\d{{1,5}}) ?({'|'.join(UNITS)})", text)
    if not match:
        raise RidecastError(f"{setting} {text!r} is not a duration such as 30min, 24h, 21d or 8w")
    return timedelta(**{UNITS[match[2]]: int(match[1])})


def repeated(names: tuple[str, ...]) -> str:
    return ", ".join(repr(name) for name, count in Counter(names).items() if count > 1)


@dataclass(frozen=True, kw_only=True)
class DataSettings:
    path: str
    time: tuple[str, ...]
    target: tuple[str, ...]
    unit: str
    numbers: tuple[str, ...]
    categories: tuple[str, ...]

    def __post_init__(self) -> None:
        require(len(self.time) in (1, 2), "time must name one column, or a date and an hour column")
        require(self.target, "target must name a column")
        twice = repeated(self.target + self.numbers + self.categories)
        require(not twice, f"target, numbers and categories name {twice} more than once")


@dataclass(frozen=True, kw_only=True)
class SplitSettings:
    """Each length is a number of rows, or a duration."""

    valid: int | str
    test: int | str

    def __post_init__(self) -> None:
        valid, test = (
            length if isinstance(length, int) else parse_duration(length, name).total_seconds()
            for name, length in (("valid", self.valid), ("test", self.test))
        )
        require(valid >= 0, "valid must be 0 or more")
        require(test > 0, "test must be above 0")


@dataclass(frozen=True, kw_only=True)
class FeatureSettings:
    one_hot: tuple[str, ...]
    cyclical: tuple[
        tuple[str, float], ...
    ]  # pairs, since Hydra would merge a mapping with the last
    standard: tuple[str, ...]
    as_is: tuple[str, ...]
    recent: tuple[str, ...]
    windows: tuple[str, ...]
    trend: bool
    center_target: bool
    fit_on_all_rows: bool

    def __post_init__(self) -> None:
        require(self.columns, "one_hot, cyclical, standard, as_is and recent are all empty")
        require(all(period > 0 for _, period in self.cyclical), "cyclical needs periods above 0")
        require(
            all(parse_duration(w, "windows") for w in self.windows), "windows must be longer than 0"
        )
        require(bool(self.recent) == bool(self.windows), "recent and windows need each other")

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.one_hot, *dict(self.cyclical), *self.standard, *self.as_is, *self.recent)


@dataclass(frozen=True, kw_only=True)
class ModelSettings(Architecture):
    members: int

    def __post_init__(self) -> None:
        super().__post_init__()
        require(1 <= self.members <= 1000, "members must be between 1 and 1000")
        weights = self.members * sum(rows * columns for rows, columns in self.shapes(64, 1))
        require(weights <= MAX_WEIGHTS, f"hidden and members ask for over {MAX_WEIGHTS:,} weights")


@dataclass(frozen=True, kw_only=True)
class TrainSettings(Recipe):
    lr: float
    weight_decay: float

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.lr > 0, "lr must be above 0")
        require(self.weight_decay >= 0, "weight_decay must be 0 (off) or more")


@dataclass(frozen=True, kw_only=True)
class Settings:
    seed: int
    data: DataSettings
    split: SplitSettings
    features: FeatureSettings
    model: ModelSettings
    train: TrainSettings

    def __post_init__(self) -> None:
        require(self.seed >= 0, "seed must be 0 or more")
        is_log = self.model.output == "log"
        require(
            is_log or self.train.loss != "poisson",
            "train.loss=poisson needs predictions above 0: set model.output=log, or another loss",
        )
        require(
            not (is_log and self.features.center_target),
            "model.output=log cannot reach a centred target: set features.center_target=false",
        )
        require(
            self.model.hidden or not self.train.dropout,
            "train.dropout has no effect without a hidden layer: set it to 0",
        )
