"""Split the encoded rows by time."""

from pathlib import Path

from ridecast import project
from ridecast.config.resolved import Config
from ridecast.features.dataset import Dataset
from ridecast.files import replace_folder


def run(root: Path) -> None:
    dataset = Dataset.load(root / project.FEATURES).split(Config.of_pipeline(root).settings.split)
    replace_folder(root / project.SPLIT, dataset.to_files())
