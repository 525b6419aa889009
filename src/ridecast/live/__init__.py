"""Forecasting day after day: the archive of forecasts, their scores, and a running forecaster."""
