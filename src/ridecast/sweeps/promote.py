"""Promoting a run: writing its settings to params.yaml, so that the pipeline trains its model."""

import json
from dataclasses import asdict
from pathlib import Path

lazy from mlflow.entities import Run

from ridecast.config.composer import RUNNING, Composed, Composer
from ridecast.config.params import DATA_PATH, Params
from ridecast.config.resolved import Config
from ridecast.config.trees import as_text, differing, flatten
from ridecast.ingest.read import ingest
from ridecast.settings.errors import require
from ridecast.sweeps.leaderboard import rank_stored_runs
from ridecast.system.installed import ARITHMETIC, code_hash
from ridecast.tracking.runs import CODE_HASH, PRUNED, ROWS, Tracker


def promote_run(root: Path, wanted: str) -> str:
    tracker = Tracker(root)
    run = _model_run(tracker, wanted)
    config = Config.from_tree(tracker.config_of(run))
    data_hash = ingest(config.settings.data, root).hash  # may fail, so before any write
    before = Params.read(root)
    after = _params_for(root, config, before)
    after.write(root)

    old, new = ({**p.choices, **p.values, DATA_PATH: p.data_path} for p in (before, after))
    lines = [f"params.yaml now has the settings of {run.info.run_id[:8]} ({run.info.run_name})."]
    for key in differing([old, new]):
        lines += [f"  {key}: {as_text(old.get(key))} -> {as_text(new.get(key))}"]
    changed = {
        "data": run.data.tags["data_hash"] != data_hash,
        "code": run.data.tags[CODE_HASH] != code_hash(ARITHMETIC),
    }
    if since := " and ".join(name for name, has_changed in changed.items() if has_changed):
        lines += [f"The {since} changed since, so `ridecast repro` may give another model."]
    else:
        lines += ["`ridecast repro` now trains the same model."]
    return "\n".join(lines)


def _model_run(tracker: Tracker, wanted: str) -> Run:
    """Return the named run or, for a sweep, its winner. Refuse one without a finished model."""
    run = tracker.find(wanted)
    if boards := rank_stored_runs(tracker, run.info.run_id):
        require(
            len(boards) == 1 and boards[0].is_ranked,
            f"sweep {wanted} has no single winner: choose from `ridecast compare {wanted}`",
        )
        run = tracker.client.get_run(boards[0].candidates[0].run_id)
    require(
        run.info.status == "FINISHED" and ROWS in run.data.tags,
        f"run {wanted} has no finished model: `ridecast compare` lists those that have",
    )
    require(
        PRUNED not in run.data.tags,
        f"a search stopped run {wanted} early, so its settings would train another model",
    )
    return run


def _params_for(root: Path, config: Config, before: Params) -> Params:
    """Return the minimal params.yaml that reproduces this config from the current conf/."""
    path = config.settings.data.path
    choices: dict[str, str] = {}

    def composed() -> Composed:
        return Composer(root, Params(choices, {}, path)).compose([])

    for group, name in config.choices.items():  # the preset comes first, and may settle the rest
        in_effect = composed().hydra["runtime"]["choices"].get(group)
        if name and name != in_effect:
            choices[group] = name

    wanted = flatten(asdict(config.settings))
    base = flatten(composed().values) | {DATA_PATH: path}
    values = {key: value for key, value in wanted.items() if not _is_same(value, base.get(key))}
    kept = {k: v for k, v in before.values.items() if k.startswith(RUNNING)}
    return Params(choices, values | kept, path)


def _is_same(first: object, second: object) -> bool:
    """Compare two settings, treating a tuple in the first as equal to a list in the second."""
    return bool(json.loads(json.dumps(first)) == second)
