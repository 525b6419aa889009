"""Columns that determine the target, as its parts or a copy in another unit do."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ridecast.base.data_settings import DataSettings
from ridecast.base.errors import require
from ridecast.data.findings import option, quoted
from ridecast.data.limits import MAX_COVARIATES
from ridecast.data.reading.cells import Cells
from ridecast.data.reading.names import fold
from ridecast.data.table import REPEAT, TARGET, continues_series
from ridecast.nn import Array

UNEXPLAINED = 0.001  # of the target's changes. A good forecast in a column leaves far more
MOSTLY_EXPLAINED = 0.5  # at most this share of the changes is then left
LEAST_PART = 0.02  # of the target
GAIN = 0.9  # a further column must leave at most this share of what was unexplained
CHANGES, FEWEST_CHANGES = 1000, 10  # the latter for each column
SOUND = 0.95  # the share of rows that must follow the rule


def refuse_giveaways(table: pd.DataFrame, settings: DataSettings) -> None:
    known = [name for name in settings.numbers if name in settings.known]
    _refuse(names := giveaways(table, known, settings), f"the target follows from {quoted(names)}")
    if 0 < len(known) < len(settings.numbers):
        # Of revenue and price, which give the quantity together, only the price can be known.
        together = giveaways(table, settings.numbers, settings)
        names = [name for name in together if name in known and _follows_target(table, name)]
        others = quoted(name for name in together if name not in names)
        _refuse(names, f"with {others}, the target follows from {quoted(names)}")


def refuse_parts(cells: Cells, settings: DataSettings) -> None:
    """Refuse a known column that adds up to the target with other columns, used or not."""
    known = [name for name in settings.numbers if name in settings.known and cells.has(name)]
    if not known or len(settings.target) > 1 or not cells.has(settings.target[0]):
        return
    places = np.unique(np.linspace(0, len(cells) - 1, CHANGES).astype(int))
    target = cells.numbers(settings.target[0])[places]
    for name in known:
        part = cells.numbers(name)[places]
        is_there = (part > 0) & np.isfinite(target)
        part, whole = part[is_there], target[is_there]
        if part.sum() > LEAST_PART * whole.sum() and np.sum(part <= whole) > SOUND * len(part):
            taken = (name, *settings.target, *settings.time, *settings.series)
            others = _other_parts(whole, part, _numbers_at(cells, places[is_there], taken))
            if not {*others} <= {*known}:  # `refuse_giveaways` names those together
                _refuse([name], f"the target is the sum of {quoted(others)} and of {name!r}")


def _numbers_at(cells: Cells, places: np.ndarray, taken: Sequence[str]) -> pd.DataFrame:
    """The columns that hold numbers at these places, other than those taken."""
    folded = set(map(fold, taken))
    names = [name for name in cells.readable if fold(name) not in folded][:MAX_COVARIATES]
    columns = {name: pd.to_numeric(cells.at(name, places), "coerce") for name in names}
    return pd.DataFrame(columns, places, dtype=float).dropna(axis=1, how="all")


def _other_parts(whole: Array, part: Array, columns: pd.DataFrame) -> list[str]:
    """The columns that add up to the whole together with this part, or none."""
    if not (changes := np.diff(whole - part)).any():
        return []
    others = columns.iloc[:, sorted(_search(changes, np.diff(columns, axis=0)))]
    is_sum = np.isclose(whole - others.sum(axis=1), part, rtol=0.01)
    return list(others.columns) if is_sum.mean() > 0.5 else []


def _refuse(names: Sequence[str], cause: str) -> None:
    require(
        not names,
        f"{cause}, which therefore cannot be known in advance: leave "
        f"{'them' if len(names) > 1 else 'it'} out of {option('known')}",
    )


def _follows_target(table: pd.DataFrame, name: str) -> bool:
    """Whether the column rises and falls with the target, and so explains most of its changes."""
    return any(
        np.nansum(changes.prod(axis=1)) > 0
        and _unexplained(changes[:, 0], changes[:, 1:]) < MOSTLY_EXPLAINED
        for changes in _changes(table[[TARGET, name]])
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
