"""Resolve the config into the file on whose keys the later stages depend."""

from pathlib import Path

from ridecast.base import project
from ridecast.base.files import replace_file
from ridecast.config.composer import Composer


def run(root: Path) -> None:
    replace_file(root / project.RESOLVED_CONFIG, Composer(root).config().to_yaml())
