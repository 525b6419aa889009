"""The view of the experiment in the MLflow UI: the columns of its run table, and its charts."""

import json
import time
from collections import defaultdict
from typing import Any

from mlflow.entities import Run
from mlflow.exceptions import MlflowException

from ridecast.config.trees import differing
from ridecast.tracking.runs import PARENT, WINNER
from ridecast.tracking.store import Store

VIEW = "ridecast"
VIEW_TAG = f"mlflow.sharedViewState.{VIEW}"
METRICS = ("valid_mae", "backtest_mae")
USUAL_PARAMS = ("train.lr", "model.hidden", "seed")  # the columns until a sweep has varied others
MOST_PARAMS = 8
RECENT_RUNS = 300  # in which to look for sweeps
NAME_COLUMN = "attributes.`Run Name`"
WIDE = 230  # pixels, for a column of several settings
CHARTS = [("LINE", "valid_loss"), ("LINE", "train_loss"), ("BAR", "valid_mae")]


def view_state(store: Store) -> dict[str, Any]:
    """Return the view in MLflow's format. MLflow's own would chart the test errors."""
    runs = store.client.search_runs([store.experiment_id], max_results=RECENT_RUNS)
    widths = {f"metrics.`{key}`": _width(key) for key in METRICS}
    widths |= {f"params.`{key}`": _width(key) for key in varied_params(runs) or USUAL_PARAMS}
    widths[f"tags.`{WINNER}`"] = WIDE
    layout = {"metricSectionId": "first", "xAxisKey": "step", "lineSmoothness": 0}
    return {
        "selectedColumns": list(widths),
        "columnOrder": [NAME_COLUMN, *widths],  # MLflow applies only the widths of these
        "columnWidths": {NAME_COLUMN: WIDE} | widths,
        "compareRunSections": [{"uuid": "first", "name": "Training", "display": True}],
        "compareRunCharts": [
            {"uuid": key, "type": kind, "metricKey": key, **layout} for kind, key in CHARTS
        ],
    }


def varied_params(runs: list[Run]) -> list[str]:
    """List the params that differ among the jobs of a sweep, given runs with the newest first."""
    sweeps = defaultdict(list)
    for run in runs:
        if PARENT in run.data.tags and run.data.params:  # a failed job has none
            sweeps[run.data.tags[PARENT]].append(run.data.params)
    keys = dict.fromkeys(*differing(jobs) for jobs in sweeps.values())
    return list(keys)[:MOST_PARAMS]


def _width(heading: str) -> int:
    return max(90, 7 * len(heading) + 25)


def save_view(store: Store) -> None:
    """Store the view with the experiment, where the UI lists it under Views."""
    now = int(time.time() * 1000)
    saved = {"name": VIEW, "createdAt": now, "state": json.dumps(view_state(store))}
    try:
        store.client.set_experiment_tag(store.experiment_id, VIEW_TAG, json.dumps(saved))
    except MlflowException as error:
        if error.error_code != "PERMISSION_DENIED":  # a user who may only read can still browse
            raise


def has_view(store: Store) -> bool:
    return VIEW_TAG in store.client.get_experiment(store.experiment_id).tags
