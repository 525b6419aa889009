"""Showing results to someone who works in Python: plots, summaries for notebooks, and progress."""
