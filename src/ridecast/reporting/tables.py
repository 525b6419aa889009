"""A run's losses and daily test errors, as CSV that `dvc plots` can overlay across experiments."""

import numpy as np
import pandas as pd

from ridecast.features.dataset import Rows
from ridecast.forecasting.model import Curves
from ridecast.nn import Array


def plot_tables(curves: Curves, test: Rows, predicted: Array) -> dict[str, bytes]:
    # Without validation rows the column stays empty, as DVC insists that it exists.
    losses = pd.DataFrame({"training": curves.train_loss, "validation": curves.valid_loss or None})
    losses.insert(0, "epoch", losses.index + 1)
    days = test.times.astype("datetime64[D]")
    errors = pd.DataFrame({"date": days, "mae": np.abs(predicted - test.actual).mean(axis=1)})
    by_day = errors.groupby("date", as_index=False).mean()
    by_day.insert(0, "day", (by_day["date"] - days[0]).dt.days + 1)
    return {
        name: table.to_csv(index=False, float_format="%.6g", lineterminator="\n").encode()
        for name, table in (("loss.csv", losses), ("test_error.csv", by_day))
    }
