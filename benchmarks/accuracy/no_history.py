"""`experiment=no_history` under the protocol of scikit-learn's example on time features."""

from pathlib import Path

import numpy as np

import ridecast
from ridecast.config.composer import Composer
from ridecast.config.params import Params
from ridecast.ingest.read import ingest
from ridecast.models.metrics import Errors
from ridecast.series.periods import to_panel
from ridecast.series.queries import Queries
from ridecast.series.rows import TARGET, times_of

ROOT = Path(__file__).parents[2]
SPLITS, GAP, MOST_TRAINING_ROWS, TEST_ROWS = 5, 48, 10_000, 1_000


def scikit_learn_protocol(overrides=(), rows_cut=0):
    """The mean MAE over the splits, as a share of the largest count."""
    composer = Composer(ROOT, Params({}, {}, "data/raw/bike_hourly.csv"))
    settings = composer.config(["experiment=no_history", *overrides]).settings
    panel = to_panel(ingest(settings.data, ROOT), settings)
    rows = panel.rows[: len(panel.rows) - rows_cut]
    steps, errors = panel.grid.floor(times_of(rows)), []
    for start in range(len(rows) - SPLITS * TEST_ROWS, len(rows), TEST_ROWS):
        model = ridecast.fit(rows[: start - GAP].tail(MOST_TRAINING_ROWS), settings)
        queries = Queries.observed(panel, range(steps[start], steps[start + TEST_ROWS - 1] + 1))
        errors += [Errors(queries.actuals(panel), model.predict(panel, queries).median).mae]
    return np.mean(errors) / rows[TARGET].max()
