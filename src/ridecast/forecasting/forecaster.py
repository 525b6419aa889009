"""A model to forecast with: tried on the newest rows, then refitted through them."""

import statistics
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ridecast.base.settings import Settings
from ridecast.data.panel import Panel
from ridecast.data.splitting import held_out
from ridecast.features.dataset import Dataset
from ridecast.forecasting.fitting import train
from ridecast.forecasting.model import Model


def fit(table: pd.DataFrame, settings: Settings, checkpoints: Path | None = None) -> Model:
    """The trial model gives the intervals, the quoted error and, if it stops early, the epochs."""
    settings = replace(settings, features=replace(settings.features, fit_on_all_rows=False))
    panel = Panel(table, settings)
    newest = held_out(panel)
    trial = train(
        Dataset.encode(panel, newest.start, {"valid": newest}), settings, checkpoints=checkpoints
    )
    epochs = statistics.median_high(trial.curves.kept_epochs)
    chosen = replace(settings, train=replace(settings.train, epochs=epochs, patience=0))
    final = train(
        Dataset.encode(panel, panel.end + panel.delay, {}), chosen, checkpoints=checkpoints
    )
    return replace(final, settings=settings, calibration=trial.calibration)
