"""Lines and bands as SVG paths in a box that stretches, under labels that do not.

A picture of a fixed size would be unreadable on a phone.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from ridecast.nn import Array

BOX = 1000
MOST_TICKS = 7
WIDEST_BAND = 2.5  # times the lines' largest value
# The first that gives few enough ticks, and their labels.
TIME_TICKS = {
    **dict.fromkeys(["1min", "10min", "1h", "3h", "6h"], "%H:%M"),
    **dict.fromkeys(["1D", "2D", "3D"], "%a {day} %b"),
    **dict.fromkeys(["W-MON", "2W-MON"], "{day} %b"),
    **dict.fromkeys(["MS", "2MS", "QS", "2QS"], "%b %Y"),
    **dict.fromkeys(["YS", "2YS", "5YS", "20YS", "100YS"], "%Y"),
}


class Trace(NamedTuple):
    label: str
    style: str  # a class of style.css
    values: pd.Series  # by time or by number, and NaN in a gap
    upper: pd.Series | None = None  # which makes it a band


class Path(NamedTuple):
    label: str
    style: str
    commands: str


Ticks = list[tuple[float, str]]  # each one's place in percent, and its label


@dataclass(frozen=True)
class Chart:
    title: str
    paths: list[Path]
    x_ticks: Ticks
    y_ticks: Ticks
    x_title: str

    @classmethod
    def of(
        cls, title: str, traces: list[Trace], x_title: str = "", ticks: dict[int, str] | None = None
    ) -> Self:
        traces = _within_sight(traces)
        columns = [
            one for trace in traces for one in (trace.values, trace.upper) if one is not None
        ]
        values = pd.concat(columns)
        levels = _round_values(min(0, values.min()), max(0, values.max()), 4)
        x, y = _Scale(*_numbers(values.index.sort_values()[[0, -1]])), _Scale(levels[-1], levels[0])
        named = ticks or _x_ticks(values.index, x)
        return cls(
            title,
            [Path(trace.label, trace.style, _commands(trace, x, y)) for trace in traces],
            [(round(100 * x(at), 2), text) for at, text in named.items() if 0 <= x(at) <= 1],
            [(round(100 * y(level), 2), _short(level)) for level in levels],
            x_title,
        )


class _Scale(NamedTuple):
    start: float
    end: float

    def __call__(self, value: float) -> float:
        return (value - self.start) / (self.end - self.start) if self.start != self.end else 0.5


def _within_sight(traces: list[Trace]) -> list[Trace]:
    """A wide band is cut off, so that it does not flatten the lines."""
    most = WIDEST_BAND * pd.concat(t.values for t in traces if t.upper is None).abs().max() or None
    least = most and -most
    return [
        Trace(
            label,
            style,
            values.clip(least, most),
            None if upper is None else upper.clip(least, most),
        )
        for label, style, values, upper in traces
    ]


def _numbers(index: pd.Index) -> Array:
    is_time = isinstance(index, pd.DatetimeIndex)
    return np.asarray(index.to_numpy("datetime64[s]").astype(float) if is_time else index, float)


def _commands(trace: Trace, x: _Scale, y: _Scale) -> str:
    def points(values: pd.Series) -> list[str]:
        pairs = zip(_numbers(values.index), values, strict=True)
        return [f"{BOX * x(at):.1f},{BOX * y(value):.0f}" for at, value in pairs]

    is_there = trace.values.notna().to_numpy()
    edges = np.flatnonzero(np.diff(is_there, prepend=False, append=False)).reshape(-1, 2)
    pieces = []
    for start, stop in edges:
        piece = points(trace.values.iloc[start:stop])
        if trace.upper is not None:
            piece += points(trace.upper.iloc[start:stop])[::-1]
        pieces += [f"M{' '.join(piece)}h0"]  # a piece of no length still shows, as a dot
    return "".join(pieces)


def _round_values(low: float, high: float, most: int) -> list[float]:
    """Evenly spaced, from at or below `low` to at or above `high`."""
    rough = (high - low) / most or 1
    decade = 10.0 ** math.floor(math.log10(rough))
    step = next(decade * factor for factor in (1, 2, 5, 10) if decade * factor >= 0.8 * rough)
    first = math.floor(low / step)
    return [step * count for count in range(first, max(math.ceil(high / step), first + 1) + 1)]


def _x_ticks(index: pd.Index, x: _Scale) -> dict[float, str]:
    if not isinstance(index, pd.DatetimeIndex):
        values = _round_values(x.start, x.end, MOST_TICKS - 2)
        return {v: _short(v) for v in values if index.dtype.kind == "f" or float(v).is_integer()}
    first, last = index.min(), index.max()
    for frequency, layout in TIME_TICKS.items():
        if layout == "%H:%M" and (last - first > pd.Timedelta(days=2) or index.is_normalized):
            continue
        times = pd.date_range(first.normalize(), last, freq=frequency)
        if len(times := times[times >= first]) <= MOST_TICKS:
            break
    labels = (time.strftime(layout).format(day=time.day) for time in times)
    return dict(zip(_numbers(times), labels, strict=True))


def _short(value: float) -> str:
    for size, suffix in ((1e9, "bn"), (1e6, "m"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:.4g}{suffix}"
    return f"{value + 0.0:.4g}"
