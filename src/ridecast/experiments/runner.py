"""Running a batch of jobs: prepare each feature set once, stack, train in the pool, and log."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import asdict
from functools import cache, partial
from pathlib import Path
from typing import Any

from ridecast.base.errors import RidecastError
from ridecast.base.files import digest, to_json
from ridecast.base.settings import Settings
from ridecast.data.ingest import ingest, table_hash
from ridecast.experiments.jobs import run_stack
from ridecast.experiments.journal import Journal
from ridecast.experiments.pools import Pool
from ridecast.experiments.provenance import code_hash
from ridecast.experiments.results import Failure, Finished, Job, Result
from ridecast.experiments.stacks import form_stacks
from ridecast.features.dataset import Dataset
from ridecast.reporting.terminal import progress_bar

QUEUED_PER_WORKER = 4  # enough that workers never wait for the driver; bounds the results in memory


class Tables:
    """Each table, read once."""

    def __init__(self, root: Path) -> None:
        self.read = cache(partial(ingest, root=root))
        self.hash = cache(lambda data: table_hash(self.read(data)))

    def job_key(self, job: Job) -> str:
        """Changes with anything that could change the job's result: data, code or settings."""
        settings = job.config.settings
        facts = [job.name, asdict(settings), repr(job.bars), self.hash(settings.data), code_hash()]
        return digest(to_json(facts))


class Runner:
    def __init__(
        self, tables: Tables, pool: Pool, journal: Journal, memory_mb: int, total: int | None
    ) -> None:
        self.tables, self.pool, self.journal, self.memory_mb = tables, pool, journal, memory_mb
        self.bar = progress_bar(total, "job")
        self.finished: list[Finished] = []
        self.failures: list[Failure] = []
        self.recalled = 0
        self._prepared: dict[str, tuple[Dataset, Any]] = {}

    def run(self, jobs: Sequence[Job]) -> dict[str, Finished]:
        """The jobs that finished, now or before, by name."""
        to_do = []
        for job in jobs:
            if finished := self.journal.recall(job, self.tables.job_key(job)):
                self.recalled += 1
                self._note(finished)
            else:
                to_do.append(job)
        for job, outcome in self._train(to_do):
            if isinstance(outcome, Failure):
                self.fail(outcome)
            else:
                self._note(self.journal.record(job, self.tables.job_key(job), outcome))
        return {finished.job.name: finished for finished in self.finished}

    def fail(self, failure: Failure) -> None:
        self.journal.record_failure(failure)
        self.failures.append(failure)
        self.bar.update()

    def _note(self, finished: Finished) -> None:
        self.finished.append(finished)
        self.bar.update()

    def _train(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, Result | Failure]]:
        stacks = self._stacks(jobs)
        running: dict[Future[Any], tuple[list[Job], Any]] = {}

        def submit(stack: list[Job], data: Any) -> None:
            running[self.pool.submit(partial(run_stack, stack), data)] = stack, data

        while True:
            while len(running) < QUEUED_PER_WORKER * self.pool.workers and (
                task := next(stacks, None)
            ):
                submit(*task)
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                stack, data = running.pop(future)
                if (error := future.exception()) is None:
                    yield from zip(stack, future.result(), strict=True)
                elif len(stack) > 1:  # alone, each job shows whether it was the cause
                    for job in stack:
                        submit([job], data)
                else:
                    cause = str(error) if isinstance(error, RidecastError) else repr(error)
                    yield stack[0], Failure(stack[0].name, cause)

    def _stacks(self, jobs: Sequence[Job]) -> Iterator[tuple[list[Job], Any]]:
        by_features: defaultdict[str, list[Job]] = defaultdict(list)
        for job in jobs:
            by_features[_features_key(job.config.settings)].append(job)
        for key, alike in by_features.items():
            try:
                dataset, data = self._prepare(key, alike[0].config.settings)
            except RidecastError as error:
                for job in alike:
                    self.fail(Failure(job.name, str(error)))
                continue
            for stack in form_stacks(alike, dataset, self.pool.workers, self.memory_mb):
                yield stack, data

    def _prepare(self, key: str, settings: Settings) -> tuple[Dataset, Any]:
        """Kept for a search's later rounds, while they fit in the memory budget."""
        if key not in self._prepared:
            kept = (
                rows for dataset, _ in self._prepared.values() for rows in dataset.parts.values()
            )
            if sum(rows.inputs.nbytes for rows in kept) > self.memory_mb * 2**20 // 4:
                self._prepared.clear()
            dataset = Dataset.prepare(self.tables.read(settings.data), settings)
            self._prepared[key] = dataset, self.pool.share(dataset)
        return self._prepared[key]


def _features_key(settings: Settings) -> str:
    return repr((settings.data, settings.split, settings.features))
