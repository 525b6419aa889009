"""The tables that `dvc plots` overlays across experiments."""

import numpy as np
import pandas as pd

from ridecast.features.rows import Rows
from ridecast.forecasting.model import Curves
from ridecast.nn import Array
from ridecast.reporting.tables import to_csv


def plot_tables(curves: Curves, test: Rows, predicted: Array) -> dict[str, bytes]:
    # Without validation rows the column stays empty, as DVC insists that it exists.
    losses = pd.DataFrame({"training": curves.train_loss, "validation": curves.valid_loss or None})
    losses.insert(0, "epoch", losses.index + 1)
    days = test.times.astype("datetime64[D]")
    errors = pd.DataFrame({"date": days, "mae": np.abs(predicted - test.actual)})
    by_day = errors.groupby("date", as_index=False).mean()
    by_day.insert(0, "day", (by_day["date"] - days.min()).dt.days + 1)
    return {"loss.csv": to_csv(losses), "test_error.csv": to_csv(by_day)}
