"""What stands for a large table, so that a model costs little more than it does on a small one."""

import math

import numpy as np

from ridecast.data.clock import Positions
from ridecast.data.panel import Panel
from ridecast.features.rows import Queries

MOST_VALUES_TRAINED_ON, FEWEST_SERIES = 750_000, 20
MOST_ROWS_SCORED = 125_000  # in a period, about


def series_to_train_on(past: Panel) -> Positions:
    """Spread evenly by size, and running ones first. The number of examples is bounded anyway."""
    count = min(max(MOST_VALUES_TRAINED_ON // past.shape[1], FEWEST_SERIES), len(past.series))
    has_ended = past.has_ended(past.end + past.delay)
    order = np.lexsort((np.nansum(np.abs(past.target), axis=1), has_ended))
    pool = max(count, int((~has_ended).sum()))
    return np.sort(order[((np.arange(count) + 0.5) * pool / count).astype(int)])


def queries_to_score(panel: Panel, name: str, period: range) -> Queries:
    """Always of every series, as a few large ones may hold most of the error and of the total."""
    if name == "train":  # its newest rows
        counts = np.isfinite(panel.target[:, : period.stop]).sum(axis=0)
        newest = int(counts[::-1].cumsum().searchsorted(MOST_ROWS_SCORED)) + 1
        return Queries.observed(panel, period[-newest:])
    queries = Queries.observed(panel, period)
    stride = math.ceil(len(queries) / MOST_ROWS_SCORED)
    while math.gcd(stride, panel.grid.week * panel.horizon) > 1:  # to meet every weekday and lead
        stride += 1
    # Intervals need as many different days as there are, and a picture needs whole horizons.
    times = queries.steps if name == "valid" else queries.origins
    return queries[np.unique(times, return_inverse=True)[1] % stride == 0]
