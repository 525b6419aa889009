"""Guessing the settings that the user left out, from the table's names and values."""
