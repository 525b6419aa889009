"""Line charts as SVG paths. The plot stretches and its labels do not, so it suits a phone too."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from ridecast.nn import Array
from ridecast.series.steps import months_apart

BOX = 1000  # the width and height of the SVG viewBox in page.html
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
    """A line or, if it has an upper edge, a shaded band."""

    values: pd.Series  # indexed by time or by number, with NaN in a gap
    style: str = "actual"  # a class of style.css
    label: str = ""
    upper: pd.Series | None = None


class Chart(NamedTuple):
    title: str
    paths: list[tuple[Trace, str]]  # each trace with its SVG path commands
    x_ticks: list[tuple[float, str]]  # each tick's place in percent, and its label
    y_ticks: list[tuple[float, str]]
    x_title: str


def line_chart(
    title: str, *traces: Trace, x_title: str = "", x_ticks: dict[float, str] | None = None
) -> Chart:
    """Scale traces to shared axes, of which the vertical one always includes 0."""
    lines = pd.concat(trace.values for trace in traces if trace.upper is None)
    limit = WIDEST_BAND * lines.abs().max() or np.inf
    edges = [[e.clip(-limit, limit) for e in (t.values, t.upper) if e is not None] for t in traces]
    values = pd.concat([*edge for edge in edges])
    levels = _round_values(min(0, values.min()), max(0, values.max()), 4)
    x, y = _Scale(*_numbers(values.index.sort_values()[[0, -1]])), _Scale(levels[-1], levels[0])
    x_ticks = x_ticks or _x_ticks(values.index, x)
    return Chart(
        title,
        [(trace, _svg_path(own, x, y)) for trace, own in zip(traces, edges, strict=True)],
        [(round(100 * x(at), 2), text) for at, text in x_ticks.items() if 0 <= x(at) <= 1],
        [(round(100 * y(level), 2), _abbreviated(level)) for level in levels],
        x_title,
    )


class _Scale(NamedTuple):
    """An axis, which maps a value to its place: 0 at the start and 1 at the end."""

    start: float
    end: float

    def __call__(self, value: float) -> float:
        return (value - self.start) / (self.end - self.start) if self.start != self.end else 0.5


def _numbers(index: pd.Index) -> Array:
    is_time = isinstance(index, pd.DatetimeIndex)
    return np.asarray(index.to_numpy("datetime64[s]").astype(float) if is_time else index, float)


def _svg_path(edges: list[pd.Series], x: _Scale, y: _Scale) -> str:
    """Draw a line, or a band along one edge and back along the other, with a break at each gap."""
    has_value, pieces = edges[0].notna().to_numpy(), []
    runs = np.flatnonzero(np.diff(has_value, prepend=False, append=False)).reshape(-1, 2)
    for start, stop in runs:
        there, *back = (edge.iloc[start:stop] for edge in edges)
        outline = pd.concat([there, *(edge.iloc[::-1] for edge in back)])
        pairs = zip(_numbers(outline.index), outline, strict=True)
        points = " ".join(f"{BOX * x(at):.1f},{BOX * y(value):.0f}" for at, value in pairs)
        pieces += [f"M{points}h0"]  # with h0, a single point shows as a dot
    return "".join(pieces)


def _round_values(low: float, high: float, count: int) -> list[float]:
    """Return evenly spaced round numbers that cover `low` to `high` in about `count` intervals."""
    rough = (high - low) / count or 1
    decade = 10.0 ** math.floor(math.log10(rough))
    gap = next(decade * factor for factor in (1, 2, 5, 10) if decade * factor >= 0.8 * rough)
    first = math.floor(low / gap)
    return [gap * multiple for multiple in range(first, max(math.ceil(high / gap), first + 1) + 1)]


def _x_ticks(index: pd.Index, x: _Scale) -> dict[float, str]:
    if not isinstance(index, pd.DatetimeIndex):
        values = _round_values(x.start, x.end, MOST_TICKS - 2)
        return {v: _abbreviated(v) for v in values if index.dtype.kind == "f" or v.is_integer()}
    first, last = index.min(), index.max()
    months = months_apart(index.to_series())
    for frequency, layout in TIME_TICKS.items():
        if (months and "%Y" not in layout) or (months >= 12 and layout != "%Y"):
            continue
        if layout == "%H:%M" and (last - first > pd.Timedelta(days=2) or index.is_normalized):
            continue
        times = pd.date_range(first.normalize(), last, freq=frequency)
        if len(times := times[times >= first]) <= MOST_TICKS:
            break
    labels = (time.strftime(layout).format(day=time.day) for time in times)
    return dict(zip(_numbers(times), labels, strict=True))


def _abbreviated(value: float) -> str:
    for size, suffix in ((1e9, "bn"), (1e6, "m"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:.4g}{suffix}"
    return f"{value + 0.0:.4g}"
