"""reports/report.html: one page without scripts, whose sentences come from the numbers."""
