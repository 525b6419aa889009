"""A matplotlib figure that appears once in a notebook, and needs no screen in a script."""

import io
import sys
from typing import Any

import matplotlib
from matplotlib.figure import Figure
lazy import matplotlib.pyplot as pyplot

from ridecast.display.notebook import in_notebook


class ShownFigure(Figure):
    @classmethod
    def new(cls, width: float, height: float) -> Figure:
        """Make a figure of this size in inches, which pyplot gets only if it may have to show it.

        pyplot keeps every figure until it is closed, which a server or a batch job would not do.
        """
        options: dict[str, Any] = {"figsize": (width, height), "layout": "constrained"}
        if in_notebook() or "matplotlib.pyplot" in sys.modules:
            return pyplot.figure(FigureClass=cls, **options)
        return cls(**options)

    def _repr_mimebundle_(self, **_: object) -> dict[str, Any]:
        """Called when a notebook shows the figure, as it does with a cell's last value."""
        if "inline" in matplotlib.get_backend():
            pyplot.close(self)  # or it would be shown again at the end of the cell
        file = io.BytesIO()
        self.savefig(file, format="png")
        return {"image/png": file.getvalue()}
