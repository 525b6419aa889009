"""Logging the scores of the issued forecasts to one MLflow run, which each scoring extends."""

import time

import pandas as pd
from mlflow.entities import Metric, RunTag

from ridecast.live.scores import METRICS, Scores
from ridecast.system.process import uninterrupted
from ridecast.tracking.runs import NOTE, Tracker

NAME = "issued forecasts"
NEWEST_DAY = "mlflow.ridecast.newest_day"  # the last day whose error the run has


@uninterrupted()
def log_scores(tracker: Tracker, scores: Scores, files: dict[str, bytes]) -> None:
    """Log the overall scores, each new day's error and the files."""
    runs, overall = tracker.own_runs("tags.source = 'score'"), scores.overall
    run_id = runs[0].info.run_id if runs else tracker.start(NAME, {"source": "score"})
    before = runs[0].data.tags.get(NEWEST_DAY, "") if runs else ""
    values = {key: overall[key] for key in (*METRICS, "expected_mae", "error_ratio", "rows")}
    values |= {f"mae_{kind}": own["mae"] for kind, own in overall["baselines"].items()}
    now, days = int(time.time() * 1000), scores.by_day.set_index("day")["mae"]
    # A day's number is its step, so that a scoring with --since lands on the same axis.
    numbers = (pd.DatetimeIndex(days.index) - pd.Timestamp("1970")).days
    metrics = [
        Metric(f"issued_{key}", value, now, int(numbers[-1]))
        for key, value in values.items()
        if value is not None
    ]
    metrics += [
        Metric("issued_mae_of_day", error, now, int(number))
        for number, (day, error) in zip(numbers, days.items(), strict=True)
        if str(day) >= before
    ]
    tags = {"status": overall["status"], NOTE: overall["reason"], NEWEST_DAY: str(days.index[-1])}
    tracker.client.log_batch(run_id, metrics, tags=[RunTag(*tag) for tag in tags.items()])
    tracker.log_files(run_id, files)
    tracker.client.set_terminated(run_id)
