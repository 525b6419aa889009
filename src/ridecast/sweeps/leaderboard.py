"""Leaderboards, which rank settings by their mean validation error over seeds."""

import math
import statistics
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

lazy from scipy.special import stdtr  # slow to import, and needed only with several seeds

from ridecast.config.resolved import Config
from ridecast.config.trees import Tree, as_text, describe, differing, flatten
from ridecast.report.terminal import number, table
from ridecast.settings.errors import RidecastError, require
from ridecast.sweeps.jobs import Finished, grouped
from ridecast.tracking.runs import CODE_HASH, NETWORK_MAE, PRUNED, ROWS, SETTINGS, Tracker

SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Entry:
    """One run, as a leaderboard sees it."""

    run_id: str
    settings: Tree  # by dotted key
    rows_hash: str
    valid_mae: float | None
    network_mae: float | None = None  # on the same rows, if the network does not stand alone

    @classmethod
    def of(cls, finished: Finished) -> Self:
        settings = flatten(asdict(finished.job.config.settings))
        return cls(
            finished.run_id, settings, finished.rows_hash, finished.valid_mae, finished.network_mae
        )

    @property
    def rows(self) -> tuple[str, bool]:
        """The key that comparable runs share: their scored rows' hash, and `fit_on_all_rows`."""
        return self.rows_hash, self.settings["features.fit_on_all_rows"]


@dataclass(frozen=True)
class Candidate:
    """One choice of settings, with a run for each seed."""

    entries: list[Entry]

    @property
    def run_id(self) -> str:
        """The id of the run with the lowest seed number, since picking the best seed would bias."""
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

    @property
    def network_error(self) -> str:
        """The mean validation error of the network alone, or "" if no other model was run."""
        errors = [entry.network_mae for entry in self.entries if entry.network_mae is not None]
        return number(statistics.fmean(errors)) if errors else ""

    def cells(self, keys: list[str]) -> list[str]:
        """Return this candidate's row of the leaderboard, with the values of these settings."""
        values = [as_text(self.settings.get(key)) for key in keys]
        mean = number(self.mean) if self.errors else "-"
        spread = number(statistics.stdev(self.errors)) if len(self.errors) > 1 else "-"
        return [self.run_id[:8], *values, str(len(self.entries)), mean, spread]


@dataclass(frozen=True)
class Leaderboard:
    """The ranking of all settings that were trained and scored on the same rows."""

    rows: tuple[str, bool]
    candidates: list[Candidate]  # the best first

    @property
    def is_ranked(self) -> bool:
        return bool(self.candidates[0].errors)

    @property
    def varied(self) -> list[str]:
        """The keys of the settings in which the candidates differ."""
        return differing([one.settings for one in self.candidates])

    def text(self, top: int | None = None) -> str:
        first, shown = self.candidates[0].settings, self.candidates[:top]
        title = (
            f"{as_text(first['data.target']).strip('[]')} in {first['data.path']}, "
            f"valid={first['split.valid']} test={first['split.test']} (hash {self.rows[0][:6]})"
            + (", scaled over all rows: a leak" if self.rows[1] else "")
        )
        keys = differing([one.settings for one in shown])
        header = ["run", *keys, "seeds", "valid MAE", "spread"]
        rows = [one.cells(keys) for one in shown]
        if any(one.network_error for one in shown):
            header += ["network alone"]
            rows = [[*row, one.network_error] for row, one in zip(rows, shown, strict=True)]
        lines = [title, table(header, rows)]
        if left_out := len(self.candidates) - len(shown):
            shared = describe({key: first.get(key) for key in self.varied if key not in keys})
            note = f" All those shown have {shared}." if shared else ""
            lines += [f"{left_out} more follow.{note}"]
        return "\n".join([*lines, self.verdict()]).strip()

    def verdict(self) -> str:
        """Say whether the winner's lead is more than the noise between seeds."""
        if not self.is_ranked:
            return "Not ranked: there are no validation rows, and test errors choose nothing."
        if len(self.candidates) < 2:
            return ""
        first, second = self.candidates[:2]
        lead = f"The lead of {number(second.mean - first.mean)} over the second"
        if min(len(first.errors), len(second.errors)) < 2:
            return f"{lead} may be noise: to tell, run both with seed='range(5)'."
        p = welch_p(first.errors, second.errors)
        judgement = "is more than" if p < SIGNIFICANCE else "is within"
        return f"{lead} {judgement} the noise between seeds (Welch's t-test, p = {p:.2g})."


def compare_runs(root: Path, sweep: str | None, top: int) -> str:
    """Return the text of `ridecast compare`, for one sweep or for all runs."""
    tracker = Tracker(root)
    boards = rank_stored_runs(tracker, sweep and tracker.find(sweep).info.run_id)
    require(boards or not sweep, f"run {sweep} is not a sweep with finished jobs")
    require(boards, "there are no finished runs to compare: try `ridecast train sweep=rate`")
    return "\n\n".join(board.text(top) for board in boards)


def rank_stored_runs(tracker: Tracker, parent: str | None) -> list[Leaderboard]:
    entries = []
    settings: dict[str, Tree] = {}  # read once for all seeds
    for run in tracker.children(parent) if parent else tracker.runs():
        run_id, tags, mae = run.info.run_id, run.data.tags, run.data.metrics.get("valid_mae")
        if run.info.status != "FINISHED" or ROWS not in tags or PRUNED in tags:
            continue
        if tags[SETTINGS] not in settings:
            try:
                config = Config.from_tree(tracker.config_of(run))
            except RidecastError as error:
                print(f"Left out: {error}", file=sys.stderr)
                continue
            settings[tags[SETTINGS]] = flatten(asdict(config.settings))
        own = {"seed": int(run.data.params["seed"]), "code": tags[CODE_HASH][:6]}
        entries.append(
            Entry(
                run_id,
                settings[tags[SETTINGS]] | own,
                tags[ROWS],
                mae,
                run.data.metrics.get(NETWORK_MAE),
            )
        )
    return rank(entries)


def rank(entries: Sequence[Entry]) -> list[Leaderboard]:
    """Return a leaderboard for each set of scored rows, counting a repeated run only once."""
    boards = []
    for alike in grouped(entries, lambda entry: entry.rows):
        firsts = [same[0] for same in grouped(alike, lambda entry: as_text(entry.settings))]
        groups = grouped(firsts, lambda entry: as_text(entry.settings | {"seed": 0}))
        candidates = sorted(map(Candidate, groups), key=lambda candidate: candidate.mean)
        boards.append(Leaderboard(alike[0].rows, candidates))
    return boards


def welch_p(first: list[float], second: list[float]) -> float:
    """Return the two-sided p-value of Welch's t-test, without the slow import of scipy.stats."""
    shares = [(statistics.variance(one) / len(one), len(one)) for one in (first, second)]
    variance = sum(share for share, _ in shares)
    gap = abs(statistics.fmean(first) - statistics.fmean(second))
    if not variance:
        return float(not gap)
    freedom = variance**2 / sum(share**2 / (count - 1) for share, count in shares)
    return float(2 * stdtr(freedom, -gap / math.sqrt(variance)))
