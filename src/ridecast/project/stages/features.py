"""Encode the network's examples and the rows to score, and fit the other models of the blend."""

from pathlib import Path

from ridecast.config.resolved import Config
from ridecast.forecasting.prepared import Prepared
from ridecast.series.table import Table
from ridecast.system import paths
from ridecast.system.files import replace_folder


def run(root: Path) -> None:
    settings = Config.of_pipeline(root).settings
    prepared = Prepared.of(Table.load(root / paths.TABLE, settings.data), settings)
    replace_folder(root / paths.FEATURES, prepared.to_files())
