"""The checks and repairs that rows go through on their way to being a Table."""
