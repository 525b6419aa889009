"""A run's three pictures: the data, the loss, and the prediction against the actuals.

The runs of a sweep mostly share their data and axes, so those parts are drawn once and cached.
"""

import math
import textwrap
from datetime import timedelta
from functools import lru_cache

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ridecast.display import plot_style
from ridecast.display.plot_style import BLUE, GREY, ORANGE, ReusableFigure
from ridecast.features.dataset import Dataset
from ridecast.features.encoding import Rows
from ridecast.forecasting.evaluation import Evaluation
from ridecast.models.protocol import Curves
from ridecast.nn import Array
from ridecast.series.grid import Mask
from ridecast.settings.run import TrainSettings

DAYS_SHOWN = {"train": 14, "test": 22}  # at the start of training, and the end of the test period
FEWEST_STEPS = 90  # to show, even if they span more days than those
MOST_PANELS, MOST_TICKS = 4, 12
CAPTION_CHARACTERS, CAPTION_HEIGHT = 60, 0.4  # a line's length; inches for two lines

Limits = tuple[float, float]


def run_figures(evaluation: Evaluation, name: str) -> dict[str, bytes]:
    """Return the pictures as PNG. Two carry the run's name, which MLflow's comparison omits."""
    dataset, settings = evaluation.dataset, evaluation.model.settings
    unit, caption = settings.data.unit, _two_lines(name)
    with plot_style.styled():
        return {
            "data.png": _first_days(dataset, unit),
            "loss.png": _loss(evaluation.network.curves, settings.train, caption),
            "prediction.png": _prediction(dataset, evaluation.forecasts["test"], unit, caption),
        }


def _two_lines(name: str) -> list[str]:
    """Wrap a run's name. A long one keeps its end, where a sweep's varied settings usually are."""
    lines = textwrap.wrap(name, CAPTION_CHARACTERS)
    if len(lines) > 2:  # fill the two lines from the end, by wrapping the name reversed
        reverse = textwrap.wrap(name[::-1], CAPTION_CHARACTERS, max_lines=2, placeholder=" …")
        lines = [line[::-1] for line in reversed(reverse)]
    return lines


def _add_legend(figure: Figure) -> None:
    """Put the legend beside the caption, where a long title cannot run into it."""
    figure.legend(handles=figure.axes[0].lines, loc="upper right", borderaxespad=0.1)


@lru_cache(maxsize=8)
def _shown_rows(dataset: Dataset, period: str) -> dict[str, Mask]:
    """Select the first rows of "train" or the last of "test", for each of the largest series."""
    rows, grid = dataset.parts[period], dataset.ranges.grid
    steps = grid.floor(rows.times)
    distance = steps - steps.min() if period == "train" else steps.max() - steps
    is_shown = distance < max(grid.steps_per(timedelta(DAYS_SHOWN[period])), FEWEST_STEPS)
    sizes = np.bincount(rows.series[is_shown], np.abs(rows.actual[is_shown]))
    largest = sorted(np.unique(rows.series[is_shown]), key=lambda index: -sizes[index])
    return {dataset.series[at]: is_shown & (rows.series == at) for at in largest[:MOST_PANELS]}


def _plot_actuals(
    dataset: Dataset, period: str, title: str, unit: str, colour: str, headroom: float = 0.0
) -> tuple[Figure, list[Axes]]:
    """Plot the first training or last test actuals, with a panel for each large series."""
    rows, shown = dataset.parts[period], _shown_rows(dataset, period)
    figure, panels = plot_style.new_figure(len(shown), headroom=headroom)
    for axes, (name, mask) in zip(panels, shown.items(), strict=True):
        axes.plot(*_with_gaps(dataset, rows, rows.actual, mask), color=colour, label="actual")
        axes.set(title=f"{name}: {title}", ylabel=unit)
    times = rows.times[np.any(list(shown.values()), axis=0)]
    first, last = np.sort(times)[[0, -1]].astype("datetime64[D]").tolist()
    length = (last - first).days + 1
    stride = math.ceil(length / MOST_TICKS)
    days = [first + timedelta(offset) for offset in range(0, length, stride)]
    labels = [f"{day:%a}\n{day.day}" if stride <= 2 else f"{day.day}\n{day:%b}" for day in days]
    if dataset.ranges.grid.months:
        labels = [f"{day:%b}\n{day.year}" for day in days]
    label = " to ".join(f"{day.day} {day:%b %Y}" for day in (first, last))
    if len(dataset.series) > MOST_PANELS:
        label += f"; the largest of {len(dataset.series):,} series"
    panels[-1].set_xticks(dates.date2num(days), labels)
    panels[-1].set(xlim=dates.date2num([first, last + timedelta(1)]), xlabel=label)
    return figure, panels


def _with_gaps(dataset: Dataset, rows: Rows, values: Array, mask: Mask) -> tuple[Array, Array]:
    """Return the x and y of a line through the masked rows, broken where rows are absent."""
    jumps = np.diff(dataset.ranges.grid.floor(rows.times[mask]))
    gaps = np.flatnonzero(jumps > 1.5 * np.median(jumps if len(jumps) else 0)) + 1
    days = np.asarray(dates.date2num(rows.times[mask]))
    return np.insert(days, gaps, np.nan), np.insert(values[mask], gaps, np.nan)


@lru_cache(maxsize=4)
def _first_days(dataset: Dataset, unit: str) -> bytes:
    figure, _ = _plot_actuals(dataset, "train", "the first days of training", unit, BLUE)
    return ReusableFigure(figure).png()


def _prediction(dataset: Dataset, predicted: Array, unit: str, caption: list[str]) -> bytes:
    rows, masks = dataset.parts["test"], _shown_rows(dataset, "test").values()
    limits = tuple(_value_limits(predicted[mask], rows.actual[mask]) for mask in masks)
    lines = [{"data": _with_gaps(dataset, rows, predicted, mask)} for mask in masks]
    return _prediction_figure(dataset, unit, limits).png(*lines, caption=caption)


@lru_cache(maxsize=8)
def _prediction_figure(dataset: Dataset, unit: str, limits: tuple[Limits, ...]) -> ReusableFigure:
    first_row = dataset.parts["test"].times.argmin()
    is_whole = any(mask[first_row] for mask in _shown_rows(dataset, "test").values())
    title = "the test period" if is_whole else "the end of the test period"
    figure, panels = _plot_actuals(dataset, "test", title, unit, GREY, CAPTION_HEIGHT)
    lines = [axes.plot([], [], color=ORANGE, label="predicted")[0] for axes in panels]
    for axes, limit in zip(panels, limits, strict=True):
        axes.set_ylim(limit)
    _add_legend(figure)
    return ReusableFigure(figure, lines)


def _value_limits(predicted: Array, actual: Array) -> Limits:
    """Return y-limits for actuals and prediction, rounded coarsely so that runs share them."""
    low, high = float(actual.min()), float(actual.max())
    quarter = (high - low or 1) / 4
    below = max(math.ceil((low - float(predicted.min())) / quarter - 0.1), 0)
    above = max(math.ceil((float(predicted.max()) - high) / quarter - 0.1), 0)
    return low - quarter * (below + 0.1), high + quarter * (above + 0.1)


def _loss(losses: Curves, train: TrainSettings, caption: list[str]) -> bytes:
    curves = [curve for curve in (losses.train_loss, losses.valid_loss) if curve]
    values = np.nan_to_num(curves).clip(1e-12, 1e30)
    # The limits are whole powers of ten, so that most runs share them.
    decades = math.floor(np.log10(values.min())), math.floor(np.log10(values.max())) + 1
    epochs = np.arange(1, len(curves[0]) + 1)
    lines = [{"data": (epochs, curve), "marker": "." * (len(epochs) < 60)} for curve in values]
    figure = _loss_figure(train.loss, train.epochs, decades, len(curves))
    return figure.png(*lines, caption=caption)


@lru_cache(maxsize=16)
def _loss_figure(loss: str, epochs: int, decades: Limits, curves: int) -> ReusableFigure:
    figure, (axes,) = plot_style.new_figure(headroom=CAPTION_HEIGHT)
    styles = [("training", BLUE), ("validation", ORANGE)][:curves]
    lines = [axes.plot([], [], color=color, label=label)[0] for label, color in styles]
    plot_style.loss_axes(axes, loss, 10.0 ** decades[0], 10.0 ** decades[1])
    axes.set(title="Loss at each epoch", xlim=(0, epochs + 1))
    _add_legend(figure)
    return ReusableFigure(figure, lines)
