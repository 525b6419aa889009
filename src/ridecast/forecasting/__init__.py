"""Networks and features together: training a model, scoring it, and its file."""
