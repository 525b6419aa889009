"""Reproducible demand forecasting with a neural network written in NumPy."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ridecast.api import backtest, configure, fit, load, predict, read, save
    from ridecast.base.errors import RidecastError
    from ridecast.base.settings import Settings
    from ridecast.forecasting.backtesting import Backtest
    from ridecast.forecasting.model import Model
    from ridecast.forecasting.outlook import Forecast

__all__ = [
    "Backtest",
    "Forecast",
    "Model",
    "RidecastError",
    "Settings",
    "backtest",
    "configure",
    "fit",
    "load",
    "predict",
    "read",
    "save",
]


def __getattr__(name: str) -> object:
    """Loads the API on first use, so that a command starts without pandas."""
    if name not in __all__:
        raise AttributeError(f"module 'ridecast' has no attribute {name!r}")
    module = "base.errors" if name == "RidecastError" else "api"
    return getattr(importlib.import_module(f"ridecast.{module}"), name)
