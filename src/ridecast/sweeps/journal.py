"""A sweep's runs in the store, which are also its memory of the work that is done."""

import json
from pathlib import Path

from mlflow.entities import Run

from ridecast.report.terminal import progress_bar
from ridecast.sweeps.dispatcher import Dispatcher
from ridecast.sweeps.jobs import Failure, Finished, Job
from ridecast.system.process import uninterrupted
from ridecast.tracking.results import Result
from ridecast.tracking.runs import MILESTONES, PARENT, PRUNED, ROWS, Tracker
from ridecast.tracking.store import OWNER, this_process

SWEEP, JOB = "mlflow.ridecast.sweep", "mlflow.ridecast.job"


class Journal:
    """Opens the parent run of the sweep with this key, or starts it."""

    def __init__(self, root: Path, name: str, key: str) -> None:
        self.tracker = tracker = Tracker(root)
        self.earlier: dict[str, Run] = {}
        parents = tracker.own_runs(f"tags.`{SWEEP}` = '{key}'")
        self.parent = parents[0].info.run_id if parents else tracker.start(name, {SWEEP: key})
        if parents:
            tracker.client.set_tag(self.parent, OWNER, this_process())
            tracker.client.update_run(self.parent, "RUNNING")
            self._read_children()

    @uninterrupted()
    def recall(self, job: Job, key: str) -> Finished | None:
        if (run := self.earlier.get(key)) is None:
            return None
        tags, metrics, run_id = run.data.tags, run.data.metrics, run.info.run_id
        curve = "valid_loss" if "valid_loss" in metrics else "train_loss"
        points = sorted(self.tracker.client.get_metric_history(run_id, curve), key=lambda p: p.step)
        return Finished(
            run_id,
            job,
            tags[ROWS],
            metrics.get("valid_mae"),
            [point.value for point in points],
            tuple(json.loads(tags.get(MILESTONES, "[]"))),
            PRUNED in tags,
        )

    def record(self, job: Job, key: str, result: Result) -> Finished:
        return Finished(
            self.tracker.log(result, job.name, {PARENT: self.parent, JOB: key}),
            job,
            result.rows_hash,
            result.metrics.get("valid", {}).get("mae"),
            result.curves.valid_loss or result.curves.train_loss,
            result.milestones,
            result.pruned,
        )

    def record_failure(self, failure: Failure) -> None:
        self.tracker.log_failure(failure.name, failure.cause, {PARENT: self.parent})

    def close(self, status: str) -> None:
        self.tracker.client.set_terminated(self.parent, status)

    def _read_children(self) -> None:
        for run in self.tracker.children(self.parent):
            if run.info.status == "FINISHED":
                self.earlier[run.data.tags[JOB]] = run
            else:  # failed or cut short: it runs again, and gets a new record
                self.tracker.client.delete_run(run.info.run_id)


class Runner:
    def __init__(self, dispatcher: Dispatcher, journal: Journal, total: int | None) -> None:
        self.dispatcher, self.journal = dispatcher, journal
        self.bar = progress_bar(total, "job")
        self.finished: dict[str, Finished] = {}  # by the job's name
        self.failures: list[Failure] = []
        self.recalled = 0

    def run(self, jobs: list[Job | Failure]) -> None:
        """A failure in the list is a job whose settings were refused."""
        key, to_do = self.dispatcher.tables.job_key, []
        for job in jobs:
            if isinstance(job, Failure):
                self._note(job)
            elif finished := self.journal.recall(job, key(job)):
                self.recalled += 1
                self._note(finished)
            else:
                to_do.append(job)
        for job, outcome in self.dispatcher.outcomes(to_do):
            if isinstance(outcome, Failure):
                self._note(outcome)
            else:
                self._note(self.journal.record(job, key(job), outcome))

    def _note(self, outcome: Finished | Failure) -> None:
        if isinstance(outcome, Failure):
            self.journal.record_failure(outcome)
            self.failures.append(outcome)
        else:
            self.finished[outcome.job.name] = outcome
        self.bar.update()
