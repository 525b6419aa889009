"""Threading that keeps results identical: BLAS rounds sums differently on several threads."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import chain, islice
from multiprocessing import parent_process
from typing import Any

import numpy  # noqa: F401 (the controller sees only libraries that are loaded)
from threadpoolctl import ThreadpoolController

THREADS = 2  # each holds its own arrays, and more would mostly wait for the interpreter

_LIBRARIES = ThreadpoolController()


def one_thread() -> Any:
    return _LIBRARIES.limit(limits=1, user_api="blas")


def map_parts[T](work: Callable[..., T], parts: Iterable[Any]) -> list[T]:
    """Work through the parts of a large table: on threads, or wherever `parts_go_to` says.

    `work` and each part must be fit for pickling. The parts are made only as they are needed.
    """
    return _MAP_PARTS.get()(work, parts)


@contextmanager
def parts_go_to(mapping: Callable[..., list[Any]]) -> Iterator[None]:
    with _MAP_PARTS.set(mapping):
        yield


def _map_on_threads(work: Callable[..., Any], parts: Iterable[Any]) -> list[Any]:
    first = list(islice(parts := iter(parts), 2))
    if len(first) < 2 or parent_process():  # in a worker process, the other cores are busy
        return list(map(work, chain(first, parts)))
    # The BLAS limit is process-wide. Hold it here, or the first thread to finish would lift it.
    with one_thread(), ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(work, chain(first, parts), buffersize=2 * THREADS))


_MAP_PARTS = ContextVar[Callable[..., list[Any]]]("map_parts", default=_map_on_threads)
