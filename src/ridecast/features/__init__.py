"""From a table to the numbers that a network takes: fitted on training rows, applied to any."""
