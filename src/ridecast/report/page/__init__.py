"""The HTML report: one page without scripts, whose sentences are written from the results."""
