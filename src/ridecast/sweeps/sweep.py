"""A sweep from start to finish, under one parent run."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from ridecast.config.overrides import values_of
from ridecast.config.plan import Plan
from ridecast.config.trees import describe
from ridecast.settings.errors import RidecastError, SweepError
from ridecast.sweeps.dispatcher import Dispatcher, Tables
from ridecast.sweeps.jobs import Failure, Job
from ridecast.sweeps.pools import Pool
from ridecast.system import paths
from ridecast.system.files import digest, to_json
lazy from ridecast.sweeps.journal import Journal, Runner
lazy from ridecast.sweeps.summary import report


class Sweep:
    def __init__(self, root: Path, plan: Plan, pool: Pool) -> None:
        self.root, self.plan, self.tables = root, plan, Tables(root)
        self.dispatcher = Dispatcher(self.tables, pool, plan.compute.memory_mb)

    def run_grid(self, grid: Sequence[Sequence[str]]) -> None:
        made = [self.make_job(overrides) for overrides in dict.fromkeys(grid)]
        jobs = [job for job in made if isinstance(job, Job)]
        if not jobs and isinstance(made[0], Failure):
            raise RidecastError(made[0].cause)
        with self.running(sorted(map(self.tables.job_key, jobs)), len(made), jobs) as runner:
            runner.run(made)

    def make_job(self, overrides: Sequence[str], prefix: str = "") -> Job | Failure:
        """Named after the values that set it apart."""
        name = prefix + describe(values_of(o for o in overrides if o not in self.plan.overrides))
        try:
            config = self.plan.composer.config(overrides)
            self.tables.read(config.settings.data)
        except RidecastError as error:
            return Failure(name, str(error))
        return Job(name or config.label, config)

    @contextmanager
    def running(self, identity: object, total: int | None, first: list[Job]) -> Iterator[Runner]:
        """Open the parent run of this identity, to go on from what it holds; then report on it."""
        key = digest(to_json(identity))
        begun = self.root / paths.LOCKS / key[:16]
        with FileLock(begun.with_suffix(".lock")):  # the same sweep, started twice, takes turns
            if not begun.exists():  # likely new, so train during the seconds that MLflow loads
                begun.touch()
                self.dispatcher.start(first)
            runner = Runner(self.dispatcher, Journal(self.root, self.plan.name, key), total)
            status = "KILLED"
            try:
                with runner.bar:
                    yield runner
                report(self.plan, runner)
                status = "FINISHED" if runner.finished else "FAILED"
            finally:
                with suppress(Exception):  # a store that is down must not hide the first error
                    runner.journal.close(status)
        if runner.failures:
            error = SweepError(sorted((failure.name, failure.cause) for failure in runner.failures))
            if not (self.plan.is_search and runner.finished):
                raise error
            print(error, file=sys.stderr)  # finding what does not work is part of a search
