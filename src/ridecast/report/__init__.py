"""reports/report.html: one page without scripts or links, whose sentences come from the numbers."""
