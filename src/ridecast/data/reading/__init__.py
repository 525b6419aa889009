"""From files, however they were saved, to columns of numbers, names and times."""
