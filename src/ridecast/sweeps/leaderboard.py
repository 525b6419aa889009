"""Ranking settings by their validation error over seeds."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Self

from scipy.special import stdtr

from ridecast.config.trees import Tree, as_text, describe, differing, flatten
from ridecast.report.terminal import number, table
from ridecast.sweeps.jobs import Finished, grouped

SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Entry:
    run_id: str
    settings: Tree  # by dotted key
    rows_hash: str
    valid_mae: float | None

    @classmethod
    def of(cls, finished: Finished) -> Self:
        settings = flatten(asdict(finished.job.config.settings))
        return cls(finished.run_id, settings, finished.rows_hash, finished.valid_mae)

    @property
    def rows(self) -> tuple[str, bool]:
        """Equal for the runs that may be ranked together. A leak is an unfair start."""
        return self.rows_hash, self.settings["features.fit_on_all_rows"]


@dataclass(frozen=True)
class Place:
    """One choice of settings, with a run for each seed."""

    entries: list[Entry]

    @property
    def run_id(self) -> str:
        """The lowest seed's, as the best seed's would flatter the settings."""
        return min(self.entries, key=lambda entry: entry.settings["seed"]).run_id

    @property
    def settings(self) -> Tree:
        return {key: value for key, value in self.entries[0].settings.items() if key != "seed"}

    @property
    def errors(self) -> list[float]:
        return [entry.valid_mae for entry in self.entries if entry.valid_mae is not None]

    @property
    def mean(self) -> float:
        return statistics.fmean(self.errors or [math.inf])


@dataclass(frozen=True)
class Board:
    rows: tuple[str, bool]
    places: list[Place]  # the best first

    @property
    def is_ranked(self) -> bool:
        return bool(self.places[0].errors)

    def text(self, top: int | None = None) -> str:
        first, shown = self.places[0].settings, self.places[:top]
        title = (
            f"{as_text(first['data.target']).strip('[]')} in {first['data.path']}, "
            f"valid={first['split.valid']} test={first['split.test']} (hash {self.rows[0][:6]})"
            + (", scaled over all rows: a leak" if self.rows[1] else "")
        )
        keys = differing([place.settings for place in shown])
        rows = [
            [
                place.run_id[:8],
                *(as_text(place.settings.get(key)) for key in keys),
                str(len(place.entries)),
                number(place.mean) if place.errors else "-",
                number(statistics.stdev(place.errors)) if len(place.errors) > 1 else "-",
            ]
            for place in shown
        ]
        others = differing([place.settings for place in self.places])
        shared = describe({key: first.get(key) for key in others if key not in keys})
        left_out = len(self.places) - len(shown)
        note = f"{left_out} more follow." + (f" All those shown have {shared}." if shared else "")
        more = [note] if left_out else []
        header = ["run", *keys, "seeds", "valid MAE", "spread"]
        return "\n".join([title, table(header, rows), *more, self.verdict()]).strip()

    def verdict(self) -> str:
        if not self.is_ranked:
            return "Not ranked: there are no validation rows, and test errors choose nothing."
        if len(self.places) < 2:
            return ""
        first, second = self.places[:2]
        lead = f"The lead of {number(second.mean - first.mean)} over the second"
        if min(len(first.errors), len(second.errors)) < 2:
            return f"{lead} may be noise: to tell, run both with seed='range(5)'."
        p = welch_p(first.errors, second.errors)
        judgement = "is more than" if p < SIGNIFICANCE else "is within"
        return f"{lead} {judgement} the noise between seeds (Welch's t-test, p = {p:.2g})."


def boards(entries: Sequence[Entry]) -> list[Board]:
    """A board for each set of rows. Of runs with the same settings and seed, the first counts."""
    made = []
    for alike in grouped(entries, lambda entry: entry.rows):
        firsts = [same[0] for same in grouped(alike, lambda entry: as_text(entry.settings))]
        places = map(Place, grouped(firsts, lambda entry: as_text(entry.settings | {"seed": 0})))
        made.append(Board(alike[0].rows, sorted(places, key=lambda place: place.mean)))
    return made


def welch_p(first: list[float], second: list[float]) -> float:
    """Two-sided. By hand, since importing scipy.stats would add half a second to every sweep."""
    shares = [
        (statistics.variance(sample) / len(sample), len(sample)) for sample in (first, second)
    ]
    variance = sum(share for share, _ in shares)
    gap = abs(statistics.fmean(first) - statistics.fmean(second))
    if not variance:
        return float(not gap)
    freedom = variance**2 / sum(share**2 / (count - 1) for share, count in shares)
    return float(2 * stdtr(freedom, -gap / math.sqrt(variance)))
