"""Pools of workers for stacks and folds: processes on this machine, or a Dask cluster."""

import importlib
import logging
import multiprocessing
import multiprocessing.connection
import os
import signal
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from queue import SimpleQueue
from typing import Any

lazy from distributed import Client
lazy from distributed.comm.core import CommClosedError

from ridecast.config.plan import Compute
from ridecast.settings.errors import RidecastError, require
from ridecast.system.installed import code_hash
from ridecast.system.process import tune_process

CONNECT_SECONDS = 10
STACKS = "ridecast.sweeps.stacks"


@dataclass(frozen=True)
class Pool:
    workers: int
    submit: Callable[..., Future[Any]]
    share: Callable[[Any], Any]  # returns a handle to a large value, to pass to `submit` many times


@contextmanager
def open_pool(compute: Compute, most_jobs: int | None, module: str = STACKS) -> Iterator[Pool]:
    """Yield a pool. Local workers import `module` at once, while the caller prepares their work."""
    if compute.scheduler:
        yield from _dask_pool(compute.scheduler)
        return
    workers = compute.workers or os.process_cpu_count() or 1
    processes = _Processes(min(workers, most_jobs or workers), module)
    try:
        yield Pool(processes.count, processes.submit, lambda value: value)
    finally:
        processes.close()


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


def _dask_pool(address: str) -> Iterator[Pool]:
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except ImportError:
        message = "compute.scheduler needs Dask: install ridecast's `dask` extra"
        raise RidecastError(message) from None
    except (OSError, ValueError) as error:
        raise RidecastError(f"cannot reach a Dask scheduler at {address}: {error}") from None

    def submit(function: Callable[..., Any], *arguments: Any) -> Any:
        return executor.submit(partial(_with_same_code, code_hash(), function), *arguments)

    def share(value: Any) -> Any:
        # A task, where `scatter` would lose the value with the worker that holds it.
        return client.submit(lambda: value, pure=False)

    # Dask logs a traceback for each task that it loses with the scheduler.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", "Sending large graph")  # `share` does so on purpose
    with client:
        executor = client.get_executor(pure=False)
        try:
            if not client.nthreads():
                print(f"Waiting for a worker to join {address}.", flush=True)
                client.wait_for_workers(1)
            yield Pool(sum(client.nthreads().values()), submit, share)
        except Exception as error:
            is_lost = isinstance(error, CancelledError | CommClosedError)
            if client.status == "running" and not is_lost:
                raise
            raise RidecastError(
                f"lost the Dask scheduler at {address}: start it, and repeat the command to resume"
            ) from None


def _with_same_code(expected: str, function: Callable[..., Any], *arguments: Any) -> Any:
    require(
        code_hash() == expected,
        "a Dask worker has other code than the driver: install the same ridecast and libraries",
    )
    return function(*arguments)
