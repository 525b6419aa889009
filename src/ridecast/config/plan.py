"""What a `ridecast train` command asks for: one run, a grid or a search, and where to run it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from ridecast.base.errors import require
from ridecast.config.composer import Composer
from ridecast.config.overrides import alternatives, parse
from ridecast.config.validation import validate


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

    @property
    def has_budget(self) -> bool:
        return bool(self.trials or self.seconds)


@dataclass(frozen=True)
class Running:
    compute: Compute
    search: Search


@dataclass(frozen=True)
class Plan:
    composer: Composer
    typed: tuple[str, ...]  # the command line's overrides
    overrides: tuple[str, ...]  # the same, after those of a sweep's file
    is_sweep: bool
    needs_hydra: bool  # whether Hydra's own launchers or settings are asked for
    compute: Compute
    search: Search

    @classmethod
    def make(cls, composer: Composer, typed: Sequence[str], multirun: bool) -> Self:
        keys = {parse(text).key_or_group for text in typed}
        for key in (parse(text).key_or_group for text in typed if parse(text).is_sweep_override()):
            require(
                key.partition(".")[0] not in ("compute", "search", "sweep"),
                f"{key} takes one value",
            )

        values, hydra = composer.compose([_first_value(text, composer) for text in typed])
        from_file = [f"{key}={value}" for key, value in (hydra["sweeper"]["params"] or {}).items()]
        overrides = (*(text for text in from_file if parse(text).key_or_group not in keys), *typed)
        running = validate(Running, {key: values.get(key) for key in ("compute", "search")})
        is_basic = all(
            hydra["runtime"]["choices"][f"hydra/{part}"] == "basic"
            for part in ("launcher", "sweeper")
        )
        plan = cls(
            composer,
            tuple(typed),
            overrides,
            is_sweep=multirun or "MULTIRUN" in str(hydra["mode"]),
            needs_hydra=not is_basic or any(parse(text).is_hydra_override() for text in typed),
            compute=running.compute,
            search=running.search,
        )
        plan._check()
        return plan

    @property
    def varied(self) -> list[str]:
        return [text for text in self.overrides if parse(text).is_sweep_override()]

    @property
    def name(self) -> str:
        """The preset, and what varies."""
        keys = ", ".join(parse(text).key_or_group.rpartition(".")[2] for text in self.varied)
        fixed = [text for text in self.typed if text not in self.varied]
        presets = [text.partition("=")[2] for text in fixed if text.startswith("experiment=")]
        kind = "search" if self.search.has_budget else "sweep"
        return " ".join([*presets[-1:], f"{kind}: {keys or 'one job'}"])

    def _check(self) -> None:
        for text in self.varied:
            require(
                self.is_sweep,
                f"{text} has several values: add -m to sweep, or write [a,b] for a list",
            )
            require(
                self.search.has_budget or not parse(text).is_interval_sweep(),
                f"{text} needs a budget: set search.trials or search.seconds",
            )
        require(
            self.varied or not self.search.has_budget,
            "a search needs a range or a choice to search",
        )
        require(
            not (self.needs_hydra and (self.search.has_budget or self.compute.scheduler)),
            "a search or a Dask scheduler cannot go with Hydra's own launchers or settings",
        )


def _first_value(text: str, composer: Composer) -> str:
    override = parse(text)
    if override.is_interval_sweep():
        return f"{override.get_key_element()}={override.value().start}"  # type: ignore[union-attr]
    return alternatives(text, composer.loader())[0] if override.is_sweep_override() else text
