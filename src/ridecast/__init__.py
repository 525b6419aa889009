"""Reproducible demand forecasting with a neural network written in NumPy."""

# Lazy, so that a command starts without pandas.
lazy from ridecast.api import backtest, configure, fit, load, predict, read, save
lazy from ridecast.base.errors import RidecastError
lazy from ridecast.base.settings import Settings
lazy from ridecast.forecasting.backtesting import Backtest
lazy from ridecast.forecasting.model import Model
lazy from ridecast.forecasting.outlook import Forecast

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
