"""Losses for each prediction, each beside its derivative with respect to that prediction."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ridecast.nn.arrays import Array
from ridecast.nn.settings import QUANTILES, Recipe


class Loss(Protocol):
    def value(self, prediction: Array, target: Array) -> Array: ...

    def slope(self, prediction: Array, target: Array) -> Array: ...


class Squared:
    """Half the squared error. Least at the mean."""

    def value(self, prediction: Array, target: Array) -> Array:
        return np.square(prediction - target) / 2

    def slope(self, prediction: Array, target: Array) -> Array:
        return prediction - target


class Absolute:
    """The absolute error. Least at the median."""

    def value(self, prediction: Array, target: Array) -> Array:
        return np.abs(prediction - target)

    def slope(self, prediction: Array, target: Array) -> Array:
        return np.sign(prediction - target)


@dataclass(frozen=True)
class Huber:
    """Squared within `delta` of the target, and linear beyond."""

    delta: float

    def value(self, prediction: Array, target: Array) -> Array:
        clipped = self.slope(prediction, target)
        return clipped * (prediction - target - clipped / 2)

    def slope(self, prediction: Array, target: Array) -> Array:
        return (prediction - target).clip(-self.delta, self.delta)


class Poisson:
    """Half the Poisson deviance, for counts. Least at the mean."""

    TINY = 1e-12  # keeps 0 log 0 at 0, and a prediction that underflowed out of the divisor

    def value(self, prediction: Array, target: Array) -> Array:
        ratio = (target + self.TINY) / (prediction + self.TINY)
        return np.asarray(target * np.log(ratio) + prediction - target)

    def slope(self, prediction: Array, target: Array) -> Array:
        return 1 - target / (prediction + self.TINY)


@dataclass(frozen=True)
class Pinball:
    """A tilted absolute error. Least at the given quantile, or at one for each output."""

    quantile: float | Array

    def value(self, prediction: Array, target: Array) -> Array:
        return (prediction - target) * self.slope(prediction, target)

    def slope(self, prediction: Array, target: Array) -> Array:
        return np.asarray(prediction > target, prediction.dtype) - self.quantile


def make_loss(recipe: Recipe) -> Loss:
    losses: dict[str, Loss] = {
        "squared": Squared(),
        "absolute": Absolute(),
        "huber": Huber(recipe.huber_delta),
        "poisson": Poisson(),
        "pinball": Pinball(recipe.quantile),
        "quantiles": Pinball(np.array(QUANTILES, np.float32)[:, None]),
    }
    return losses[recipe.loss]
