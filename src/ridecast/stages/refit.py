"""Train the model that forecasts, through the newest rows."""

from pathlib import Path

from ridecast.base import project
from ridecast.config.resolved import Config
from ridecast.data.table import load_table
from ridecast.experiments.packaging import save_for_mlflow
from ridecast.forecasting.forecaster import fit


def run(root: Path) -> None:
    settings = Config.of_pipeline(root).settings
    model = fit(load_table(root / project.TABLE), settings, root / project.CHECKPOINTS)
    save_for_mlflow(model, load_table(root / project.EXAMPLE), root / project.FINAL_MODEL)
    print(f"Trained through {model.experience.last_time}.")
