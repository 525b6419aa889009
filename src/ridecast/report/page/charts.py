"""Line charts as SVG paths. The plot stretches and its labels do not, so it suits a phone too."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ridecast.display.wording import amount
from ridecast.nn import Array
from ridecast.series.steps import months_apart

BOX = 1000  # the width and height of the SVG viewBox in blocks.html
MOST_TICKS = 7
WIDEST_BAND = 2.5  # times the lines' largest value. A wider band is cut, or it would flatten them
# Spacings of a time axis with the format of their labels. The first with few enough ticks is used.
TIME_TICKS = {
    **dict.fromkeys(["1min", "10min", "1h", "3h", "6h"], "%H:%M"),
    **dict.fromkeys(["1D", "2D", "3D"], "%a {day} %b"),
    **dict.fromkeys(["W-MON", "2W-MON"], "{day} %b"),
    **dict.fromkeys(["MS", "2MS", "QS", "2QS"], "%b %Y"),
    **dict.fromkeys(["YS", "2YS", "5YS", "10YS", "20YS", "100YS"], "%Y"),
}


class Trace(NamedTuple):
    """A line or a shaded band. It holds arrays, as pandas is too slow for thousands of charts."""

    x: np.ndarray  # times or numbers
    edges: Array  # (1, points) for a line and (2, points) for a band, with NaN in a gap
    style: str  # a class of style.css
    label: str


def line(values: pd.Series, style: str = "actual", label: str = "") -> Trace:
    return Trace(values.index.to_numpy(), values.to_numpy(float)[None], style, label)


class Chart(NamedTuple):
    title: str
    paths: list[tuple[Trace, str]]  # each trace with its SVG path commands
    x_ticks: list[tuple[float, str]]  # each tick's place in percent, and its label
    y_ticks: list[tuple[float, str]]
    cuts: list[int]  # the edges at which a band is cut off: 0 for the top, 100 for the bottom
    footnotes: list[str]


def line_chart(
    title: str, *traces: Trace, x_title: str = "", x_ticks: dict[float, str] | None = None
) -> Chart:
    """Scale traces to shared axes, of which the vertical one always includes 0."""
    lines = np.concatenate([trace.edges[0] for trace in traces if len(trace.edges) == 1])
    limit = WIDEST_BAND * float(np.nanmax(np.abs(lines), initial=0)) or np.inf
    values = np.concatenate([[0], *(trace.edges.ravel() for trace in traces)])
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    levels = _round_values(max(low, -limit), min(high, limit), 4)
    cuts = {at: end for at, end in {0: high, 100: low}.items() if not _is_within(end, levels)}

    points = np.unique(np.concatenate([trace.x for trace in traces]))
    x, y = _Scale(*_numbers(points)[[0, -1]]), _Scale(levels[-1], levels[0])
    x_ticks = x_ticks or _x_ticks(tuple(points.tolist()))
    paths = [(one, _svg_path(x(_numbers(one.x)), y(one.edges).clip(0, 1))) for one in traces]
    footnotes = [x_title] * bool(x_title) + [
        f"The interval is cut off at the dashed line. It reaches {amount(end)}."
        for end in cuts.values()
    ]
    return Chart(title, paths, x.ticks(x_ticks), y.ticks(_labelled(levels)), [*cuts], footnotes)


class _Scale(NamedTuple):
    """An axis, which maps a value to its place: 0 at the start and 1 at the end."""

    start: float
    end: float

    def __call__(self, values: Array) -> Array:
        length = self.end - self.start
        return (values - self.start) / length if length else np.full_like(values, 0.5)

    def ticks(self, labels: dict[float, str]) -> list[tuple[float, str]]:
        places = np.round(100 * self(np.array([*labels], float)), 1) + 0.0
        pairs = zip(places.tolist(), labels.values(), strict=True)
        return [(place, label) for place, label in pairs if 0 <= place <= 100]


def _is_within(value: float, levels: list[float]) -> bool:
    slack = (levels[-1] - levels[0]) / BOX
    return levels[0] - slack <= value <= levels[-1] + slack


def _numbers(points: np.ndarray) -> Array:
    return (points.astype("datetime64[s]") if points.dtype.kind == "M" else points).astype(float)


def _svg_path(places: Array, edges: Array) -> str:
    """Draw a line, or a band along one edge and back along the other, with a break at each gap."""
    runs = np.flatnonzero(np.diff(~np.isnan(edges[0]), prepend=False, append=False)).reshape(-1, 2)
    xs, pieces = (BOX * places).tolist(), []
    points = [
        [f"{x:.0f},{BOX * y:.0f}" for x, y in zip(xs, ys, strict=True)] for ys in edges.tolist()
    ]
    for start, stop in runs:
        there, *back = (edge[start:stop] for edge in points)
        outline = " ".join(there + [*reversed(edge) for edge in back])
        pieces += [f"M{outline}h0"]  # with h0, a single point shows as a dot
    return "".join(pieces)


def _round_values(low: float, high: float, count: int) -> list[float]:
    """Return evenly spaced round numbers that cover `low` to `high` in about `count` intervals."""
    rough = (high - low) / count or 1
    decade = 10.0 ** math.floor(math.log10(rough))
    gap = next(decade * factor for factor in (1, 2, 5, 10) if decade * factor >= 0.8 * rough)
    first = math.floor(low / gap)
    return [gap * multiple for multiple in range(first, max(math.ceil(high / gap), first + 1) + 1)]


@lru_cache(maxsize=16)  # the charts of a table's series mostly have the same times
def _x_ticks(points: tuple[Any, ...]) -> dict[float, str]:
    index = pd.Index(points)
    first, last = index[0], index[-1]
    if not isinstance(index, pd.DatetimeIndex):
        values = _round_values(first, last, MOST_TICKS - 2)
        return _labelled([v for v in values if index.dtype.kind == "f" or v.is_integer()])
    months = months_apart(index.to_series())
    for frequency, layout in TIME_TICKS.items():
        if (months and "%Y" not in layout) or (months > 1 and layout != "%Y"):
            continue
        if layout == "%H:%M" and (last - first > pd.Timedelta(days=2) or index.is_normalized):
            continue
        times = pd.date_range(first.normalize(), last, freq=frequency)
        if len(times := times[times >= first]) <= MOST_TICKS:
            break
    labels = (time.strftime(layout).format(day=time.day) for time in times)
    return dict(zip(_numbers(times.to_numpy()), labels, strict=True))


def _labelled(values: list[float]) -> dict[float, str]:
    return {value: _abbreviated(value) for value in values}


def _abbreviated(value: float) -> str:
    for size, suffix in ((1e9, "bn"), (1e6, "m"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:.4g}{suffix}"
    return f"{value + 0.0:.4g}"
