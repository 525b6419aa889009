"""An optimiser is state plus a rule that turns a gradient into a direction to step against.

Everything is (members, weights). A rule may overwrite the gradient, and its caller the direction.
"""

import numpy as np

from ridecast.nn.arrays import Array


class SGD:
    """The gradient, or with momentum its decaying sum (Polyak's heavy ball)."""

    def __init__(self, weights: Array, momentum: float) -> None:
        self.momentum = momentum
        self.velocity = np.zeros_like(weights)

    def direction(self, gradient: Array) -> Array:
        if self.momentum:
            self.velocity *= self.momentum
            self.velocity += gradient
            gradient[...] = self.velocity
        return gradient

    def keep(self, members: list[int]) -> None:
        self.velocity = self.velocity[members]


class Adam:
    """The gradient's running mean over its running root mean square (Kingma and Ba, 2015).

    It keeps decaying sums in place of the paper's means. Dividing by the sum of the decay
    weights gives the paper's bias-corrected means, in fewer passes over the arrays.
    """

    BETA2 = 0.999
    EPSILON = 1e-8

    def __init__(self, weights: Array, momentum: float) -> None:
        self.beta1 = momentum
        self.sum, self.sum_of_squares = np.zeros_like(weights), np.zeros_like(weights)
        self.count = self.count_of_squares = 0.0

    def direction(self, gradient: Array) -> Array:
        self.count = self.beta1 * self.count + 1
        self.sum *= self.beta1
        self.sum += gradient

        self.count_of_squares = self.BETA2 * self.count_of_squares + 1
        self.sum_of_squares *= self.BETA2
        self.sum_of_squares += np.square(gradient, gradient)

        divisor = np.sqrt(self.sum_of_squares, gradient)
        divisor *= self.count / self.count_of_squares**0.5
        divisor += self.count * self.EPSILON
        return np.divide(self.sum, divisor, divisor)

    def keep(self, members: list[int]) -> None:
        self.sum, self.sum_of_squares = self.sum[members], self.sum_of_squares[members]


# The W of AdamW, decay that bypasses the rule (Loshchilov and Hutter, 2019), is in the step itself.
OPTIMISERS: dict[str, type[SGD | Adam]] = {"sgd": SGD, "adamw": Adam}


def clip(gradient: Array, limit: float) -> None:
    """Shrink each member's gradient to a length of at most `limit`."""
    length = np.sqrt(np.vecdot(gradient, gradient))[:, None]
    gradient *= limit / np.maximum(length, limit)
