"""Using models: fitting and calibrating them, forecasts, backtests, and the model file."""
