"""Values of a known covariate that mean closed: whenever one held, the target was 0.

A network would need many such days to learn that, and each would pass for a slump in the lags.
"""

import numpy as np
import pandas as pd

from ridecast.data.clock import Mask
from ridecast.data.panel import Panel
from ridecast.data.table import TARGET

MOST_SETTINGS = 10  # in a column that can be a switch
FEWEST_ROWS = 5  # that were 0 where they usually are not

Closures = dict[str, tuple[str | float, ...]]


def find_closures(panel: Panel) -> Closures:
    """In a mostly-zero table a rare value could meet only zeros by chance, so none is sought."""
    target = panel.rows[TARGET].to_numpy()
    is_zero, is_open = target == 0, np.abs(target) > 0
    closures = {}
    for name in panel.settings.data.known if is_open.sum() > is_zero.sum() > 0 else ():
        values = panel.rows[name]
        always_zero = pd.Index(values[is_zero].dropna().unique()).difference(
            values[is_open].unique()
        )
        if len(always_zero) and values.nunique() <= MOST_SETTINGS:
            missed = values[is_zero & _is_usually_open(panel)].value_counts()
            if found := [
                value for value in always_zero.tolist() if missed.get(value, 0) >= FEWEST_ROWS
            ]:
                closures[name] = tuple(found)
    return closures


def _is_usually_open(panel: Panel) -> Mask:
    """For each row, whether its series is mostly not 0 at that time of the week."""
    (count, width), week = panel.shape, panel.grid.week
    votes = np.nan_to_num(2 * np.sign(np.abs(panel.target)) - 1)
    by_time = np.pad(votes, [(0, 0), (0, -width % week)]).reshape(count, -1, week).sum(axis=1)
    return panel.gather((by_time > 0)[:, np.arange(width) % week])


def closed_steps(panel: Panel, closures: Closures) -> dict[str, Mask]:
    """For each switch, the (series, steps) that it closes."""
    return {
        name: np.asarray(panel.spread(panel.rows[name].isin(values)) == 1)
        for name, values in closures.items()
    }
