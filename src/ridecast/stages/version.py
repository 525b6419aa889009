"""Note the installed code. Outside the checkout, the other stages depend on that."""

from pathlib import Path

from ridecast.base import project
from ridecast.base.files import replace_file
from ridecast.base.installed import release, source_hash


def run(root: Path) -> None:
    # Two installs from git may share a version.
    replace_file(root / project.VERSION, f"ridecast {release()} {source_hash()[:12]}\n".encode())
