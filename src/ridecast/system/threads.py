"""Threading that keeps results identical: BLAS rounds sums differently on several threads."""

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
    if len(parts) == 1 or parent_process():  # in a worker process, the other cores are busy
        return list(map(work, parts))
    # The BLAS limit is process-wide. Hold it here, or the first thread to finish would lift it.
    with one_thread(), ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(work, parts))
