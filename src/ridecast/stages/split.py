"""Split the encoded rows by time."""

from pathlib import Path

from ridecast.base import project
from ridecast.base.files import replace_folder
from ridecast.config.resolved import Config
from ridecast.features.dataset import Dataset


def run(root: Path) -> None:
    dataset = Dataset.load(root / project.FEATURES).split(Config.of_pipeline(root).settings.split)
    replace_folder(root / project.SPLIT, dataset.to_files())
