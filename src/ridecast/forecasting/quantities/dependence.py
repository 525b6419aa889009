"""How forecast errors go together, across the steps of a horizon and across series.

An error is a sum of independent components. Each is common to a scope (one series, a group, or all
series) and to a block of leads (one, a few, or the whole horizon), and has a share of the variance.
"""

from collections.abc import Iterator
from itertools import combinations_with_replacement, product

import numpy as np
import pandas as pd

from ridecast.nn import Array
from ridecast.series.grid import Positions
from ridecast.series.panel import MAX_REACH

BLOCKS = (1, 4, 16, MAX_REACH)  # their lengths, in steps
LASTING = len(BLOCKS) - 1  # the number of the component of one series and the whole horizon
PRIOR_BY_BLOCK = np.array([0.6, 0.15, 0.05, 0.2])
PRIOR_OF_ALL, PRIOR_OF_GROUPS = 0.15, 0.1
PRIOR_DEVIATION = 0.15  # of each share
MOST_ERROR = 6  # in standard deviations


class Components:
    """Says which rows have each component in common. They come scope by scope, block by block."""

    def __init__(self, series: Positions, origins: Positions, steps: Positions, groups: Positions):
        """`groups` numbers each series' group in each grouping, as (groupings, series)."""
        self.scopes = [series, *groups[:, series], 0 * series]
        self.origins, self.leads = origins, steps - origins

    def loadings(self, shares: Array) -> Iterator[tuple[Positions, Array]]:
        """For each component that counts, yield the rows' cells and the roots of its shares.

        `shares` is (rows, components), since a row without future covariates has its own.
        """
        pairs = product(self.scopes, BLOCKS)
        for (scope, block), share in zip(pairs, shares.T, strict=True):
            if share.any():
                yield cells(scope, self.origins, self.leads // block), np.sqrt(share)

    def fit_shares(self, errors: Array, weights: Array, overlap: float) -> Array:
        """Estimate the shares from standardised errors, by the method of moments.

        Rows count by their `weights`. Each actual is among them `overlap` times, on average, seen
        from several origins. For each component, the squared sum of the errors in a cell is
        expected to be: over all components, the share times the pairs of rows that have both cells
        in common. Those equations and the prior are solved by weighted least squares.
        """
        errors = errors.clip(-MOST_ERROR, MOST_ERROR)
        errors /= np.sqrt(np.average(errors**2, weights=weights**2)) or 1
        scopes, blocks = len(self.scopes), len(BLOCKS)
        times = [cells(self.origins, self.leads // block) for block in BLOCKS]
        pairs, (squares, counts) = np.empty((scopes, scopes, blocks)), np.empty((2, scopes, blocks))
        for one, other in combinations_with_replacement(range(scopes), 2):
            for block, time in enumerate(times):
                shared = cells(self.scopes[one], self.scopes[other], time)
                sizes = np.bincount(shared, weights)
                pairs[one, other, block] = pairs[other, one, block] = np.sum(sizes**2)
                if one == other:
                    squares[one, block] = np.sum(np.bincount(shared, errors * weights) ** 2)
                    counts[one, block] = np.sum(sizes**2) ** 2 / np.sum(sizes**4) / overlap
        # The expected squares of each component's cell sums, for a share of 1 in each other one.
        shorter = np.minimum.outer(range(blocks), range(blocks))
        design = pairs[..., shorter].swapaxes(1, 2).reshape(squares.size, -1)
        # As the errors' size is fixed, a correlation near 1 leaves little room for chance.
        sharpness = np.sqrt(counts.ravel() / 2) / (1 - squares.ravel() / design.diagonal()).clip(
            0.1
        )
        shares = prior = prior_shares(scopes - 2)
        for _ in range(3):
            precision = sharpness / (design @ shares)
            rows = np.vstack([design * precision[:, None], np.eye(len(prior)) / PRIOR_DEVIATION])
            shares = _nonnegative(
                rows, np.append(squares.ravel() * precision, prior / PRIOR_DEVIATION)
            )
        return np.asarray(shares / shares.sum())


def prior_shares(groupings: int, of_all: float = PRIOR_OF_ALL) -> Array:
    """Return the shares before any error is seen. `of_all` is that of the scope of all series."""
    scopes = [1 - of_all, *[PRIOR_OF_GROUPS / max(groupings, 1)] * groupings, of_all]
    return np.asarray(np.outer(scopes, PRIOR_BY_BLOCK).ravel() / sum(scopes))


def cells(*codes: Positions) -> Positions:
    """Number the distinct combinations of some codes from 0, in the order in which they come."""
    key = np.zeros(len(codes[0]), np.int64)
    for one in codes if len(key) else ():
        key = key * (np.ptp(one) + 1) + one
    return pd.factorize(key)[0]


def _nonnegative(rows: Array, targets: Array) -> Array:
    """Solve least squares, and set the most negative unknown to 0 until none is left."""
    squares, products = np.einsum("ri,rj->ij", rows, rows), np.einsum("ri,r->i", rows, targets)
    is_free = np.ones(len(products), bool)
    while True:
        solved = np.zeros(len(products))
        solved[is_free] = np.linalg.solve(squares[is_free][:, is_free], products[is_free])
        if solved.min() >= 0:
            return solved
        is_free[solved.argmin()] = False
