"""Demand over time: the grid of steps, the checked table, and its arrays and periods."""
