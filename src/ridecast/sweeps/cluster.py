"""A Dask cluster as a pool of workers: for a sweep, a backtest, or the parts of a forecast."""

import logging
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

lazy from distributed import Client
lazy from distributed.comm.core import CommClosedError

from ridecast.settings.errors import RidecastError, require
from ridecast.system.installed import code_hash
from ridecast.system.threads import parts_go_to

CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Pool:
    workers: int
    submit: Callable[..., Future[Any]]
    share: Callable[[Any], Any]  # returns a handle to a large value, to pass to `submit` many times


@contextmanager
def predicting_on(scheduler: str) -> Iterator[None]:
    """Send the parts of each prediction within this block to a Dask cluster."""

    def map_parts(work: Callable[..., Any], parts: Iterable[Any]) -> list[Any]:
        futures: list[Future[Any]] = []
        for part in parts:
            futures += [pool.submit(work, part)]
            if len(futures) > 2 * pool.workers:  # which bounds the parts that wait in memory
                futures[-2 * pool.workers].result()
        return [future.result() for future in futures]

    with open_cluster(scheduler) as pool, parts_go_to(map_parts):
        yield


@contextmanager
def open_cluster(address: str) -> Iterator[Pool]:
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
