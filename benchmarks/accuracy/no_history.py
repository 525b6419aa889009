"""`experiment=no_history` under the protocol of scikit-learn's example on time features."""

from pathlib import Path

import numpy as np

import ridecast
from ridecast.config.composer import Composer
from ridecast.config.params import Params
from ridecast.features.rows import Queries
from ridecast.ingest.read import ingest
from ridecast.series.panel import Panel
from ridecast.series.table import TARGET, times_of

ROOT = Path(__file__).parents[2]
SPLITS, GAP, MOST_TRAINING_ROWS, TEST_ROWS = 5, 48, 10_000, 1_000


def scikit_learn_protocol(overrides=(), rows_cut=0):
    """The mean MAE over the splits, as a share of the largest count."""
    composer = Composer(ROOT, Params({}, {}, "data/raw/bike_hourly.csv"))
    settings = composer.config(["experiment=no_history", *overrides]).settings
    table = ingest(settings.data, ROOT)
    table = table[: len(table) - rows_cut]
    panel = Panel(table, settings)
    steps, errors = panel.grid.floor(times_of(table)), []
    for start in range(len(table) - SPLITS * TEST_ROWS, len(table), TEST_ROWS):
        model = ridecast.fit(table[: start - GAP].tail(MOST_TRAINING_ROWS), settings)
        period = range(steps[start], steps[start + TEST_ROWS - 1] + 1)
        rows = model.encoding.apply(panel, Queries.observed(panel, period))
        errors += [np.abs(model.estimate(rows).forecast - rows.actual).mean()]
    return np.mean(errors) / table[TARGET].max()
