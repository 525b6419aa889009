"""A leaderboard of the runs in the store."""

import sys
from dataclasses import asdict
from pathlib import Path

from ridecast.config.resolved import Config
from ridecast.config.trees import Tree, flatten
from ridecast.settings.errors import RidecastError, require
from ridecast.sweeps.leaderboard import Board, Entry, boards
from ridecast.tracking.runs import CODE, PRUNED, ROWS, SETTINGS, Tracker


def leaderboards(root: Path, sweep: str | None, top: int) -> str:
    tracker = Tracker(root)
    found = stored_boards(tracker, sweep and tracker.find(sweep).info.run_id)
    require(found or not sweep, f"run {sweep} is not a sweep with finished jobs")
    require(found, "there are no finished runs to compare: try `ridecast train sweep=rate`")
    return "\n\n".join(board.text(top) for board in found)


def stored_boards(tracker: Tracker, parent: str | None) -> list[Board]:
    entries = []
    settings: dict[str, Tree] = {}  # read once for all seeds
    for run in tracker.children(parent) if parent else tracker.runs():
        run_id, tags = run.info.run_id, run.data.tags
        if run.info.status != "FINISHED" or ROWS not in tags or PRUNED in tags:
            continue
        if tags[SETTINGS] not in settings:
            try:
                config = Config.from_tree(tracker.config_of(run))
            except RidecastError as error:
                print(f"Left out: {error}", file=sys.stderr)
                continue
            settings[tags[SETTINGS]] = flatten(asdict(config.settings))
        own = {"seed": int(run.data.params["seed"]), "code": tags[CODE][:6]}
        error_on_valid = run.data.metrics.get("valid_mae")
        entries.append(Entry(run_id, settings[tags[SETTINGS]] | own, tags[ROWS], error_on_valid))
    return boards(entries)
