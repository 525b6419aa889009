"""Split the encoded rows by time. Only the periods' bounds are stored, and no second copy."""

from pathlib import Path

from ridecast.config.resolved import Config
from ridecast.features.dataset import split_files
from ridecast.series.periods import to_panel
from ridecast.series.table import Table
from ridecast.system import paths
from ridecast.system.files import replace_folder


def run(root: Path) -> None:
    settings = Config.of_pipeline(root).settings
    panel = to_panel(Table.load(root / paths.TABLE, settings.data), settings)
    replace_folder(root / paths.SPLIT, split_files(root / paths.FEATURES, panel, settings))
