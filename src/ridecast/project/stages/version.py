"""Write ridecast's version and source hash to a file, so that an upgrade reruns the stages."""

from pathlib import Path

from ridecast.project.upgrade import upgrade
from ridecast.system import paths
from ridecast.system.files import replace_file
from ridecast.system.installed import release, source_hash


def run(root: Path) -> None:
    upgrade(root)  # for a bare `dvc repro`, which does not pass through ridecast first
    # Two installs from git may share a version.
    replace_file(root / paths.VERSION, f"ridecast {release()} {source_hash()[:12]}\n".encode())
