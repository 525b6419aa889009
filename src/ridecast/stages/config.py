"""Resolve the config into the file on whose keys the later stages depend."""

from pathlib import Path

from ridecast import project
from ridecast.config.composer import Composer
from ridecast.files import replace_file


def run(root: Path) -> None:
    replace_file(root / project.RESOLVED_CONFIG, Composer(root).config().to_yaml())
