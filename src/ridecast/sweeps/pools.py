"""Pools of workers for stacks and folds: processes on this machine, or a Dask cluster."""

import importlib
import multiprocessing
import multiprocessing.connection
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from queue import SimpleQueue
from typing import Any

from ridecast.config.plan import Compute
from ridecast.settings.errors import RidecastError
from ridecast.sweeps.cluster import Pool, open_cluster
from ridecast.system.process import tune_process

STACKS = "ridecast.sweeps.stacks"


@contextmanager
def open_pool(compute: Compute, most_jobs: int | None, module: str = STACKS) -> Iterator[Pool]:
    """Yield a pool. Local workers import `module` at once, while the caller prepares their work."""
    if compute.scheduler:
        with open_cluster(compute.scheduler) as pool:
            yield pool
        return
    processes = _Processes(local_workers(compute, most_jobs), module)
    try:
        yield Pool(processes.count, processes.submit, lambda value: value)
    finally:
        processes.close()


def local_workers(compute: Compute, most_jobs: int | None) -> int:
    workers = compute.workers or os.process_cpu_count() or 1
    return min(workers, most_jobs or workers)


class _Processes:
    """Worker processes with an executor each, so that one which dies fails only its own task."""

    def __init__(self, count: int, module: str) -> None:
        self.count, self.module, self.closed = count, module, False
        self.threads = ThreadPoolExecutor(count)
        self.idle: SimpleQueue[ProcessPoolExecutor] = SimpleQueue()
        self.started: list[ProcessPoolExecutor] = []
        # Workers inherit this, so Ctrl-C reaches the driver alone.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        for _ in range(count):
            self.idle.put(self._start_process())
        signal.signal(signal.SIGINT, handler)

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        return self.threads.submit(self._run, function, *arguments)

    def close(self) -> None:
        self.closed = True
        self.threads.shutdown(wait=False, cancel_futures=True)
        for process in self.started:
            process.kill_workers()
        self.threads.shutdown()

    def _run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        process = self.idle.get()
        try:
            return process.submit(function, *arguments).result()
        except BrokenProcessPool:
            if not self.closed:
                process.shutdown()
                process = self._start_process()
            raise RidecastError("its worker process died, perhaps for lack of memory") from None
        finally:
            self.idle.put(process)

    def _start_process(self) -> ProcessPoolExecutor:
        process = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), tune_process)
        process.submit(_warm_up, self.module)
        self.started.append(process)
        return process


def _warm_up(module: str) -> None:
    """Import a module in a new worker, and make the worker exit when its parent process does."""

    def exit_with(driver: Any) -> None:
        multiprocessing.connection.wait([driver.sentinel])
        os._exit(1)

    threading.Thread(target=exit_with, args=[multiprocessing.parent_process()], daemon=True).start()
    importlib.import_module(module)
