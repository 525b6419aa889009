"""Sending jobs to workers, sharing features and training same-shaped networks together."""

from collections import deque
from collections.abc import Hashable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

from ridecast.forecasting.prepared import Prepared
from ridecast.ingest.read import ingest
from ridecast.settings.errors import RidecastError
from ridecast.settings.run import Settings
from ridecast.sweeps.cluster import Pool
from ridecast.sweeps.jobs import Failure, Job, grouped
from ridecast.sweeps.stacks import form_stacks, run_stack
from ridecast.tracking.results import Result

QUEUED_PER_WORKER = 4  # enough that workers never wait for the driver; bounds the results in memory

Task = tuple[list[Job], Any]  # a stack, and the pool's handle to its data set


class Dispatcher:
    def __init__(self, root: Path, pool: Pool, memory_mb: int) -> None:
        self.pool, self.memory_mb = pool, memory_mb
        self.read_table = cache(partial(ingest, root=root))
        self._prepared: dict[Hashable, tuple[Prepared, Any]] = {}
        self._running: dict[Future[Any], Task] = {}
        self.start([])

    def start(self, jobs: list[Job]) -> None:
        """Start the workers on these jobs, and cancel any that they had before."""
        for future in self._running:
            future.cancel()
        self._jobs, self._tasks, self._running = jobs, self._plan(jobs), {}
        self._ready: deque[tuple[Job, Result | Failure]] = deque()
        self._top_up()

    def outcomes(self, jobs: list[Job]) -> Iterator[tuple[Job, Result | Failure]]:
        """Yield each job with its outcome as it ends, starting them unless `start` already has."""
        if jobs != self._jobs:
            self.start(jobs)
        while self._running or self._ready:
            if self._ready:
                yield self._ready.popleft()
            else:
                self._collect(wait(self._running, return_when=FIRST_COMPLETED).done.pop())
                self._top_up()

    def _top_up(self) -> None:
        room = max(QUEUED_PER_WORKER * self.pool.workers - len(self._running), 0)
        for task in islice(self._tasks, room):
            self._submit(*task)

    def _submit(self, stack: list[Job], data: Any) -> None:
        self._running[self.pool.submit(partial(run_stack, stack), data)] = stack, data

    def _collect(self, future: Future[Any]) -> None:
        stack, data = self._running.pop(future)
        if (error := future.exception()) is None:
            self._ready += zip(stack, future.result(), strict=True)
        elif len(stack) > 1:  # retry each job alone, to find the one that caused the error
            for job in stack:
                self._submit([job], data)
        else:
            self._fail(stack, error)

    def _fail(self, jobs: list[Job], error: BaseException) -> None:
        cause = str(error) if isinstance(error, RidecastError) else repr(error)
        self._ready += [(job, Failure(job.name, cause)) for job in jobs]

    def _plan(self, jobs: list[Job]) -> Iterator[Task]:
        for alike in grouped(jobs, lambda job: _features_key(job.config.settings)):
            try:
                prepared, data = self._prepare(alike[0].config.settings)
            except RidecastError as error:
                self._fail(alike, error)
                continue
            for stack in form_stacks(alike, prepared.dataset, self.pool.workers, self.memory_mb):
                yield stack, data

    def _prepare(self, settings: Settings) -> tuple[Prepared, Any]:
        """Return a data set and its handle, cached up to a quarter of the memory budget."""
        key = _features_key(settings)
        if key not in self._prepared:
            kept = sum(one.dataset.nbytes for one, _ in self._prepared.values())
            if kept > self.memory_mb * 2**20 // 4:
                self._prepared.clear()
            prepared = Prepared.of(self.read_table(settings.data), settings)
            self._prepared[key] = prepared, self.pool.share(prepared)
        return self._prepared[key]


def _features_key(settings: Settings) -> Hashable:
    return settings.data, settings.forecast, settings.split, settings.backtest, settings.features
