"""Split the encoded rows by time."""

from pathlib import Path

from ridecast.base import project
from ridecast.base.files import replace_folder
from ridecast.config.resolved import Config
from ridecast.data.panel import Panel
from ridecast.data.table import load_table
from ridecast.features.dataset import Dataset


def run(root: Path) -> None:
    panel = Panel(load_table(root / project.TABLE), Config.of_pipeline(root).settings)
    dataset = Dataset.load(root / project.FEATURES).split(panel)
    replace_folder(root / project.SPLIT, dataset.to_files())
