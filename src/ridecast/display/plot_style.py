"""What the matplotlib figures share: colours, layout, the axes of a loss, and saving as PNG."""

import io
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager, ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFont

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREY = "#0072B2", "#D55E00", "#8C8C8C"
PALETTE = [BLUE, ORANGE, "#009E73", "#CC79A7", "#E69F00", "#56B4E9"]

# In inches of 100 pixels. MLflow shrinks a picture that is wider than its pane, text and all.
WIDTH = 6.4
CAPTION_LINE = 18  # its height in pixels

STYLE: Any = {
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "grid.color": "#E8E8E8",
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "text.parse_math": False,  # a `$` in a column's name is text
}
_drawing = threading.RLock()  # matplotlib's settings and fonts are global


@contextmanager
def styled() -> Iterator[None]:
    with _drawing, matplotlib.rc_context(STYLE):
        yield


def new_figure(
    panels: int = 1, height: float = 2.8, width: float = WIDTH, headroom: float = 0.0
) -> tuple[Figure, list[Axes]]:
    """Return a figure of stacked panels, with `headroom` inches left free above their title.

    Its margins are fixed, as a layout engine draws twice.
    """
    total = panels * height + 0.8 + headroom
    figure = Figure(figsize=(width, total), dpi=100)
    margins = {"left": 0.9 / width, "right": 1 - 0.25 / width, "hspace": 0.25}
    margins |= {"bottom": 0.75 / total, "top": 1 - (0.4 + headroom) / total}
    axes = figure.subplots(panels, sharex=True, squeeze=False, gridspec_kw=margins)
    return figure, list(axes[:, 0])


def loss_axes(axes: Axes, loss: str, low: float, high: float) -> None:
    """Set up axes for a loss by epoch, on a logarithmic scale from `low` to `high`."""
    label = f"{loss} loss, scaled target".strip()
    axes.set(xlabel="epoch", ylabel=label, yscale="log", ylim=(low, high))
    axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if high < 2e3 * low else (1,)))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()


class ReusableFigure:
    """A figure whose axes, which are slow to draw, are drawn once for the lines of many runs."""

    def __init__(self, figure: Figure, changing: Sequence[Artist] = ()) -> None:
        self.canvas, self.changing = FigureCanvasAgg(figure), changing
        for artist in changing:
            artist.set_animated(True)
        self.canvas.draw()
        self.pixels = self.canvas.copy_from_bbox(figure.bbox)

    def png(self, *properties: dict[str, Any], caption: Sequence[str] = ()) -> bytes:
        """Return the figure as PNG, after setting one dict of properties on each changing line.

        The lines of a caption are written at the top left.
        """
        self.canvas.restore_region(self.pixels)
        for artist, values in zip(self.changing, properties, strict=True):
            artist.update(values)
            self.canvas.figure.draw_artist(artist)
        image = Image.fromarray(np.asarray(self.canvas.buffer_rgba())).convert("RGB")
        for row, line in enumerate(caption):
            image.paste("#444444", (10, 6 + CAPTION_LINE * row), _lettering(line))
        file = io.BytesIO()
        # A palette halves the time to compress, and the size.
        image.quantize(method=Image.Quantize.FASTOCTREE).save(file, "png", compress_level=1)
        return file.getvalue()


@lru_cache(maxsize=16)
def _lettering(line: str) -> Image.Image:
    """Return a line of text as a mask, put together from words that a sweep's runs mostly share.

    Drawing the text with matplotlib would double the time that a run's pictures take.
    """
    mask, left = Image.new("L", (round(100 * WIDTH), CAPTION_LINE)), 0
    for word in map(_word, line.split()):
        mask.paste(word, (left, 0))
        left += word.width
    return mask


@lru_cache(maxsize=1024)
def _word(word: str) -> Image.Image:
    mask = Image.new("L", (round(_font().getlength(f"{word} ")), CAPTION_LINE))
    ImageDraw.Draw(mask).text((0, 0), word, fill=255, font=_font())
    return mask


@cache
def _font() -> ImageFont.FreeTypeFont:
    path = str(font_manager.findfont("DejaVu Sans"))  # which matplotlib ships
    return ImageFont.truetype(path, 14, layout_engine=ImageFont.Layout.BASIC)
