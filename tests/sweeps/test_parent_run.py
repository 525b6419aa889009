"""What a sweep's parent run says of its winner."""

from dataclasses import asdict

import pytest

from ridecast.config.trees import flatten
from ridecast.sweeps.leaderboard import Entry, rank
from ridecast.sweeps.parent_run import LONGEST_DESCRIPTION, log_winner
from ridecast.tracking.runs import NOTE, Tracker
from tests.support import empty_store, settings


@pytest.fixture
def tracker(tmp_path):
    (tmp_path / "mlflow.db").write_bytes(empty_store())
    return Tracker(tmp_path)


def jobs(lr, errors, rows="same"):
    base = flatten(asdict(settings())) | {"train.lr": lr}
    return [Entry(f"{lr}-{i}", base | {"seed": i}, rows, error) for i, error in enumerate(errors)]


def summarised(tracker, entries, parent=None):
    log_winner(tracker, parent := parent or tracker.start("sweep", {}), rank(entries))
    return tracker.client.get_run(parent).data


def test_the_best_mean_wins_and_not_the_luckiest_seed(tracker):
    data = summarised(tracker, jobs(0.2, [5, 25]) + jobs(0.1, [12, 10]))
    assert data.metrics == {"valid_mae": 11}
    assert (data.tags["winner"], data.tags["best_run"]) == ("lr=0.1", "0.2-0")
    winner, varied, table, verdict = data.tags[NOTE].split("\n\n")
    assert "`train.lr=0.1`, with a validation MAE of **11.00**, the mean of 2 seeds" in winner
    assert "`ridecast promote 0.1-0`" in winner
    assert varied == "**Varied:** `seed` (0, 1); `train.lr` (0.1, 0.2)."
    assert "valid MAE" in table
    assert "within the noise" in verdict


def test_a_search_that_goes_on_gets_its_new_winner(tracker):
    parent, first = tracker.start("search", {}), jobs(0.5, [20]) + jobs(0.4, [30])
    more = first + [*jobs(lr, [lr]) for lr in (2, 10, 3, 4, 5)]
    *_, data = [summarised(tracker, entries, parent) for entries in (first, first, more)]
    assert (data.tags["winner"], data.metrics["valid_mae"]) == ("lr=2", 2)
    assert "(7 values from 0.4 to 10)" in data.tags[NOTE]
    assert len(tracker.client.get_metric_history(parent, "valid_mae")) == 2


def test_seeds_alone_have_a_score_and_no_winner(tracker):
    data = summarised(tracker, jobs(0.1, [10, 12]))
    assert data.tags[NOTE].startswith("Validation MAE of **11.00**")
    assert "winner" not in data.tags


@pytest.mark.parametrize(
    ("rows", "error", "reason"),
    [(str, 1.0, "no single winner"), (lambda _: "", None, "Not ranked")],
)
def test_jobs_that_cannot_be_ranked_together_have_no_score(tracker, rows, error, reason):
    data = summarised(tracker, [*jobs(lr, [error], rows(lr)) for lr in range(1, 40)])
    assert reason in data.tags[NOTE]
    assert len(data.tags[NOTE]) <= LONGEST_DESCRIPTION
    assert (data.metrics, data.tags.get("winner")) == ({}, None)
