"""The numbers behind a run's pictures, as CSV that `dvc plots` can overlay across experiments."""

import numpy as np
import pandas as pd

from ridecast.features.dataset import Rows
from ridecast.forecasting.model import Curves
from ridecast.nn import Array


def plot_tables(curves: Curves, test: Rows, predicted: Array) -> dict[str, bytes]:
    # Without validation rows the column stays empty, as DVC insists that it exists.
    losses = pd.DataFrame({"training": curves.train_loss, "validation": curves.valid_loss or None})
    losses.insert(0, "epoch", losses.index + 1)
    days = (test.times - test.times[0]) / np.timedelta64(1, "D")
    totals = pd.DataFrame({"time": test.times, "day": days})
    totals = totals.assign(actual=test.actual.sum(axis=1), predicted=predicted.sum(axis=1))
    return {
        name: table.to_csv(index=False, float_format="%.6g", lineterminator="\n").encode()
        for name, table in (("loss.csv", losses), ("prediction.csv", totals))
    }
