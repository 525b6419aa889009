"""Fit the features on the training rows, and encode the examples and the rows to score."""

from pathlib import Path

from ridecast.config.resolved import Config
from ridecast.features.dataset import Dataset
from ridecast.series.table import Table
from ridecast.system import paths
from ridecast.system.files import replace_folder


def run(root: Path) -> None:
    settings = Config.of_pipeline(root).settings
    dataset = Dataset.prepare(Table.load(root / paths.TABLE, settings.data), settings)
    replace_folder(root / paths.FEATURES, dataset.to_files())
