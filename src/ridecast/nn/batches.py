"""Which rows each member sees at each step of an epoch."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ridecast.nn.arrays import Array, Examples, Indices
from ridecast.nn.settings import Recipe


class Epoch(NamedTuple):
    inputs: Iterator[Array]  # each step's in turn
    targets: Array  # (steps, members, targets, rows)
    weights: Array | int  # of the rows, in a shape that broadcasts to that of the targets


class Batches:
    """Equal batches: a short last one is filled up with rows that have no share in the loss."""

    def __init__(self, examples: Examples, recipe: Recipe, outputs: int) -> None:
        self.inputs, self.targets, self.weights = examples
        self.draws = recipe.draws
        self.rows = recipe.draws or len(self.inputs)
        self.size = self.rows if recipe.batch_size == "all" else min(recipe.batch_size, self.rows)
        self.steps = -(-self.rows // self.size)
        self.is_whole_table = self.steps == 1 and not self.draws

        # Each step minimises the mean over its real rows and over the outputs.
        real = np.arange(self.steps * self.size).reshape(self.steps, 1, 1, self.size) < self.rows
        terms = real.sum(axis=-1, keepdims=True) * outputs
        self.shares = (real / terms).astype(self.inputs.dtype)

    def epoch(self, streams: Sequence[np.random.Generator]) -> Epoch:
        if self.is_whole_table:  # order cannot matter, so nothing is shuffled or copied
            weights = 1 if self.weights is None else self.weights
            return Epoch(iter([self.inputs.T]), self.targets.T[None, None], weights)
        order = np.zeros((len(streams), self.steps * self.size), np.intp)
        for rows, stream in zip(order, streams, strict=True):
            rows[: self.rows] = self._draw(stream)
        by_step = order.reshape(len(streams), self.steps, self.size).swapaxes(0, 1).copy()
        weights = 1 if self.weights is None else self.weights.take(by_step)[:, :, None]
        return Epoch(self._gather(by_step), self.targets.take(by_step, axis=0).mT, weights)

    def mean(self, values: Array) -> Array:
        """Each member's mean over the real rows of (steps, members, outputs, rows)."""
        by_member = values.transpose(1, 2, 0, 3).reshape(*values.shape[1:3], -1)
        return np.asarray(by_member[..., : self.rows].mean(axis=2).mean(axis=1))

    def _draw(self, stream: np.random.Generator) -> Indices:
        if self.draws:
            return stream.integers(len(self.inputs), size=self.draws)
        return stream.permutation(self.rows)

    def _gather(self, by_step: Indices) -> Iterator[Array]:
        batch = np.empty((*by_step.shape[1:], self.inputs.shape[1]), self.inputs.dtype)
        columns = batch.mT
        for rows in by_step:
            self.inputs.take(rows, 0, batch, "clip")  # the default mode copies twice
            yield columns
