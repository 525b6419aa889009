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
MOST_FITTED, MOST_TIMES, MOST_VALUES = 100, 400, 1_000_000  # bounds on the search's work
AGREEING, FEWEST_TIMES = 0.95, 8  # the share and number of times at which a total is exact
UNLISTED = 0.1  # the share of a named total that its parts may leave unexplained


def words_of(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", name.lower()))


def named_totals(target: pd.Series) -> list[str]:
    """Find the totals that have a word such as `total` in their name."""
    index: Any = target.index
    named = {name for name in index.levels[0] if words_of(name) & TOTAL_WORDS}
    return [name for name in all_totals(target) if name in named] if named else []


def all_totals(target: pd.Series) -> list[str]:
    """Find the series that are the sum of others, and any that is the mean of the same parts.

    From the smallest series up, three sets of parts are tried: all smaller series, those that
    least squares gives a weight near 1, and for a name such as `North total` those with `North`.
    """
    index: Any = target.index
    if len(words := [words_of(name) for name in index.levels[0]]) < 2:
        return []
    is_named = np.array([bool(own & TOTAL_WORDS) for own in words])
    sizes = np.bincount(index.codes[0], np.fmax(np.abs(target.to_numpy()), 0), len(words))
    ranks, values = (order := np.lexsort((is_named, sizes))).argsort(), _sample(target)
    is_large, is_total = ranks >= len(words) - MOST_FITTED, np.zeros(len(words), bool)
    for at in order[(is_large | is_named)[order]]:
        pool = ~is_total & ((ranks < ranks[at]) | (is_named[at] & ~is_named))
        fitted = pool & is_large & is_large[at]
        fitted[fitted] = _weights(values[at], values[fitted]) > 0.5
        alike = [pool & [words[at] - TOTAL_WORDS <= one for one in words]] if is_named[at] else []
        for parts in (one for one in (pool, fitted, *alike) if 0 < sizes @ one < 3 * sizes[at]):
            is_footer = np.isclose(sizes @ parts, sizes[at]) and np.mean(values[at] > 0) < 0.5
            if (is_named[at] and is_footer) or _adds_up(values[at], values[parts], is_named[at]):
                is_mean = np.isclose(values * parts.sum(), values[at], rtol=0.01).mean(axis=1)
                is_total |= (ranks == ranks[at]) | (~parts & (is_mean >= AGREEING))
                break
    return list(index.levels[0][is_total])


def _weights(total: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """Return the parts' weights in a least-squares fit of the total, with a slight ridge."""
    is_whole = ~np.isnan(both := np.vstack([parts, total])).any(axis=0)
    both = np.nan_to_num(both[:, is_whole] if is_whole.sum() > 2 * len(both) else both)
    shares = both / (both.sum(axis=1, keepdims=True) + 1e-30)
    both[:-1][np.isclose(shares[:-1], shares[-1], rtol=1e-3).all(axis=1)] = 0  # a mean is no part
    products = both[:-1] @ both.T
    ridge = (1e-12 * products.trace() + 1e-30) * np.eye(len(parts))
    return np.linalg.solve(products[:, :-1] + ridge, products[:, -1])


def _adds_up(total: np.ndarray, parts: np.ndarray, is_named: np.bool_) -> bool:
    """Whether a series follows the sum of these parts step by step, and not merely in size."""
    rest = total - (summed := np.nansum(parts, axis=0))
    is_hidden = np.isnan(parts).any(axis=0) & (rest > 0)  # the rest may be what is blank
    is_judged = (np.abs(total) + np.abs(summed) > 0) & ~(is_hidden & (is_hidden.mean() < 0.8))
    total, rest, parts = total[is_judged], rest[is_judged], parts[:, is_judged]
    if not len(total) or not (is_named or (len(parts) > 1 and len(total) >= FEWEST_TIMES)):
        return False
    if np.mean(np.abs(rest) <= np.minimum(np.abs(total) / 200, total.std() / 10)) >= AGREEING:
        return bool(is_named or total.std())
    is_near = abs(rest.sum()) <= UNLISTED * total.sum()
    # A real series strays from the sum about as far as one half of the parts does from the other.
    halves = [np.nansum(parts[start::2], axis=0) for start in (0, 1)]
    follows = 3 * _misfit(total, total - rest) < min(_misfit(*halves), _misfit(total, total**0))
    return bool(is_named and follows and len(parts) > 1 and is_near)


def _misfit(one: np.ndarray, other: np.ndarray) -> float:
    """Return the L1 distance between two series, each scaled to a sum of 1."""
    return float(np.abs(one / (one.sum() or 1) - other / (other.sum() or 1)).sum())


def _sample(target: pd.Series) -> np.ndarray:
    """Return the target at a random sample of its times, as a (series, times) array."""
    index: Any = target.index
    series, times = index.levshape
    columns = np.random.default_rng(0).permutation(times)
    values = np.full((series, min(times, MOST_TIMES, MOST_VALUES // series)), np.nan)
    rows = np.flatnonzero((columns < values.shape[1])[index.codes[1]])
    values[index.codes[0][rows], columns[index.codes[1][rows]]] = target.to_numpy()[rows]
    return values
