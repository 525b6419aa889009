"""Fit the features on the training rows, and encode the examples and the rows to score."""

from pathlib import Path

from ridecast.base import project
from ridecast.base.files import replace_folder
from ridecast.config.resolved import Config
from ridecast.data.table import load_table
from ridecast.features.dataset import Dataset


def run(root: Path) -> None:
    dataset = Dataset.prepare(load_table(root / project.TABLE), Config.of_pipeline(root).settings)
    replace_folder(root / project.FEATURES, dataset.unsplit().to_files())
