"""A multilayer perceptron in NumPy alone. Arrays in, arrays out. See docs/network.md."""

from ridecast.nn.arrays import Array, Examples
from ridecast.nn.history import History
from ridecast.nn.network import Network
from ridecast.nn.settings import QUANTILES, Architecture, Member, Recipe
from ridecast.nn.training import Training, fit

__all__ = [
    "QUANTILES",
    "Architecture",
    "Array",
    "Examples",
    "History",
    "Member",
    "Network",
    "Recipe",
    "Training",
    "fit",
]
