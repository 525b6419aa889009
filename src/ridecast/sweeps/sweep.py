"""Running a sweep: making its jobs, skipping those already done, and logging the rest."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from filelock import FileLock

from ridecast.config.overrides import values_of
from ridecast.config.plan import Plan
from ridecast.config.trees import describe
from ridecast.settings.errors import RidecastError, SweepError
from ridecast.sweeps.cluster import Pool
from ridecast.sweeps.dispatcher import Dispatcher
from ridecast.sweeps.jobs import Failure, Job
from ridecast.system import paths
from ridecast.system.files import digest, to_json
from ridecast.system.installed import code_hash
lazy from ridecast.sweeps.parent_run import ParentRun  # which imports MLflow


class Sweep:
    def __init__(self, root: Path, plan: Plan, pool: Pool) -> None:
        self.root, self.plan = root, plan
        self.dispatcher = Dispatcher(root, pool, plan.compute.memory_mb)

    def run_grid(self, grid: Sequence[Sequence[str]]) -> None:
        made = [self.make_job(overrides) for overrides in dict.fromkeys(grid)]
        jobs = [job for job in made if isinstance(job, Job)]
        if not jobs and isinstance(made[0], Failure):
            raise RidecastError(made[0].cause)
        with self.running(sorted(map(self.job_key, jobs)), len(made), jobs) as parent:
            self.run_jobs(made, parent)

    def make_job(self, overrides: Sequence[str], prefix: str = "") -> Job | Failure:
        """Return a job named after its varied values, or a failure if its settings are refused."""
        name = prefix + describe(values_of(o for o in overrides if o not in self.plan.overrides))
        try:
            config = self.plan.composer.config(overrides)
            self.dispatcher.read_table(config.settings.data)
        except RidecastError as error:
            return Failure(name, str(error))
        return Job(name or config.label, config)

    def job_key(self, job: Job) -> str:
        """Return a hash of all that could change a job's result: its data, code and settings."""
        settings, table = job.config.settings, self.dispatcher.read_table(job.config.settings.data)
        facts = [job.name, asdict(settings), repr(job.thresholds), table.hash, code_hash()]
        return digest(to_json(facts))

    def run_jobs(self, jobs: list[Job | Failure], parent: ParentRun) -> None:
        to_train = []
        for job in jobs:
            if isinstance(job, Failure):
                parent.log_failure(job)
            elif run := parent.earlier.get(self.job_key(job)):
                parent.reuse(job, run)
            else:
                to_train.append(job)
        for job, outcome in self.dispatcher.outcomes(to_train):
            if isinstance(outcome, Failure):
                parent.log_failure(outcome)
            else:
                parent.log(job, self.job_key(job), outcome)

    @contextmanager
    def running(self, identity: object, total: int | None, first: list[Job]) -> Iterator[ParentRun]:
        """Yield the parent run of the sweep with this identity, then summarise and close it."""
        key = digest(to_json(identity))
        begun = self.root / paths.LOCKS / key[:16]
        with FileLock(begun.with_suffix(".lock")):  # the same sweep, started twice, takes turns
            if not begun.exists():  # likely new, so train during the seconds that MLflow loads
                begun.touch()
                self.dispatcher.start(first)
            parent, status = ParentRun(self.root, self.plan, key, total), "KILLED"
            try:
                with parent.progress:
                    yield parent
                parent.summarise()
                status = "FINISHED" if parent.finished else "FAILED"
            finally:
                with suppress(Exception):  # a store that is down must not hide the first error
                    parent.tracker.client.set_terminated(parent.id, status)
        if parent.failures:
            error = SweepError(sorted(parent.failures))
            if not (self.plan.is_search and parent.finished):
                raise error
            print(error, file=sys.stderr)  # finding what does not work is part of a search
