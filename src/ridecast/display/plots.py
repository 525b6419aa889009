"""The plot of a forecast or a backtest: a panel for each series, with actuals, median and bands."""

import difflib
import textwrap
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import dates, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ridecast.display.notebook import short_name
from ridecast.display.plot_style import BLUE, PALETTE, styled
from ridecast.display.shown_figure import ShownFigure
from ridecast.series.grid import Grid, Mask
from ridecast.settings.errors import RidecastError, quoted, require

USUAL_PANELS, MOST_PANELS = 4, 24
BACKTEST_STEPS = 336  # shown by default: two weeks of hours
WIDTH, PANEL_HEIGHT, LEGEND_HEIGHT = 9.0, 2.2, 1.0  # inches
LABEL_WIDTH = 24  # letters
BANDS = {95: "#D4E7F2", 80: "#9CC8E1"}  # the wider one is drawn first
ACTUAL = "#333333"

SeriesNames = str | int | Iterable[str | int] | None
Time = str | pd.Timestamp | None


def plot_forecasts(
    table: pd.DataFrame,
    series: SeriesNames,
    step: str,
    unit: str,
    history: Callable[[str], pd.Series] | None,
    rivals: Mapping[str, str] = {},
    period: tuple[Time, Time] | None = None,
) -> Figure:
    """Plot the table of a forecast or a backtest.

    `history` gives a series' earlier actuals, and `rivals` the column of each further line. With a
    `period`, only that part is shown: by default, the newest that fits.
    """
    grid, every = Grid.of(step), table["series"].unique()
    names = _largest(table) if series is None else _matched(series, list(every))
    panels = {name: _rows_of(table, name, history) for name in names}
    if period:
        panels = {name: _within(rows, name, grid, *period) for name, rows in panels.items()}
    figure = ShownFigure.new(WIDTH, LEGEND_HEIGHT + PANEL_HEIGHT * len(names))
    with styled():
        stack = figure.subplots(len(names), sharex=True, squeeze=False)[:, 0]
        for axes, (name, rows) in zip(stack, panels.items(), strict=True):
            _draw_panel(axes, _with_breaks(rows, grid), rivals)
            axes.set_ylabel(textwrap.fill(short_name(unit), LABEL_WIDTH))
            axes.set_title(short_name(name) if len(every) > 1 or name != unit else "")
        _label_times(stack[-1], str(table["time"].dt.tz or ""))
        if series is None and len(names) < len(every):
            hint = f"The largest {len(names)} of {len(every):,}. Choose others with series=[...]"
            figure.supxlabel(hint, x=0.99, ha="right", fontsize=9, color="#666666")
        entries = {one.get_label(): one for axes in stack for one in _labelled(axes)}
        labels = [label.removeprefix(" ") for label in entries]
        figure.legend(entries.values(), labels, loc="outside upper left", ncols=5)
    return figure


def _largest(table: pd.DataFrame) -> list[str]:
    """Choose the series or groups with the most forecast demand."""
    sizes = table["mean"].abs().groupby(table["series"], sort=False).sum()
    return list(sizes.index if len(sizes) <= USUAL_PANELS else sizes.nlargest(USUAL_PANELS).index)


def _matched(series: SeriesNames, every: list[str]) -> list[str]:
    """Return the names that were asked for. Refuse an unknown one, and suggest similar ones."""
    is_several = isinstance(series, Iterable) and not isinstance(series, str)
    names = list(dict.fromkeys(map(str, series if is_several else [series])))  # type: ignore[arg-type]
    require(0 < len(names) <= MOST_PANELS, f"plot takes 1 to {MOST_PANELS} names of series")
    for name in names:
        if name not in every:
            close = [one for one in every if name.lower() in one.lower()]
            close = close or difflib.get_close_matches(name, every)
            hint = f"did you mean {quoted(close[:3])}?" if close else f"there are {quoted(every)}"
            raise RidecastError(f"there is no forecast of a series {name!r}; {hint}")
    return names


def _rows_of(
    table: pd.DataFrame, name: str, history: Callable[[str], pd.Series] | None
) -> pd.DataFrame:
    """Return a series' history and forecasts by the local clock, with a repeated hour once."""
    rows = table[table["series"] == name]
    rows = rows.set_index(rows["time"].dt.tz_localize(None))
    earlier = history(name).dropna().to_frame("actual") if history else None
    rows = pd.concat([earlier, rows])
    return rows[~rows.index.duplicated()]


def _within(rows: pd.DataFrame, name: str, grid: Grid, start: Time, end: Time) -> pd.DataFrame:
    """Keep the rows from `start` through `end`. A date or a month stands for the whole of it."""
    ends = (one.tz_localize(None) if isinstance(one, pd.Timestamp) else one for one in (start, end))
    ends = (one.isoformat() if type(one) is date else one for one in ends)
    try:
        kept = rows.loc[slice(*ends)]
    except TypeError, ValueError, KeyError:
        raise RidecastError("start and end take times such as 2024-03 or 2024-03-31") from None
    times = rows["forecast"].dropna().index
    require(
        kept["forecast"].count(),
        f"{name!r} has no forecast between start and end: they run from {times[0]} to {times[-1]}",
    )
    steps = grid.floor(kept.index)
    return kept if start else kept[steps > steps[-1] - BACKTEST_STEPS]


def _with_breaks(rows: pd.DataFrame, grid: Grid) -> pd.DataFrame:
    """Put an empty row after each gap's start, so that no line bridges steps without a value."""
    before_gaps = rows.index[:-1][np.diff(grid.floor(rows.index)) > 1]
    return rows.reindex(rows.index.union(before_gaps + pd.Timedelta(1, "us")))


def _draw_panel(axes: Axes, rows: pd.DataFrame, rivals: Mapping[str, str]) -> None:
    times, is_alone = rows.index.to_numpy(), _is_alone(rows["forecast"])
    if "actual" in rows:
        _draw_line(axes, rows["actual"], "actual", color=ACTUAL, linewidth=1, zorder=3)
    _draw_line(axes, rows["forecast"], "forecast (median)", color=BLUE, linewidth=1.6)
    for level, colour in BANDS.items():
        lower, upper = (rows[f"{side}_{level}"].to_numpy() for side in ("lower", "upper"))
        axes.fill_between(times, lower, upper, color=colour, lw=0, label=f"{level}% interval")
        if is_alone.any():  # a band over a single step would have no width
            axes.vlines(times[is_alone], lower[is_alone], upper[is_alone], colour, lw=9, zorder=1)
    for (name, column), colour in zip(rivals.items(), cycle(PALETTE[1:])):
        # matplotlib hides a label that starts with an underscore, hence the space.
        _draw_line(axes, rows[column], f" {short_name(name)}", color=colour, linewidth=1)
    axes.margins(x=0.015)
    low, high = axes.get_ylim()
    if high - low > 10 and max(-low, high) < 1e12:
        axes.yaxis.set_major_locator(ticker.MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter("{x:,.0f}")


def _draw_line(axes: Axes, values: pd.Series, label: str, **style: Any) -> None:
    """Draw a line, with a dot for each value that has no neighbour to be joined to."""
    if (is_alone := _is_alone(values)).any():
        style |= {"marker": "o", "markersize": 4, "markevery": list(is_alone)}
    axes.plot(values.index, values.to_numpy(), label=label, **style)


def _is_alone(values: pd.Series) -> Mask:
    return (values.notna() & values.shift().isna() & values.shift(-1).isna()).to_numpy()


def _labelled(axes: Axes) -> list[Any]:
    return axes.get_legend_handles_labels()[0]


def _label_times(axes: Axes, timezone: str) -> None:
    # In UTC, which leaves the local times as they are, whatever zone matplotlib is set to.
    locator = dates.AutoDateLocator("UTC", minticks=4, maxticks=10)
    axes.xaxis.set_major_locator(locator)
    formats = ["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%H:%M:%S"]
    at_zero = ["", "%b\n%Y", "%d %b", "%d %b", "%H:%M", "%H:%M:%S"]
    offsets = ["", "", "%Y", "%Y", "%d %b %Y", "%d %b %Y"]
    axes.xaxis.set_major_formatter(
        dates.ConciseDateFormatter(locator, "UTC", formats, offsets, at_zero)
    )
    axes.set_xlabel(timezone and f"time in {timezone}")
