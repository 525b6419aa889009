"""The rows that were held out from training, with what the blend and calibration need of them."""

from typing import NamedTuple

import numpy as np

from ridecast.forecasting.blend import BlendRows
from ridecast.forecasting.quantities.dependence import cells
from ridecast.forecasting.quantities.recent_demand import RecentDemand
from ridecast.nn import Array
from ridecast.series.grid import Positions


class HeldOutRows(NamedTuple):
    rows: BlendRows
    recent: RecentDemand
    actual: Array
    times: np.ndarray
    series: tuple[str, ...]  # the names that the rows' numbers stand for
    groups: Positions  # each series' group in each grouping, as (groupings, series)
    steps_per_day: float

    @property
    def overlap(self) -> float:
        """From how many origins an actual was forecast, on average."""
        return float(len(self.rows) / (cells(self.rows.series, self.rows.steps).max() + 1))
