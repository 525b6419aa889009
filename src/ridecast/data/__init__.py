"""From a file to a checked table in time order, and the cuts that split it."""
