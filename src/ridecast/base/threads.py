"""The number of BLAS threads changes sums. With one, any number of cores gives the same."""

from typing import Any

import numpy  # noqa: F401 (the controller sees only libraries that are loaded)
from threadpoolctl import ThreadpoolController

_LIBRARIES = ThreadpoolController()


def one_thread() -> Any:
    return _LIBRARIES.limit(limits=1, user_api="blas")
