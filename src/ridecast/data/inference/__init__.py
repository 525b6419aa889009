"""The settings of a table that its user left unsaid, from its names and values."""
