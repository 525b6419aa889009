"""A run's three pictures: the data, the loss, and the prediction against what happened."""

import math
from datetime import timedelta
from functools import lru_cache

import numpy as np
from matplotlib import dates, ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from numpy.typing import NDArray

from ridecast.features.dataset import Dataset
from ridecast.features.encoding import Rows
from ridecast.forecasting.evaluation import Evaluation
from ridecast.models.protocol import Curves
from ridecast.nn import Array
from ridecast.report.plot_style import (
    BLUE,
    GREY,
    ORANGE,
    Backdrop,
    legend_above,
    new_figure,
    styled,
)
from ridecast.series.grid import Mask
from ridecast.settings.run import TrainSettings

FIRST_DAYS, LAST_DAYS, FEWEST_STEPS = 14, 22, 90
MOST_PANELS = 4
MOST_DAILY_TICKS = 24

Times = NDArray[np.datetime64]


def run_figures(evaluation: Evaluation) -> dict[str, bytes]:
    dataset, settings = evaluation.dataset, evaluation.model.settings
    unit = settings.data.unit
    with styled():
        return {
            "data.png": _first_days(dataset, unit),
            "loss.png": _loss(evaluation.network.curves, settings.train),
            "prediction.png": _prediction(dataset, evaluation.forecasts["test"], unit),
        }


def _largest_series(dataset: Dataset, rows: Rows) -> dict[str, Mask]:
    sizes = np.bincount(rows.series, np.abs(rows.actual))
    shown = sorted(np.unique(rows.series), key=lambda index: -sizes[index])[:MOST_PANELS]
    return {dataset.series[index]: rows.series == index for index in shown}


def _selection(dataset: Dataset) -> str:
    count = len(dataset.series)
    return f"; the largest of {count:,} series" if count > MOST_PANELS else ""


def _span(rows: Rows, days: int) -> np.timedelta64:
    """So many days or, where steps are long, enough of them to show a pattern."""
    steps = np.diff(np.unique(rows.times))
    return max([np.timedelta64(days, "D"), *(FEWEST_STEPS * np.sort(steps)[:1])])


@lru_cache(maxsize=4)
def _first_days(dataset: Dataset, unit: str) -> bytes:
    train = dataset.parts["train"]
    rows = train[train.times < train.times.min() + _span(train, FIRST_DAYS)]
    shown = _largest_series(dataset, rows)
    figure, panels = new_figure(11, len(shown))
    for axes, (name, mask) in zip(panels, shown.items(), strict=True):
        axes.plot(*_with_gaps(rows.times[mask], rows.actual[mask]), color=BLUE)
        axes.set(title=f"{name}: the first days of training", ylabel=unit)
    _date_axis(panels[-1], rows.times, _selection(dataset))
    return Backdrop(figure).png()


@lru_cache(maxsize=4)
def _test_panels(dataset: Dataset) -> dict[str, Mask]:
    rows = dataset.parts["test"]
    is_late = rows.times > rows.times.max() - _span(rows, LAST_DAYS)
    shown = _largest_series(dataset, rows[is_late])
    return {name: is_late & (rows.series == dataset.series.index(name)) for name in shown}


def _prediction(dataset: Dataset, predicted: Array, unit: str) -> bytes:
    rows, masks = dataset.parts["test"], _test_panels(dataset).values()
    limits = tuple(_value_limits(predicted[mask], rows.actual[mask]) for mask in masks)
    lines = [{"data": _with_gaps(rows.times[mask], predicted[mask])} for mask in masks]
    return _prediction_backdrop(dataset, unit, limits).png(*lines)


@lru_cache(maxsize=8)
def _prediction_backdrop(
    dataset: Dataset, unit: str, limits: tuple[tuple[float, float], ...]
) -> Backdrop:
    rows, shown = dataset.parts["test"], _test_panels(dataset)
    is_shown = np.any(list(shown.values()), axis=0)
    period = "the test period" if is_shown[rows.times.argmin()] else "the end of the test period"
    figure, panels = new_figure(11, len(limits))
    lines: list[Artist] = []
    for axes, (name, mask), limit in zip(panels, shown.items(), limits, strict=True):
        axes.plot(*_with_gaps(rows.times[mask], rows.actual[mask]), color=GREY, label="actual")
        lines += axes.plot([], [], color=ORANGE, label="predicted")
        axes.set(title=f"{name}: {period}", ylabel=unit, ylim=limit)
    legend_above(panels[0])
    _date_axis(panels[-1], rows.times[is_shown], _selection(dataset))
    return Backdrop(figure, lines)


def _value_limits(predicted: Array, actual: Array) -> tuple[float, float]:
    """The actual range, widened in steps to hold the prediction, so that most runs share axes."""
    low, high = float(actual.min()), float(actual.max())
    step = (high - low or 1) / 4
    below = max(math.ceil((low - float(predicted.min())) / step - 0.1), 0)
    above = max(math.ceil((float(predicted.max()) - high) / step - 0.1), 0)
    return low - step * (below + 0.1), high + step * (above + 0.1)


def _with_gaps(times: Times, values: Array) -> tuple[Array, Array]:
    """Break the line where rows are absent, rather than draw values that nobody saw."""
    days = np.asarray(dates.date2num(times))
    steps = np.diff(days)
    gaps = np.flatnonzero(steps > 1.5 * np.median(steps if len(steps) else 0)) + 1
    return np.insert(days, gaps, np.nan), np.insert(values, gaps, np.nan)


def _date_axis(axes: Axes, times: Times, note: str) -> None:
    first, last = np.sort(times)[[0, -1]].astype("datetime64[D]").tolist()
    length = (last - first).days + 1
    stride = math.ceil(length / MOST_DAILY_TICKS)
    days = [first + timedelta(offset) for offset in range(0, length, stride)]
    labels = [f"{day:%a}\n{day.day}" if stride == 1 else f"{day.day}\n{day:%b}" for day in days]
    axes.set_xticks(dates.date2num(days), labels)
    axes.set_xlim(*dates.date2num([first, last + timedelta(1)]))
    axes.set_xlabel(" to ".join(f"{day.day} {day:%b %Y}" for day in (first, last)) + note)


def _loss(losses: Curves, recipe: TrainSettings) -> bytes:
    curves = [curve for curve in (losses.train_loss, losses.valid_loss) if curve]
    values = np.nan_to_num(curves).clip(1e-12, 1e30)
    # Whole decades, so that most runs share axes.
    decades = math.floor(np.log10(values.min())), math.floor(np.log10(values.max())) + 1
    epochs = np.arange(1, len(curves[0]) + 1)
    lines = [{"data": (epochs, curve), "marker": "." * (len(epochs) < 60)} for curve in values]
    return _loss_backdrop(recipe.loss, recipe.epochs, decades, len(curves)).png(*lines)


@lru_cache(maxsize=16)
def _loss_backdrop(loss: str, epochs: int, decades: tuple[int, int], curves: int) -> Backdrop:
    figure, (axes,) = new_figure(7)
    styles = [("training", BLUE), ("validation", ORANGE)][:curves]
    lines = [axes.plot([], [], color=color, label=label)[0] for label, color in styles]
    loss_axes(axes, loss, 10.0 ** decades[0], 10.0 ** decades[1])
    axes.set(title="Loss at each epoch", xlim=(0, epochs + 1))
    legend_above(axes)
    return Backdrop(figure, lines)


def loss_axes(axes: Axes, loss: str, low: float, high: float) -> None:
    axes.set(
        xlabel="epoch", ylabel=f"{loss} loss, scaled target".strip(), yscale="log", ylim=(low, high)
    )
    axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if high < 2e3 * low else (1,)))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()
