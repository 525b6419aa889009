"""The sections of the HTML report. Each yields the blocks that the template shows."""
