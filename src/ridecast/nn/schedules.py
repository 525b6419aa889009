"""How the learning rate changes over a training."""

import numpy as np

from ridecast.nn.arrays import Array
from ridecast.nn.settings import Recipe


def rate_factors(recipe: Recipe, epoch: int, steps: int) -> Array:
    """The share of the full rate at each of the `steps` updates of an epoch, counted from 0."""
    step = np.arange(epoch * steps, (epoch + 1) * steps)
    total = recipe.epochs * steps
    warmup = int(recipe.warmup * total)

    rise = np.minimum((step + 1) / (warmup + 1), 1)
    if recipe.schedule == "constant":
        return rise
    progress = np.maximum(step - warmup, 0) / (total - warmup)
    fall = 1 - progress if recipe.schedule == "linear" else (1 + np.cos(np.pi * progress)) / 2
    return np.asarray(rise * fall)
