"""Finding columns that leak the target, such as its parts or a copy in another unit."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ridecast.nn import Array
from ridecast.series.rows import REPEAT, TARGET, continues_series
from ridecast.settings.data import DataSettings
from ridecast.settings.errors import option, quoted, require

UNEXPLAINED = 0.001  # of the target's changes. A good forecast in a column leaves far more
GAIN = 0.9  # a further column must leave at most this share of what was unexplained
CHANGES, FEWEST_CHANGES = 1000, 10  # row-to-row changes to sample; the fewest for each column
SOUND = 0.95  # the share of rows that must follow the rule


def refuse_leaks(table: pd.DataFrame, settings: DataSettings) -> None:
    """Refuse known covariates from which the target can be computed."""
    known = [name for name in settings.numbers if name in settings.known]
    names = leaking_columns(table, known, settings)
    refuse_as_known(names, f"the target follows from {quoted(names)}")
    if 0 < len(known) < len(settings.numbers):
        # Of revenue and price, which give the quantity together, only the price can be known.
        together = leaking_columns(table, settings.numbers, settings)
        names = [name for name in together if name in known and _is_product(table, name, together)]
        others = quoted(name for name in together if name not in names)
        refuse_as_known(names, f"with {others}, the target follows from {quoted(names)}")


def refuse_as_known(names: Sequence[str], cause: str) -> None:
    require(
        not names,
        f"{cause}, which therefore cannot be known in advance: leave "
        f"{'them' if len(names) > 1 else 'it'} out of {option('known')}",
    )


def _is_product(table: pd.DataFrame, name: str, together: Sequence[str]) -> bool:
    """Whether a column is the target times the others, as revenue is.

    In any other rule the other columns may be the derived ones, as the error of a forecast is.
    """
    columns = table[[TARGET, name, *(other for other in together if other != name)]]
    target, own, *others = _changes(columns)[1].T
    quotient, distinct = own - sum(others), columns.iloc[:100_000, 1:].nunique()
    is_derived = distinct[name] >= distinct.max() / 2 and np.nansum(target * quotient) > 0
    return bool(is_derived and _unexplained(target, quotient[:, None]) <= UNEXPLAINED)


def leaking_columns(table: pd.DataFrame, names: Sequence[str], settings: DataSettings) -> list[str]:
    """Find the fewest of these columns whose sum, product or rank gives the target, if any do."""
    if not names:
        return []
    tables = [table[[TARGET, *names]]]
    if len(settings.target) > 1 and not settings.series:  # a column may be the total of the others
        by_time = tables[0][~table[REPEAT]].groupby("time")
        total = by_time.first().assign(**{TARGET: by_time[TARGET].sum()})
        tables += [pd.concat({"": total})]
    for one in tables:
        for changes in _changes(one):
            if found := explaining_columns(changes[:, 0], changes[:, 1:]):
                return [names[at] for at in sorted(found)]
    return []


def change_correlations(table: pd.DataFrame, names: Sequence[str]) -> Array:
    """Correlate each column's row-to-row changes with the target's, by rank. NaN if constant."""
    changes = pd.DataFrame(_changes(table[[TARGET, *names]])[0])
    return np.asarray(changes.corr("spearman", FEWEST_CHANGES))[0, 1:]


def _changes(table: pd.DataFrame) -> list[Array]:
    """Sample the first differences of the values, of their logarithms and of their ranks.

    Unlike levels, changes are not explained by a shared trend or by the sizes of the series.
    """
    places = np.flatnonzero(continues_series(table) & (np.abs(np.diff(table[TARGET])) > 0))
    if len(places) > CHANGES:
        places = np.random.default_rng(0).choice(places, CHANGES, replace=False)
    values = table.iloc[np.concatenate([places, places + 1])]
    views = (values, np.log(values.where(values > 0)), values.rank())
    return [np.subtract(*np.split(np.asarray(view), 2)) for view in views]


def explaining_columns(target: Array, columns: Array) -> list[int]:
    """Find the fewest columns that explain the target almost exactly, or none."""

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
    """Choose columns by forward selection, while each cuts the residual by 10% or more."""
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
    """Return the share of the target's sum of squares left by a trimmed least-squares fit."""
    rows = np.column_stack([target, columns])
    rows = rows[np.isfinite(rows).all(axis=1)]
    if len(rows) < FEWEST_CHANGES * columns.shape[1]:
        return 1.0
    misfit = (np.abs(rows) / (np.abs(rows).mean(axis=0) + 1e-300)).max(axis=1)
    for _ in range(2):
        rows = rows[np.argsort(misfit)[: int(SOUND * len(rows))]]
        misfit = (rows[:, 0] - rows[:, 1:] @ np.linalg.lstsq(rows[:, 1:], rows[:, 0])[0]) ** 2
    return float(misfit.sum() / (rows[:, 0] @ rows[:, 0]))
