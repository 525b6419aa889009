"""The joint distribution of many rows, which gives that of any sum of them, and random paths."""

from functools import cached_property

import numpy as np

from ridecast.forecasting.quantities.dependence import Components, cells
from ridecast.forecasting.quantities.quantity import Quantity
from ridecast.nn import Array
from ridecast.series.grid import Positions


class Joint:
    def __init__(self, rows: Quantity, components: Components, shares: Array) -> None:
        """`shares` has each row's share of variance in each component."""
        self.rows, self.loadings = rows, list(components.loadings(shares))

    @cached_property
    def moments(self) -> tuple[Array, Array]:
        return self.rows.moments()

    def sums(self, members: Positions, sum_of: Positions) -> tuple[Quantity, Array]:
        """Return the distributions and exact means of sums. Each member row goes into one."""
        rows, (means, variances) = self.rows, self.moments
        deviations, count = np.sqrt(variances[members]), sum_of.max(initial=-1) + 1

        def total(values: np.ndarray) -> Array:
            return np.bincount(sum_of, values[members], count).astype(float)

        variance = np.zeros(count)
        for cell, loading in self.loadings:
            shared = cells(sum_of, cell[members])
            deviation = np.bincount(shared, deviations * loading[members])
            variance += np.bincount(
                sum_of, deviations * loading[members] * deviation[shared], count
            )
        mean, limits = total(means), (total(rows.floor), total(rows.ceiling))
        sums = Quantity.with_moments(mean, variance, *limits, total(~rows.is_count) == 0)
        is_alone = np.bincount(sum_of)[sum_of] == 1  # such a sum keeps its row's own shape
        for name, values in vars(rows[members[is_alone]]).items():
            getattr(sums, name)[sum_of[is_alone]] = values
        return sums, mean

    def draws(self, count: int, random: np.random.Generator) -> Array:
        """Draw (count, rows) values from a Gaussian copula."""
        scores = np.zeros((count, len(self.rows)))
        for cell, loading in self.loadings:
            scores += random.standard_normal((count, cell.max() + 1))[:, cell] * loading
        return self.rows.at_scores(scores)
