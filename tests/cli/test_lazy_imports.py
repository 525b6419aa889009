import subprocess
import sys

import pytest

from ridecast.cli.lazy_imports import CHECKED
from ridecast.system.installed import release

PROGRAM = """
import sys
from ridecast.cli import lazy_imports
lazy_imports.CHECKED = sys.argv[1]
lazy_imports.make_mlflow_lazy()
import ridecast.tracking.store
print(*sys.modules)
"""


def test_the_installed_release_is_the_checked_one():
    """After an upgrade, look for imports that MLflow makes only for their side effects.

    Those are the unused ones, which `ruff check --isolated --select F401 --ignore-noqa` lists.
    Add their modules to EAGER, then set CHECKED.
    """
    assert release("mlflow") == CHECKED


@pytest.mark.parametrize("checked", [CHECKED, "another"])
def test_only_the_checked_release_leaves_out_what_is_not_used(checked):
    loaded = subprocess.check_output([sys.executable, "-c", PROGRAM, checked], text=True).split()
    assert "mlflow.tracking.client" in loaded
    assert ("mlflow.genai" in loaded) == (checked != CHECKED)
