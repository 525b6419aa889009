"""Train the model that forecasts, through the newest rows."""

from pathlib import Path

import pandas as pd

from ridecast import api
from ridecast.base import project
from ridecast.config.resolved import Config
from ridecast.experiments.packaging import save_for_mlflow


def run(root: Path) -> None:
    model = api.fit(pd.read_parquet(root / project.TABLE), Config.of_pipeline(root).settings)
    save_for_mlflow(model, pd.read_parquet(root / project.EXAMPLE), root / project.FINAL_MODEL)
    print(f"Trained through {model.experience.last_time}.")
