"""Train the network on the training period, and blend it with the other models."""

from pathlib import Path

from ridecast.config.resolved import Config
from ridecast.forecasting.prepared import Prepared
from ridecast.report.terminal import train_with_progress
from ridecast.system import paths
from ridecast.system.files import replace_folder


def run(root: Path) -> None:
    settings = Config.of_pipeline(root).settings
    prepared = Prepared.load(root / paths.FEATURES, root / paths.SPLIT, settings)
    # Score before saving, so that a network that fails to predict never replaces a good one.
    evaluation = train_with_progress(prepared, settings, root / paths.CHECKPOINTS)
    replace_folder(root / paths.MODEL, evaluation.model.stored.files())
