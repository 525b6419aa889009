"""Reproducible demand forecasting with a neural network written in NumPy."""

# Lazy, so that a command starts without pandas.
lazy from ridecast.api import backtest, configure, fit, forecast, load, predict, read, save
lazy from ridecast.forecasting.backtest import Backtest
lazy from ridecast.forecasting.predict import Forecast
lazy from ridecast.forecasting.trained_model import TrainedModel as Model
lazy from ridecast.live.forecaster import Forecaster
lazy from ridecast.settings.errors import RidecastError
lazy from ridecast.settings.run import Settings

__all__ = [
    "Backtest",
    "Forecast",
    "Forecaster",
    "Model",
    "RidecastError",
    "Settings",
    "backtest",
    "configure",
    "fit",
    "forecast",
    "load",
    "predict",
    "read",
    "save",
]
