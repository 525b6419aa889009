"""A sweep's record in MLflow: a parent run with the leaderboard, and a child run for each job.

The child runs are also how a repeated sweep knows which jobs are already done.
"""

import json
from pathlib import Path
from typing import Any

from mlflow.entities import Run, RunTag

from ridecast.config.plan import Plan
from ridecast.config.trees import as_text, describe, differing
from ridecast.report.sweep_figures import sweep_figures
from ridecast.report.terminal import logged_as, number, progress_bar
from ridecast.sweeps.jobs import Failure, Finished, Job
from ridecast.sweeps.leaderboard import Entry, Leaderboard, rank
from ridecast.system.process import uninterrupted
from ridecast.tracking.results import Result
from ridecast.tracking.runs import (
    MILESTONES,
    NETWORK_MAE,
    NOTE,
    PARENT,
    PRUNED,
    ROWS,
    WINNER,
    Tracker,
)
from ridecast.tracking.store import OWNER, this_process

SWEEP, JOB = "mlflow.ridecast.sweep", "mlflow.ridecast.job"  # tags that hold their keys
ROWS_PRINTED = 5
VALUES_LISTED = 6  # of each varied setting, in the description
LONGEST_DESCRIPTION = 5000  # characters: the limit of a tag on older servers


class ParentRun:
    """The MLflow run of the sweep with a given key, reopened if that sweep has run before."""

    def __init__(self, root: Path, plan: Plan, key: str, total: int | None) -> None:
        self.plan, self.tracker = plan, Tracker(root)
        self.finished: dict[str, Finished] = {}  # by the job's name
        self.failures: list[Failure] = []
        self.earlier: dict[str, Run] = {}  # the runs of earlier attempts, by the job's key
        self.reused = 0
        if found := self.tracker.own_runs(f"tags.`{SWEEP}` = '{key}'"):
            self.id = found[0].info.run_id
            self._reopen()
        else:
            self.id = self.tracker.start(plan.name, {SWEEP: key})
        self.progress = progress_bar(total, "job")

    def _reopen(self) -> None:
        self.tracker.client.set_tag(self.id, OWNER, this_process())
        self.tracker.client.update_run(self.id, "RUNNING")
        for run in self.tracker.children(self.id):
            if run.info.status == "FINISHED":
                self.earlier[run.data.tags[JOB]] = run
            else:  # failed or cut short: it runs again, and gets a new record
                self.tracker.client.delete_run(run.info.run_id)

    @uninterrupted()
    def reuse(self, job: Job, run: Run) -> None:
        """Count a job as finished, with the scores of its run from an earlier attempt."""
        tags, mae, run_id = run.data.tags, run.data.metrics.get("valid_mae"), run.info.run_id
        loss = "valid_loss" if "valid_loss" in run.data.metrics else "train_loss"
        points = self.tracker.client.get_metric_history(run_id, loss)
        curve = [point.value for point in sorted(points, key=lambda point: point.step)]
        milestones = tuple(json.loads(tags.get(MILESTONES, "[]")))
        self.reused += 1
        self._add(
            Finished(
                run_id,
                job,
                tags[ROWS],
                mae,
                run.data.metrics.get(NETWORK_MAE),
                curve,
                milestones,
                PRUNED in tags,
            )
        )

    def log(self, job: Job, key: str, result: Result) -> None:
        run_id = self.tracker.log(result, job.name, {PARENT: self.id, JOB: key})
        valid = result.metrics.get("valid", {})
        errors = valid.get("mae"), valid.get("by_model", {}).get("network", {}).get("mae")
        curve = result.curves.valid_loss or result.curves.train_loss
        self._add(
            Finished(
                run_id, job, result.rows_hash, *errors, curve, result.milestones, result.pruned
            )
        )

    def log_failure(self, failure: Failure) -> None:
        self.tracker.log_failure(failure.name, failure.cause, {PARENT: self.id})
        self.failures.append(failure)
        self.progress.update()

    def _add(self, finished: Finished) -> None:
        self.finished[finished.job.name] = finished
        self.progress.update()

    @uninterrupted()
    def summarise(self) -> None:
        """Log the sweep's leaderboard, figures and winners, and print the best settings."""
        if not (finished := [done for _, done in sorted(self.finished.items())]):
            return
        boards = rank([Entry.of(done) for done in finished if not done.pruned])
        files = {"leaderboard.txt": "\n\n".join(board.text() for board in boards).encode()}
        for place, board in enumerate(boards, 1):
            suffix = f"_{place}" if len(boards) > 1 else ""
            figures = _figures([done for done in finished if Entry.of(done).rows == board.rows])
            files |= {f"{name}{suffix}.png": png for name, png in figures.items()}
        self.tracker.log_files(self.id, files)
        log_winner(self.tracker, self.id, boards)

        pruned = sum(done.pruned for done in finished)
        counts = {"finished earlier": self.reused, "stopped early": pruned}
        notes = "".join(f", {count} {what}" for what, count in counts.items() if count)
        print(f"{self.plan.name}: {len(finished)} jobs{notes}")
        print("\n\n".join(board.text(ROWS_PRINTED) for board in boards))
        in_force = self.plan.composer.params.in_force(finished[0].job.config.changes)
        print(in_force + logged_as(self.id))


def log_winner(tracker: Tracker, parent: str, boards: list[Leaderboard]) -> None:
    """Give a sweep's parent run a description and, if it has one winner, that winner's score."""
    paragraphs = [*_describe(board, tracker.experiment_id) for board in boards]
    tags = {}
    if len(boards) > 1:
        paragraphs.insert(
            0, "These jobs were scored on different rows, so there is no single winner."
        )
    elif boards and boards[0].is_ranked:
        board, winner = boards[0], boards[0].candidates[0]
        entries = [*candidate.entries for candidate in board.candidates]
        tags["best_run"] = min(entries, key=lambda one: one.valid_mae or 0).run_id
        tags["first_seed_of_best_settings"] = winner.run_id
        if board.varied:
            tags[WINNER] = describe({key: winner.settings.get(key) for key in board.varied})
        tracker.update_metrics(parent, {"valid_mae": winner.mean})
    while len("\n\n".join(paragraphs)) > LONGEST_DESCRIPTION:  # leaderboard.txt has them all
        paragraphs.pop()
    tags[NOTE] = "\n\n".join(paragraphs).strip()
    tracker.client.log_batch(parent, tags=[RunTag(*tag) for tag in tags.items()])


def _describe(board: Leaderboard, experiment_id: str) -> list[str]:
    """Return paragraphs of Markdown: the winner, what varied, and the top of the leaderboard."""
    winner, paragraphs = board.candidates[0], []
    if board.is_ranked:
        values = " ".join(f"{key}={as_text(winner.settings.get(key))}" for key in board.varied)
        opening = f"**Winner:** `{values}`, with a validation" if values else "Validation"
        seeds = f", the mean of {len(winner.errors)} seeds" if len(winner.errors) > 1 else ""
        run, page = winner.run_id[:8], f"#/experiments/{experiment_id}/runs/{winner.run_id}"
        paragraphs += [
            f"{opening} MAE of **{number(winner.mean)}**{seeds}. Open its run, [{run}]({page}), "
            f"or adopt its settings with `ridecast promote {run}`."
        ]
    jobs = [entry.settings for candidate in board.candidates for entry in candidate.entries]
    varied = [f"`{key}` ({_values([job.get(key) for job in jobs])})" for key in differing(jobs)]
    if varied:
        paragraphs += [f"**Varied:** {'; '.join(varied)}."]
    # A block of code, since MLflow draws a Markdown table with no space between its columns.
    table = board.text(ROWS_PRINTED).removesuffix(board.verdict()).strip()
    return [*paragraphs, f"```\n{table}\n```", board.verdict()]


def _values(values: list[Any]) -> str:
    """List the distinct values of a setting, or give their count and range if there are many."""
    is_numeric = all(isinstance(value, int | float) for value in values)
    texts = list(dict.fromkeys(map(as_text, sorted(values, key=float if is_numeric else as_text))))
    if len(texts) <= VALUES_LISTED:
        return ", ".join(texts)
    return f"{len(texts)} values" + (f" from {texts[0]} to {texts[-1]}" if is_numeric else "")


def _figures(finished: list[Finished]) -> dict[str, bytes]:
    scored = [done for done in finished if done.valid_mae is not None]
    by_error = sorted(finished, key=lambda done: (done.pruned, done.valid_mae or 0))
    curves = {done.job.name: done.curve for done in by_error}
    points = [(Entry.of(done).settings, done.valid_mae or 0) for done in scored if not done.pruned]
    return sweep_figures(curves, points, is_validated=bool(scored))
