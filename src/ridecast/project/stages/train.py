"""Train the network on the training period."""

from pathlib import Path

from ridecast.config.resolved import Config
from ridecast.features.dataset import Dataset
from ridecast.report.terminal import train_with_progress
from ridecast.system import paths
from ridecast.system.files import replace_folder


def run(root: Path) -> None:
    dataset = Dataset.load(root / paths.FEATURES, root / paths.SPLIT)
    settings = Config.of_pipeline(root).settings
    # Score before saving, so that a network that fails to predict never replaces a good one.
    evaluation = train_with_progress(dataset, settings, root / paths.CHECKPOINTS)
    replace_folder(root / paths.MODEL, evaluation.model.stored.files())
