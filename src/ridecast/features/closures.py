"""Values of a known covariate that mean closed: whenever one held, the target was 0.

A network would need many such days to learn that, and each would pass for a slump in the lags.
"""

import numpy as np

from ridecast.data.clock import Mask
from ridecast.data.panel import Panel
from ridecast.data.table import TARGET
from ridecast.nn import Array

MOST_VALUES = 10  # in a column that can be a switch
FEWEST_ROWS = 5  # that were 0 where they usually are not

Closures = dict[str, tuple[str | float, ...]]


def find_closures(panel: Panel, profile: Array) -> Closures:
    """In a mostly-zero table a rare value could meet only zeros by chance, so none is sought."""
    rows = panel.rows.assign(**{" usual": panel.gather(profile)}).dropna(subset=TARGET)
    is_zero, is_mostly_open = rows[TARGET] == 0, (rows[TARGET] != 0).mean() > 0.5
    closures = {}
    for name in panel.settings.data.known if is_mostly_open else ():
        if rows[name].nunique() <= MOST_VALUES:
            missed = (rows[" usual"].abs() > 0).groupby(rows[name]).sum()
            is_closure = is_zero.groupby(rows[name]).all() & (missed >= FEWEST_ROWS)
            if is_closure.any():
                closures[name] = tuple(is_closure.index[is_closure].tolist())
    return closures


def closed_steps(panel: Panel, closures: Closures) -> dict[str, Mask]:
    """For each switch, the (series, steps) that it closes."""
    return {
        name: np.asarray(panel.spread(panel.rows[name].isin(values)) == 1)
        for name, values in closures.items()
    }
