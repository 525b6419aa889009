"""Fit the features on the training rows, and encode every row."""

from pathlib import Path

import pandas as pd

from ridecast import project
from ridecast.config.resolved import Config
from ridecast.features.dataset import Dataset
from ridecast.files import replace_folder


def run(root: Path) -> None:
    table = pd.read_parquet(root / project.TABLE)
    dataset = Dataset.encode(table, Config.of_pipeline(root).settings)
    replace_folder(root / project.FEATURES, dataset.to_files())
