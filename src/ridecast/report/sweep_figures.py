"""A sweep's pictures: every job's curve, and the error across the settings."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from ridecast.config.trees import Tree, as_text, differing
from ridecast.display.plot_style import (
    PALETTE,
    WIDTH,
    ReusableFigure,
    loss_axes,
    new_figure,
    styled,
)
from ridecast.report.terminal import number

Point = tuple[Tree, float]  # a job's settings, and its validation MAE
NAMED_CURVES = 4
MOST_LEVELS = 12
COLOURS = "viridis_r"
CENTRED: Any = {"ha": "center", "va": "center", "in_layout": False}


def sweep_figures(
    curves: dict[str, list[float]], points: Sequence[Point], is_validated: bool
) -> dict[str, bytes]:
    """Return a sweep's pictures as PNG. `curves` has each job's losses by name, the best first."""
    keys = differing([settings for settings, _ in points])
    if len(keys) > 2 and "seed" in keys:
        keys.remove("seed")
    cells: defaultdict[tuple[Any, ...], list[float]] = defaultdict(list)
    for settings, error in points:
        cells[tuple(settings[key] for key in keys)].append(error)
    errors = {cell: statistics.fmean(values) for cell, values in cells.items()}
    levels = [sorted(set(column), key=_by_type_and_value) for column in zip(*errors, strict=True)]

    with styled():
        figures = {"curves": _curves(curves, is_validated)}
        if len(keys) in (1, 2) and max(map(len, levels)) <= MOST_LEVELS:
            figures["heat_map"] = _heat_map(keys, levels, errors)
        elif keys:
            figures["parallel_coordinates"] = _parallel_coordinates(keys, levels, errors)
        return {name: ReusableFigure(figure).png() for name, figure in figures.items()}


def _by_type_and_value(level: Any) -> tuple[str, Any]:
    return type(level).__name__, level


def _curves(curves: dict[str, list[float]], is_validated: bool) -> Figure:
    figure, (axes,) = new_figure(height=3.8)
    lines = [np.c_[1 : len(c) + 1, np.nan_to_num(c).clip(1e-12, 1e30)] for c in curves.values()]
    axes.add_collection(LineCollection(lines[NAMED_CURVES:], colors="#C8C8C8", linewidths=0.7))
    for rank, (name, line) in enumerate(zip(curves, lines[:NAMED_CURVES], strict=False)):
        axes.plot(*line.T, color=PALETTE[rank], label=name, marker=".", zorder=9 - rank)
    values = np.concatenate(lines)[:, 1]
    # A few wild jobs must not flatten the rest.
    loss_axes(axes, "", values.min() / 1.1, np.quantile(values, 0.99) * 1.5)
    part = "Validation" if is_validated else "Training"
    axes.set_title(f"{part} loss of {len(curves)} jobs")
    title = "lowest validation MAE" if is_validated else None
    axes.legend(title=title, fontsize=9, loc="upper right")
    return figure


def _colour_scale(errors: Sequence[float]) -> Any:
    return ScalarMappable(Normalize(min(errors), float(np.quantile(errors, 0.9))), COLOURS)


def _heat_map(keys: list[str], levels: list[list[Any]], errors: dict[Any, float]) -> Figure:
    columns, rows = levels[0], levels[1] if len(keys) == 2 else [""]
    figure, (axes,) = new_figure(height=0.8 + 0.4 * len(rows))
    figure.set_layout_engine("constrained")
    scale = _colour_scale(list(errors.values()))
    is_crowded = len(columns) > MOST_LEVELS // 2
    size, slant = (7.5, 45) if is_crowded else (10, 0)
    grid = np.full((len(rows), len(columns)), np.nan)
    for cell, error in errors.items():
        x, y = columns.index(cell[0]), rows.index(cell[1]) if len(cell) == 2 else 0
        grid[y, x] = error
        colour = "white" if scale.norm(error) > 0.45 else "black"
        axes.text(x, y, number(error), color=colour, size=size, **CENTRED)
    axes.imshow(grid, cmap=COLOURS, norm=scale.norm, aspect="auto", interpolation="nearest")
    axes.set_xticks(range(len(columns)), map(as_text, columns), rotation=slant, size=size)
    axes.set_yticks(range(len(rows)), map(as_text, rows))
    axes.set(title="Validation MAE (lighter is better)", xlabel=keys[0], ylabel="".join(keys[1:]))
    axes.grid(False)
    return figure


def _parallel_coordinates(
    keys: list[str], levels: list[list[Any]], errors: dict[Any, float]
) -> Figure:
    """Draw each job as a line across one axis per setting, on which values are spaced by rank."""
    figure, (axes,) = new_figure(height=3.8, width=max(WIDTH, 1.05 * (len(keys) + 1)))
    scale = _colour_scale(list(errors.values()))
    levels = [*levels, sorted(set(errors.values()))]
    heights = [dict(zip(axis, np.linspace(0, 1, len(axis)), strict=True)) for axis in levels]
    for cell, error in sorted(errors.items(), key=lambda item: -item[1]):
        line = [height[value] for height, value in zip(heights, (*cell, error), strict=True)]
        axes.plot(line, color=scale.to_rgba(error), linewidth=3 if error == levels[-1][0] else 1)
    for x, (axis, height) in enumerate(zip(levels, heights, strict=True)):
        axes.axvline(x, color="black", linewidth=0.8)
        for value in {axis[round(i)] for i in np.linspace(0, len(axis) - 1, MOST_LEVELS // 2 + 2)}:
            label = number(value) if axis is levels[-1] else as_text(value)
            box = {"color": "white", "alpha": 0.8, "pad": 1}
            axes.text(x + 0.03, height[value], label, fontsize=9, va="center", bbox=box)
    names = [key.replace(".", ".\n") for key in keys]
    axes.set_xticks(range(len(levels)), [*names, "validation\nMAE"], size=9)
    axes.set(title="Settings and their error (the thick line is the best)", yticks=[])
    axes.set_xlim(-0.1, len(keys) + 0.4)
    axes.spines[:].set_visible(False)
    return figure
