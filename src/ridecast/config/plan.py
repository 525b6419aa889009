"""What a `ridecast train` command asks for: one run, a grid or a search, and where to run it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from ridecast.config.composer import RUNNING, Composer
from ridecast.config.overrides import alternatives, parse, values_of
from ridecast.config.validation import validate
from ridecast.settings.errors import RidecastError, repeated, require


@dataclass(frozen=True)
class Compute:
    workers: int
    memory_mb: int
    scheduler: str

    def __post_init__(self) -> None:
        require(0 <= self.workers <= 1024, "workers must be between 0 (one a core) and 1024")
        require(self.memory_mb > 0, "memory_mb must be above 0")
        require(not (self.workers and self.scheduler), "workers has no effect with a scheduler")


@dataclass(frozen=True)
class Search:
    trials: int
    seconds: float
    parallel: int
    prune: bool

    def __post_init__(self) -> None:
        require(min(self.trials, self.seconds) >= 0, "trials and seconds must be 0 (off) or more")
        require(self.parallel > 0, "parallel must be 1 or more")


@dataclass(frozen=True)
class Running:
    compute: Compute
    search: Search


@dataclass(frozen=True)
class Plan:
    composer: Composer
    typed: tuple[str, ...]  # the command line's overrides
    overrides: tuple[str, ...]  # those of a file in conf/sweep, then the typed ones
    is_sweep: bool
    has_launcher: bool  # whether one of Hydra's plugins is to run the jobs
    compute: Compute
    search: Search

    @classmethod
    def make(cls, composer: Composer, typed: Sequence[str], multirun: bool) -> Self:
        keys = tuple(parse(text).key_or_group for text in typed if not parse(text).is_delete())
        require(not repeated(keys), f"the command line sets {repeated(keys)} more than once")

        values, hydra = composer.compose([_first_value(text, composer) for text in typed])
        from_file = [f"{key}={value}" for key, value in (hydra["sweeper"]["params"] or {}).items()]
        running = validate(Running, {key: values.get(key) for key in RUNNING})
        choices = hydra["runtime"]["choices"]
        overrides = (*(text for text in from_file if parse(text).key_or_group not in keys), *typed)
        is_sweep = multirun or "MULTIRUN" in str(hydra["mode"])
        has_launcher = {choices["hydra/launcher"], choices["hydra/sweeper"]} != {"basic"}
        return cls(composer, tuple(typed), overrides, is_sweep, has_launcher, **vars(running))

    @property
    def varied(self) -> list[str]:
        return [text for text in self.overrides if parse(text).is_sweep_override()]

    @property
    def is_search(self) -> bool:
        return bool(self.varied and (self.search.trials or self.search.seconds))

    @property
    def needs_hydra(self) -> bool:
        is_asked_for = any(parse(text).is_hydra_override() for text in self.typed)
        return is_asked_for or (self.has_launcher and self.is_sweep)

    @property
    def first_job(self) -> list[str]:
        return [_first_value(text, self.composer) for text in self.overrides]

    @property
    def name(self) -> str:
        """The sweep's name: its preset, and the settings that vary."""
        keys = ", ".join(parse(text).key_or_group.rpartition(".")[2] for text in self.varied)
        preset = values_of(t for t in self.typed if t not in self.varied).get("experiment") or ""
        return f"{preset} {'search' if self.is_search else 'sweep'}: {keys or 'one job'}".strip()

    def __post_init__(self) -> None:
        for text in self.varied:
            if text.startswith(("compute.", "search.", "sweep=")):
                raise RidecastError(f"{text}: give one value")
            hint = "add -m to sweep, or write [a,b] for a list"
            require(self.is_sweep, f"{text} has several values: {hint}")
            if parse(text).is_interval_sweep() and not (self.is_search or self.has_launcher):
                raise RidecastError(f"{text} needs a budget: set search.trials or search.seconds")
        for text in self.typed:
            no_effect = f"{text} has no effect: a search needs a range or a choice, and a budget"
            require(self.is_search or not text.startswith("search."), no_effect)
            require(self.is_sweep or not text.startswith("hydra/launcher"), f"{text} needs -m")
        conflict = "a search or a Dask scheduler cannot go with Hydra's own launchers or settings"
        require(not (self.needs_hydra and (self.is_search or self.compute.scheduler)), conflict)


def _first_value(text: str, composer: Composer) -> str:
    override = parse(text)
    if override.is_interval_sweep():
        return f"{override.get_key_element()}={override.value().start}"  # type: ignore[union-attr]
    return alternatives(text, composer.loader())[0] if override.is_sweep_override() else text
