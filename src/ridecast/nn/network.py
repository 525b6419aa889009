"""A stack of networks of one shape. Member m's weights are row m of one flat array."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ridecast.nn.activations import ACTIVATIONS
from ridecast.nn.arrays import Array, append_ones
from ridecast.nn.layers import Dense
from ridecast.nn.settings import Architecture

ROWS_PER_PASS = 512  # when predicting: few enough for the cache, enough to hide NumPy's overhead


@dataclass(frozen=True)
class Network:
    """A shape of network. It holds no weights: they are passed as (members, size)."""

    architecture: Architecture
    inputs: int
    outputs: int

    @property
    def shapes(self) -> list[tuple[int, int]]:
        return self.architecture.shapes(self.inputs, self.outputs)

    @property
    def size(self) -> int:
        return sum(units * columns for units, columns in self.shapes)

    def matrices(self, flat: Array) -> list[Array]:
        """Each layer's (members, units, columns) view of a flat array."""
        ends = np.cumsum([units * columns for units, columns in self.shapes])
        parts = zip(np.split(flat, ends[:-1], axis=1), self.shapes, strict=True)
        # Stored column by column, the layout for which BLAS has its fast small-matrix kernels.
        return [part.reshape(len(flat), columns, units).mT for part, (units, columns) in parts]

    def flatten(self, matrices: Sequence[Array]) -> Array:
        """The inverse of `matrices`."""
        return np.concatenate([matrix.mT.reshape(len(matrix), -1) for matrix in matrices], axis=1)

    def without_biases(self, flat: Array) -> list[Array]:
        return [w[..., : w.shape[-1] - self.architecture.bias] for w in self.matrices(flat)]

    def initial_weights(self, streams: Sequence[np.random.Generator]) -> Array:
        """Normal weights and zero biases, each member's from its own stream."""
        weights = np.zeros((len(streams), self.size), self.architecture.dtype)
        for matrix in self.without_biases(weights):
            _, fan_out, fan_in = matrix.shape
            variances = {"fan_in": 1 / fan_in, "fan_out": 1 / fan_out, "he": 2 / fan_in}
            deviation = variances[self.architecture.init] ** 0.5
            matrix[...] = [stream.normal(0, deviation, (fan_out, fan_in)) for stream in streams]
        self.matrices(weights)[-1] *= self.architecture.output_gain
        return weights

    def prepare(self, inputs: Array) -> Array:
        """The (rows, inputs) as the first layer takes them."""
        inputs = np.ascontiguousarray(inputs, self.architecture.dtype)
        return append_ones(inputs) if self.architecture.bias else inputs

    def predict(self, weights: Array, inputs: Array) -> Array:
        """Each member's outputs for (rows, inputs), as (members, rows, outputs)."""
        return Pass(self, weights, ROWS_PER_PASS).predict(self.prepare(inputs)).mT


class Pass:
    """The layers that carry a fixed number of rows forward, and their errors back."""

    def __init__(self, network: Network, weights: Array, rows: int) -> None:
        design = network.architecture
        names = [design.activation] * len(design.hidden) + [design.output]
        self.gradient = np.zeros_like(weights)
        parts = zip(network.matrices(weights), network.matrices(self.gradient), names, strict=True)
        *self.hidden, self.last = layers = [
            Dense(matrix, gradient, ACTIVATIONS[name], rows, design.bias)
            for matrix, gradient, name in parts
        ]
        self.downwards = list(zip(layers, [None, *self.hidden], strict=True))[::-1]

    def forward(
        self, x: Array, dropout: float = 0, streams: Sequence[np.random.Generator] = ()
    ) -> Array:
        """(members or 1, columns, rows) in; (members, outputs, rows) out, until the next call."""
        for layer in self.hidden:
            x = layer.forward(x)
            if dropout:
                layer.drop(dropout, streams)
        self.last.forward(x)
        return self.last.output

    def backward(self, slope: Array, share: Array) -> Array:
        """The gradient of the loss, from its slope at each output and that output's share in it."""
        np.multiply(slope, share, self.last.delta)
        for layer, below in self.downwards:
            layer.backward(below)
        return self.gradient

    def predict(self, inputs: Array) -> Array:
        """(members, outputs, rows) for any number of prepared rows."""
        members, outputs, size = self.last.output.shape
        predictions = np.empty((members, outputs, len(inputs)), inputs.dtype)
        batch = np.zeros((size, inputs.shape[1]), inputs.dtype)
        with np.errstate(over="ignore"):  # sigmoid passes through infinity on its way to 0
            for start in range(0, len(inputs), size):
                rows = inputs[start : start + size]
                batch[: len(rows)] = rows
                predictions[..., start : start + size] = self.forward(batch.T)[..., : len(rows)]
        return predictions
