"""Train the model."""

from pathlib import Path

from ridecast.base import project
from ridecast.base.files import replace_folder
from ridecast.config.resolved import Config
from ridecast.features.dataset import Dataset
from ridecast.forecasting.evaluation import predict_parts
from ridecast.forecasting.model_file import model_files
from ridecast.reporting.terminal import train_with_progress


def run(root: Path) -> None:
    dataset = Dataset.load(root / project.SPLIT)
    model = train_with_progress(
        dataset, Config.of_pipeline(root).settings, root / project.CHECKPOINTS
    )
    predict_parts(model, dataset)  # one that cannot be scored must not replace the last good one
    replace_folder(root / project.MODEL, model_files(model))
