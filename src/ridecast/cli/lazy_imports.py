"""Making MLflow's imports of its own modules lazy, so that a command loads only those it uses.

`import mlflow` loads 600 modules, most of them for language models, and with them FastAPI and
SciPy. Python 3.15 defers the imports that a module names in `__lazy_modules__` (PEP 810), so
each of MLflow's modules is given that variable before it runs. `sys.set_lazy_imports` will not
do: a filter that confines it to MLflow also switches off everyone else's `lazy import`.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

from ridecast.system.installed import release

# An import that is there for its side effect must not be deferred. These modules hold such
# imports in this release of MLflow. Any other release is imported as usual.
CHECKED = "3.19.0"
EAGER = ("mlflow.demo", "mlflow.protos", "mlflow.pyfunc.loaders", "mlflow.store.db")


def make_mlflow_lazy() -> None:
    """Take effect when MLflow is first imported, so that other commands pay nothing."""
    sys.meta_path.insert(0, _Finder())


class _MlflowModules:
    def __contains__(self, name: str) -> bool:
        return name.partition(".")[0] == "mlflow"


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__lazy_modules__"] = _MlflowModules()
        super().exec_module(module)


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _MlflowModules() or name.startswith(EAGER) or release("mlflow") != CHECKED:
            return None
        spec = PathFinder.find_spec(name, path)
        if not spec or type(spec.loader) is not SourceFileLoader:
            return None
        spec.loader = _Loader(name, str(spec.origin))
        return spec
