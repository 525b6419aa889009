"""Fit the features on the training rows, and encode every row."""

from pathlib import Path

from ridecast.base import project
from ridecast.base.files import replace_folder
from ridecast.config.resolved import Config
from ridecast.data.panel import Panel
from ridecast.data.table import load_table
from ridecast.features.dataset import Dataset


def run(root: Path) -> None:
    panel = Panel(load_table(root / project.TABLE), Config.of_pipeline(root).settings)
    replace_folder(root / project.FEATURES, Dataset.unsplit(panel).to_files())
