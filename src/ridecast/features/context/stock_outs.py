"""Finding stock-outs and closures that have ended: runs of zeros which say nothing about demand."""

import numpy as np

from ridecast.features.context.statistics import sums_and_counts
from ridecast.nn import Array
from ridecast.series.grid import Mask, Seasons

SURPRISE = 12  # a run of zeros is a stock-out if its chance is below exp(-12)
ODD, FEWEST_BEFORE = 3, 8  # a last value is odd if so many times smaller than so many before it


def find_stock_outs(history: Array, seasons: Seasons) -> Mask:
    """Mask the zeros of each run that is too long for chance, and that a sale has since ended.

    Zeros at a time of the season that never sells, such as nights or winters, are no surprise.
    Zeros before a series' first sale count like any others.
    """
    is_out = np.zeros(history.shape, bool)
    if (has_zeros := (history == 0).any(axis=-1)).any():
        is_out[has_zeros] = _surprising_runs(history[has_zeros], seasons)
    return is_out


def without_odd_last_value(history: Array) -> Array:
    """Blank a newest value far below all before it. Mostly its step is not yet fully counted."""
    earlier = history[..., 1:]
    is_odd = history[..., 0] < np.fmin.reduce(earlier, axis=-1).clip(0) / ODD
    is_odd &= (earlier > 0).sum(axis=-1) >= FEWEST_BEFORE
    history[is_odd & (history[..., 0] >= 0), 0] = np.nan
    return history


def _surprising_runs(history: Array, seasons: Seasons) -> Mask:
    is_zero, is_sale = history == 0, np.abs(history) > 0
    sold = np.where(np.isnan(history), np.float32(np.nan), is_sale)
    (sales, seen), (long_sales, long_seen) = (_tallies(sold, period) for period in seasons)
    is_unusual = is_zero & ((long_sales > 0) | (long_seen < 2))
    surprise = -np.log1p(-sales / (seen + 1)) * is_unusual

    newer_sales = is_sale.cumsum(axis=1)
    runs = newer_sales + np.arange(len(history))[:, None] * (history.shape[1] + 1)
    zeros, unusual, surprises = (
        np.bincount(runs[is_zero], one[is_zero], runs.max() + 1)
        for one in (is_zero, is_unusual, surprise)
    )
    is_surprising = (surprises > SURPRISE) & (unusual > zeros / 4)
    return np.asarray(is_zero & (newer_sales > 0) & is_surprising[runs])


def _tallies(sold: Array, period: int) -> tuple[Array, Array]:
    """For each step, count the sales and the values at its phase of the season."""
    ages = sold.shape[1]
    by_cycle = sold[:, : ages - ages % period].reshape(len(sold), -1, period)
    sales, seen = (part.sum(axis=1) for part in sums_and_counts(by_cycle))
    phases = np.arange(ages) % period
    return sales.take(phases, axis=1), seen.take(phases, axis=1)
