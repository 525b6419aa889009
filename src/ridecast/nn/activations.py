"""Activation functions, each beside its derivative.

Each takes the weighted sums `z`, overwrites them with f(z), and writes f'(z) to `slope`.
Backpropagation through any of them is then one product: `delta *= slope`.
"""

from collections.abc import Callable

import numpy as np

from ridecast.nn.arrays import Array

Activation = Callable[[Array, Array], None]

# NumPy converts a Python number at every call, which costs more than the sum on a small layer.
ZERO, ONE = np.array(0, np.float32), np.array(1, np.float32)


def sigmoid(z: Array, slope: Array) -> None:
    """f = 1 / (1 + exp(-z)), f' = f - f²"""
    np.exp(np.negative(z, z), z)
    z += ONE
    np.reciprocal(z, z)
    np.subtract(z, np.square(z, slope), slope)


def tanh(z: Array, slope: Array) -> None:
    """f = tanh(z), f' = 1 - f²"""
    np.tanh(z, z)
    np.subtract(ONE, np.square(z, slope), slope)


def relu(z: Array, slope: Array) -> None:
    """f = max(z, 0), f' = 1 where z > 0 and 0 elsewhere"""
    slope[...] = z > ZERO
    z *= slope


def silu(z: Array, slope: Array) -> None:
    """f = z s, f' = s + z s', where s = sigmoid(z)"""
    gate = z.copy()
    sigmoid(gate, slope)
    slope *= z
    slope += gate
    z *= gate


def exp(z: Array, slope: Array) -> None:
    """f = f' = exp(z): under a log link, the network models the logarithm of its output."""
    slope[...] = np.exp(z, z)


# None is the identity, which a layer skips.
ACTIVATIONS: dict[str, Activation | None] = {
    "sigmoid": sigmoid,
    "tanh": tanh,
    "relu": relu,
    "silu": silu,
    "identity": None,
    "log": exp,
}
