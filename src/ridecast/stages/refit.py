"""Train the model that forecasts, through the newest rows."""

from pathlib import Path

import pandas as pd

from ridecast import api
from ridecast.base import project
from ridecast.config.resolved import Config


def run(root: Path) -> None:
    model = api.fit(pd.read_parquet(root / project.TABLE), Config.of_pipeline(root).settings)
    api.save(model, root / project.FINAL_MODEL)
    print(f"Trained through {model.experience.last_time}.")
