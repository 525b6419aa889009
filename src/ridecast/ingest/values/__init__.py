"""Converting a column of cells to names, numbers or times."""
