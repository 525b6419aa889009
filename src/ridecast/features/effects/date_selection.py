"""Choosing the names of dates that explain a series' anomalies, by forward selection.

A day's anomaly is the root of its demand over the usual demand, less 1.
"""

import numpy as np

from ridecast.features.effects.date_names import LIKELY, DateName
from ridecast.nn import Array
from ridecast.series.grid import Positions

MOST_EFFECTS = 80
CLOSED = 0.1  # a step with a smaller factor says nothing about the usual demand
LEAST_NOISE = 1e-3


def select_dates(
    anomalies: Array, names: dict[DateName, Positions], extra: float, seen_once: float
) -> list[dict[str, float]]:
    """For each row of anomalies, find the factors of the names with the clearest effects.

    An effect needs `extra` standard errors more than its name asks for. A plain date that was seen
    only once needs `seen_once`. Each effect is taken out of `anomalies` before the next is sought.
    """
    texts, least = zip(*names, strict=True)
    days = np.concatenate(list(names.values()))
    starts = np.cumsum([0, *map(len, names.values())])

    def totals(values: Array) -> Array:
        return np.add.reduceat(np.nan_to_num(values)[:, days], starts[:-1], axis=1)

    count = totals(np.isfinite(anomalies) * 1.0)
    # What happened only once or twice may have been the weather, or a promotion.
    needed = np.add(least, extra) + (1 + 4 * extra) / count.clip(1) ** 2
    needed[(count == 1) & (np.array(least) > LIKELY)] = seen_once
    needed[count == 0] = np.inf
    noise = _noise(anomalies)
    effects: list[dict[str, float]] = [{} for _ in anomalies]
    rows, count = np.arange(len(anomalies)), count.clip(1)
    for _ in range(MOST_EFFECTS):
        size, squares = totals(anomalies[rows]) / count[rows], totals(anomalies[rows] ** 2)
        scatter = (squares - count[rows] * size**2) / (count[rows] - 1).clip(1)
        evidence = np.abs(size) / np.sqrt(np.maximum(scatter, noise[rows] ** 2) / count[rows])
        gains = np.where(evidence > needed[rows], count[rows] * size**2 / needed[rows] ** 0.5, 0)
        found = np.flatnonzero(gains.any(axis=1))
        for at, best in zip(found, gains[found].argmax(axis=1), strict=True):
            row, where = rows[at], days[starts[best] : starts[best + 1]]
            root = 1 + size[at, best] * (1 - (needed[row, best] / evidence[at, best]) ** 2 / 2)
            effects[row][texts[best]], needed[row, best] = float(root**2), np.inf
            left = (1 + anomalies[row, where]) / max(root, CLOSED) - 1
            anomalies[row, where] = np.where(root**2 < CLOSED, 0 * left, left)
        if not len(rows := rows[found]):
            break
    return effects


def _noise(anomalies: Array) -> Array:
    """Estimate each row's standard deviation from its 90th percentile, to allow for long tails."""
    ordered = np.sort(np.abs(anomalies))  # NaN goes last
    places = (0.9 * np.isfinite(ordered).sum(axis=1, keepdims=True)).astype(np.intp)
    return np.fmax(np.take_along_axis(ordered, places, axis=1) / 1.645, LEAST_NOISE)
