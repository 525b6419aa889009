"""Train the final model on all rows, and save it in MLflow's format."""

from pathlib import Path

import pandas as pd

from ridecast.config.resolved import Config
from ridecast.forecasting.fit import fit_model
from ridecast.series.table import Table
from ridecast.system import paths
from ridecast.system.files import intact
from ridecast.tracking.packaging import save_for_mlflow


def run(root: Path) -> None:
    settings = Config.of_pipeline(root).settings
    model = fit_model(
        Table.load(root / paths.TABLE, settings.data), settings, root / paths.CHECKPOINTS
    )
    with intact(root / paths.EXAMPLE) as path:
        example = pd.read_parquet(path)
    save_for_mlflow(model, example, root / paths.FINAL_MODEL)
    print(f"Trained through {model.ranges.last_time}.")
