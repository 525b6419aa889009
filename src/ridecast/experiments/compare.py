"""A leaderboard of the runs in the store."""

from pathlib import Path

from ridecast.base.errors import require
from ridecast.config.trees import Tree, flatten
from ridecast.experiments.leaderboard import Entry, boards
from ridecast.experiments.tracking import CODE, PARENT, PRUNED, ROWS, SETTINGS, Tracker


def compare(root: Path, sweep: str | None, top: int) -> str:
    tracker = Tracker(root)
    condition = "status = 'FINISHED'"
    if sweep:
        condition += f" and tags.`{PARENT}` = '{tracker.find(sweep).info.run_id}'"

    entries = []
    settings: dict[str, Tree] = {}  # read once for all seeds
    for run in tracker.runs(condition):
        tags = run.data.tags
        if ROWS not in tags or PRUNED in tags:
            continue
        if tags[SETTINGS] not in settings:
            config = tracker.config_of(run)
            settings[tags[SETTINGS]] = flatten({k: v for k, v in config.items() if k != "use"})
        own = {"seed": int(run.data.params["seed"]), "code": tags[CODE][:6]}
        error = run.data.metrics.get("valid_mae")
        entries.append(Entry(run.info.run_id, settings[tags[SETTINGS]] | own, tags[ROWS], error))

    require(entries, "there are no finished runs to compare: try `ridecast train sweep=rate`")
    return "\n\n".join(board.text(top) for board in boards(entries))
