"""Write the resolved config to reports/config.yaml, on which the later stages depend."""

from pathlib import Path

from ridecast.config.composer import Composer
from ridecast.config.plan import Plan
from ridecast.system import paths
from ridecast.system.files import replace_file


def run(root: Path) -> None:
    plan = Plan.make(Composer(root), [], multirun=False)  # checks `compute` and `search` as well
    replace_file(root / paths.RESOLVED_CONFIG, plan.composer.config().to_yaml())
