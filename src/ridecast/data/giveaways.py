"""Columns that determine the target, as its parts or a copy in another unit do."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ridecast.base.data_settings import DataSettings
from ridecast.base.errors import require
from ridecast.data.findings import option, quoted
from ridecast.data.table import REPEAT, TARGET, continues_series
from ridecast.nn import Array

UNEXPLAINED = 0.001  # of the target's changes. A good forecast in a column leaves far more
GAIN = 0.9  # a further column must leave at most this share of what was unexplained
CHANGES, FEWEST_CHANGES = 1000, 10  # the latter for each column
SOUND = 0.95  # the share of rows that must follow the rule


def refuse_giveaways(table: pd.DataFrame, settings: DataSettings) -> None:
    known = [name for name in settings.numbers if name in settings.known]
    names = giveaways(table, known, settings)
    require(
        not names,
        f"the target follows from {quoted(names)}, which therefore cannot be known in advance: "
        f"leave {'them' if len(names) > 1 else 'it'} out of {option('known')}",
    )


def giveaways(table: pd.DataFrame, names: Sequence[str], settings: DataSettings) -> list[str]:
    """The fewest of these columns whose sum, product or order gives the target, or none."""
    if not names:
        return []
    tables = [table[[TARGET, *names]]]
    if len(settings.target) > 1 and not settings.series:  # a column may be the total of the others
        by_time = tables[0][~table[REPEAT]].groupby("time")
        total = by_time.first().assign(**{TARGET: by_time[TARGET].sum()})
        tables += [pd.concat({"": total})]
    for one in tables:
        for changes in _changes(one):
            if found := _search(changes[:, 0], changes[:, 1:]):
                return [names[at] for at in sorted(found)]
    return []


def _changes(table: pd.DataFrame) -> list[Array]:
    """From row to row, so that a shared trend or the sizes of the series explain nothing."""
    places = np.flatnonzero(continues_series(table) & (np.abs(np.diff(table[TARGET])) > 0))
    if len(places) > CHANGES:
        places = np.random.default_rng(0).choice(places, CHANGES, replace=False)
    values = table.iloc[np.concatenate([places, places + 1])]
    views = (values, np.log(values.where(values > 0)), values.rank())
    return [np.subtract(*np.split(np.asarray(view), 2)) for view in views]


def _search(target: Array, columns: Array) -> list[int]:
    def explain(chosen: list[int]) -> bool:
        return bool(chosen) and _unexplained(target, columns[:, chosen]) <= UNEXPLAINED

    # Empty cells may leave no rows that have all columns, and then a few are sought.
    for chosen in (list(range(columns.shape[1])), _most_telling(target, columns)):
        if explain(chosen):
            for at in chosen[::-1]:
                rest = [other for other in chosen if other != at]
                chosen = rest if explain(rest) else chosen
            return chosen
    return []


def _most_telling(target: Array, columns: Array) -> list[int]:
    chosen: list[int] = []
    left = 1.0
    while left > UNEXPLAINED:
        others = (at for at in range(columns.shape[1]) if at not in chosen)
        shares = ((_unexplained(target, columns[:, [*chosen, at]]), at) for at in others)
        share, best = min(shares, default=(1.0, 0))
        if share > GAIN * left:
            break
        chosen, left = [*chosen, best], share
    return chosen


def _unexplained(target: Array, columns: Array) -> float:
    """By least squares, without the wildest rows and then without those that fit worst."""
    rows = np.column_stack([target, columns])
    rows = rows[np.isfinite(rows).all(axis=1)]
    if len(rows) < FEWEST_CHANGES * columns.shape[1]:
        return 1.0
    misfit = (np.abs(rows) / (np.abs(rows).mean(axis=0) + 1e-300)).max(axis=1)
    for _ in range(2):
        rows = rows[np.argsort(misfit)[: int(SOUND * len(rows))]]
        misfit = (rows[:, 0] - rows[:, 1:] @ np.linalg.lstsq(rows[:, 1:], rows[:, 0])[0]) ** 2
    return float(misfit.sum() / (rows[:, 0] @ rows[:, 0]))
