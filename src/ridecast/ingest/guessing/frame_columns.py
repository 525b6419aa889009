"""Guessing the columns that a call of `ridecast.forecast` left unnamed, and telling the choice."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from ridecast.ingest.cells import Cells
from ridecast.ingest.guessing.guess import Guess, guess, remaining, spelled
from ridecast.ingest.guessing.known_columns import suspected_leaks, with_future_values
from ridecast.ingest.guessing.target_column import find_target
from ridecast.ingest.guessing.time_columns import find_time
from ridecast.ingest.row_times import read_times
from ridecast.series.table import Table
from ridecast.settings.data import DataSettings, TableOptions
from ridecast.settings.errors import quoted

NIXTLA_KEY = "unique_id"


@dataclass(frozen=True)
class ColumnChoice:
    """The part that each column of a DataFrame plays, as far as given and otherwise as guessed."""

    given: TableOptions
    past: tuple[str, ...] | None  # the past-only covariates, if the user named them
    categories: tuple[str, ...]  # the covariates that the user named as categories
    guessed: Guess  # in which every covariate that was not named as known is past-only
    known: tuple[str, ...] = ()  # the covariates that were found to be known in advance
    leaking: tuple[str, ...] = ()  # and those whose future values are not to be trusted

    @classmethod
    def of(cls, cells: Cells, past: Sequence[str] | None, categories: Sequence[str]) -> Self:
        named, coded = spelled(cells, tuple(past or ())), spelled(cells, tuple(categories))
        guessed = _guess_frame(cells, named, coded)
        return cls(cells.options, None if past is None else named, coded, guessed)

    def with_known(self, table: Table, data: DataSettings, future: Cells | None) -> Self:
        """Take the covariates that have future values as known, unless they leak the target."""
        free = [name for name in data.covariates if name not in (self.past or ())]
        ahead = with_future_values(table, free, future)
        suspects = suspected_leaks(table, data) if ahead else set()
        known = tuple(name for name in ahead if name not in suspects)
        return replace(self, known=known, leaking=tuple(n for n in ahead if n in suspects))

    @property
    def data(self) -> DataSettings:
        """The settings to read the table with."""
        data = self.guessed.settings
        known = data.known + self.known
        used = data.covariates if self.past is None else known + self.past + self.categories
        numbers = tuple(name for name in data.numbers if name in used)
        categories = tuple(name for name in data.categories if name in used)
        return replace(data, numbers=numbers, categories=categories, known=known)

    def notes(self) -> Iterator[str]:
        """Say what was guessed, in the keywords that would set it, and what was left out."""
        data, keys = self.data, ("time", "target", "series", "known")
        chosen = {key: getattr(data, key) for key in keys if not getattr(self.given, key)}
        past = [name for name in data.covariates if name not in data.known and self.past is None]
        chosen |= {"past": past} | ({"target": ()} if data.count_rows else {})
        if data.timezone != self.given.timezone:
            chosen |= {"timezone": [data.timezone]}
        if keywords := [
            f"{key}={quoted(names)}" if len(names) == 1 else f"{key}=[{quoted(names)}]"
            for key, names in chosen.items()
            if names
        ]:
            yield f"Guessed {', '.join(keywords)}. Pass any of these keywords to change that."
        if self.leaking:
            yield (
                f"Ignored the future values of {quoted(self.leaking)}, which may give the target "
                "away. If you do know them in advance, name them in known=[...]."
            )
        likely = [n for n in self.guessed.likely_known if n in past and n not in self.leaking]
        if likely and not self.given.known:
            yield (
                f"Used only the past of {quoted(likely)}. If you have values for the horizon, "
                "end the table with rows that hold them and an empty target."
            )
        if self.guessed.unused and self.past is None:
            yield f"Not used: {'; '.join(self.guessed.reasons)}."


def _guess_frame(cells: Cells, past: tuple[str, ...], categories: tuple[str, ...]) -> Guess:
    """Guess as `ridecast init` does, and also the target and the zone of zone-aware times."""
    options = cells.options
    if not options.series and NIXTLA_KEY in cells.readable:
        options = replace(options, series=(NIXTLA_KEY,))
    targets = tuple(filter(cells.has, options.target))  # a pattern is no column
    named = spelled(cells, targets + options.series + options.known) + past + categories
    time = spelled(cells, options.time) or find_time(cells, remaining(cells, named))
    zone = getattr(getattr(cells.column(time[0]).dtype, "tz", None), "key", "")
    options = replace(options, time=time, timezone=options.timezone or zone)
    if not (options.target or options.count_rows):
        clock = read_times(cells, time, []).clock
        target = find_target(cells, remaining(cells, named, time), clock)
        options = replace(options, target=(target,))

    guessed = guess(cells, options)
    data = guessed.settings
    added = [name for name in past if name not in data.covariates]
    categories = tuple(dict.fromkeys(data.categories + categories))
    numbers = tuple(name for name in (*data.numbers, *added) if name not in categories)
    unused = {name: why for name, why in guessed.unused.items() if name not in numbers + categories}
    data = replace(data, numbers=numbers, categories=categories)
    return replace(guessed, settings=data, unused=unused)
