"""One dense layer, forward and backward, for every member at once.

Arrays are (members, units, rows): a column an example, as in the textbook a = f(W x).
A layer owns its arrays and overwrites them at each step, so they stay in the processor's cache.
"""

from collections.abc import Sequence

import numpy as np

from ridecast.nn.activations import Activation
from ridecast.nn.arrays import Array


def matrix_product(inner: int) -> np.ufunc:
    """Over one term a matrix product is a plain product, and `matmul` is slow at that."""
    return np.multiply if inner == 1 else np.matmul


class Dense:
    def __init__(
        self, weights: Array, gradient: Array, activation: Activation | None, rows: int, bias: bool
    ) -> None:
        members, units, columns = weights.shape
        self.weights, self.gradient, self.activation = weights, gradient, activation
        self.transposed = weights[..., : columns - bias].mT

        # A last row of ones is the input that the next layer's biases weigh.
        self.output_and_ones = np.ones((members, units + bias, rows), weights.dtype)
        self.output = self.output_and_ones[:, :units]
        self.slope = np.empty((members, units, rows), weights.dtype)
        self.delta = np.empty_like(self.slope)

        self.sum_over_rows, self.sum_over_units = matrix_product(rows), matrix_product(units)

    def forward(self, x: Array) -> Array:
        """a = f(W x)"""
        self.x = x
        np.matmul(self.weights, x, self.output)
        if self.activation:
            self.activation(self.output, self.slope)
        return self.output_and_ones

    def drop(self, rate: float, streams: Sequence[np.random.Generator]) -> None:
        """Silence a random share of the outputs, and scale the rest to keep their mean."""
        for output, slope, stream in zip(self.output, self.slope, streams, strict=True):
            kept = stream.random(output.shape, np.float32) >= rate
            mask = kept * output.dtype.type(1 / (1 - rate))
            output *= mask
            slope *= mask

    def backward(self, below: Dense | None) -> None:
        """Given dL/da in `delta`, find dL/dW, and dL/dx for the layer below."""
        if self.activation:
            self.delta *= self.slope  # dL/dz = dL/da f'(z)
        self.sum_over_rows(self.delta, self.x.mT, self.gradient)  # dL/dW = dL/dz xᵀ
        if below:
            self.sum_over_units(self.transposed, self.delta, below.delta)  # dL/dx = Wᵀ dL/dz
