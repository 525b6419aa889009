"""Series that are the sum of others, such as an export's `Total`, and must not be counted twice.

The functions take a target with the index of a Table's rows: (series, time).
"""

import re
from typing import Any

import numpy as np
import pandas as pd

TOTAL_WORDS = {
    *("total", "totals", "subtotal", "sum", "all", "overall", "combined"),
    *("gesamt", "insgesamt", "summe", "alle", "totale", "totaal", "totalt", "suma", "somme"),
    *("tous", "todos", "итого", "всего", "合计", "合計", "总计", "합계"),
}
NAMED_RATIOS = 0.9, 1.02  # of the parts to a named total: they may be rounded, or a few left out
NAMED_AGREEING = 0.8  # the share of times at which that must hold
AGREEING, FEWEST_TIMES = 0.95, 8  # the share and number of times at which an unnamed one is exact


def named_totals(target: pd.Series) -> list[str]:
    """Find the series with a word such as `total` in their name, which add up the others.

    A subtotal such as `North total` adds up those that have the rest of its name.
    """
    index: Any = target.index
    words = [set(re.findall(r"[^\W_]+", name.lower())) for name in index.levels[0]]
    is_named = np.array([bool(own & TOTAL_WORDS) for own in words])
    if not is_named.any():
        return []
    values = _as_matrix(target)
    found = []
    for at in np.flatnonzero(is_named):
        rest = words[at] - TOTAL_WORDS
        choices = [np.array([rest <= other for other in words]) & ~is_named, ~is_named]
        choices += [np.arange(len(words)) != at]
        if any(_adds_up(values[at], values[parts]) for parts in choices if parts.any()):
            found += [index.levels[0][at]]
    return found if len(found) < len(words) else []


def all_totals(target: pd.Series) -> list[str]:
    """Find the named totals, or a series of any name that is the exact sum of all the others."""
    if named := named_totals(target):
        return named
    index: Any = target.index
    sizes = np.bincount(index.codes[0], np.abs(np.nan_to_num(target)))
    if np.count_nonzero(sizes) < 3 or sizes.max() < sizes.sum() / 4:
        return []
    values = _as_matrix(target)
    own = values[largest := sizes.argmax()]
    is_judged = np.abs(own) > 0
    is_sum = np.isclose(2 * own, np.nansum(values, axis=0), rtol=1e-3)[is_judged]
    is_total = is_sum.sum() >= max(FEWEST_TIMES, AGREEING * len(is_sum))
    varies = len(np.unique(own[is_judged])) > 1
    return [index.levels[0][largest]] if is_total and varies else []


def _adds_up(total: np.ndarray, parts: np.ndarray) -> bool:
    """Whether it is the parts' sum at most of its times or, as a footer is, over all times."""
    own, by_time = total[is_judged := np.abs(total) > 0], np.nansum(parts, axis=0)
    if len(own) < len(total) / 2 and len(own) and np.isclose(own.sum(), by_time.sum()):
        return True
    lowest, highest = NAMED_RATIOS if len(parts) > 1 else (1, 1)
    ratios = by_time[is_judged] / own
    return bool(len(own) and np.mean((ratios >= lowest) & (ratios <= highest)) >= NAMED_AGREEING)


def _as_matrix(target: pd.Series) -> np.ndarray:
    index: Any = target.index
    values = np.full(index.levshape, np.nan)
    values[*index.codes] = target
    return values
