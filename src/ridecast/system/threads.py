"""The number of BLAS threads changes sums. With one, any number of cores gives the same."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import parent_process
from typing import Any

import numpy  # noqa: F401 (the controller sees only libraries that are loaded)
from threadpoolctl import ThreadpoolController

THREADS = 2  # each holds its own arrays, and more would mostly wait for the interpreter

_LIBRARIES = ThreadpoolController()


def one_thread() -> Any:
    return _LIBRARIES.limit(limits=1, user_api="blas")


def map_on_threads[T](work: Callable[[Any], T], parts: Sequence[Any]) -> list[T]:
    if len(parts) == 1 or parent_process():  # a worker's fellows have the other cores
        return list(map(work, parts))
    # The limit is the whole process's, so a thread that left its own would lift the others'.
    with one_thread(), ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(work, parts))
