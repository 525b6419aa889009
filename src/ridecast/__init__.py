"""Reproducible demand forecasting with a neural network written in NumPy."""
