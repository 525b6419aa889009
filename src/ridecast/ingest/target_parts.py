"""Refusing a known covariate that is a part of the target, as members' rides are of all rides.

This looks at the cells and not at the table, because the other parts may be unused columns.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ridecast.ingest.cells import MARKS, Cells
from ridecast.ingest.values.numbers import to_numbers
from ridecast.ingest.values.text import fold, take
from ridecast.nn import Array
from ridecast.series.leakage import CHANGES, SOUND, explaining_columns, refuse_as_known
from ridecast.series.limits import MAX_COVARIATES
from ridecast.settings.data import DataSettings
from ridecast.settings.errors import quoted

LEAST_PART = 0.02  # of the target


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
            if not {*others} <= {*known}:  # `refuse_leaks` names those together
                cause = f"the target is the sum of {quoted(others)} and of {name!r}"
                refuse_as_known([name], cause)


def _numbers_at(cells: Cells, places: np.ndarray, taken: Sequence[str]) -> pd.DataFrame:
    """Return the numeric columns not in `taken`, at the row positions `places`."""
    folded = set(map(fold, taken))
    names = [name for name in cells.readable if fold(name) not in folded][:MAX_COVARIATES]
    mark = MARKS[cells.options.decimal] or cells.sheets[0].decimal_mark() or "."
    columns = {name: to_numbers(take(cells.column(name), places), mark, str) for name in names}
    return pd.DataFrame(columns, places, dtype=float).dropna(axis=1, how="all")


def _other_parts(whole: Array, part: Array, columns: pd.DataFrame) -> list[str]:
    """Return the columns that add up to the whole together with this part, or none."""
    if not (changes := np.diff(whole - part)).any():
        return []
    others = columns.iloc[:, sorted(explaining_columns(changes, np.diff(columns, axis=0)))]
    is_sum = np.isclose(whole - others.sum(axis=1), part, rtol=0.01)
    return list(others.columns) if is_sum.mean() > 0.5 else []
