"""The kinds of model, all of one protocol; their answer, a Distribution; and its metrics."""
