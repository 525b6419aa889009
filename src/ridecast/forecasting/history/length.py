"""Refusing a history that is too short for a model, and dropping the part that it never reads."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from ridecast.forecasting.trained_model import TrainedModel
from ridecast.series.panel import Panel
from ridecast.series.rows import TARGET, continues_series
from ridecast.series.table import Table
from ridecast.settings.errors import RidecastError, counted, require, some

SLACK = 1 / 8  # of the needed history may be lacking, as it may start on a closed weekend
MOST_WIDENING = 0.4  # the share by which the intervals of a series without a past are widened


class RecentHistory(NamedTuple):
    """The part of a history that a model reads. The rest would only cost time."""

    table: Table
    long_ended: dict[str, pd.Timestamp]  # the last times of the series that lie wholly before it

    @classmethod
    def of(cls, model: TrainedModel, history: Table) -> Self:
        if (start := first_time_read(model, history)) is None:
            return cls(history, {})
        index: Any = history.rows.index
        lasts = _last_actual_times(history)
        long_ended: Any = lasts[lasts < start].to_dict()
        is_kept = np.asarray(index.levels[1] >= start)[index.codes[1]]
        if long_ended:  # with their rows of future covariates, or they would pass for new ones
            is_kept &= ~index.levels[0].isin(long_ended)[index.codes[0]]
        return cls(history.subset(is_kept), long_ended)


def require_same_step(model: TrainedModel, history: Table) -> None:
    trained = model.ranges.grid
    require(
        history.grid.step == trained.step,
        f"the model takes steps of {trained}, but the history has {history.grid}",
    )


def refuse_short_history(model: TrainedModel, history: Table) -> None:
    """Refuse a history in which a series was cut short.

    That is a series with less history than the model needs, and also less than it had in training.
    A new series is therefore forecast, and so is one that has always been short.
    """
    if not (model.steps_needed and model.ranges.first_times):
        return
    grid, lasts = history.grid, _last_actual_times(history)
    index: Any = history.rows.index
    # A series starts with its first row, even an empty one: an empty cell is only a gap.
    first_rows = index[np.append(True, ~continues_series(history.rows))]
    firsts = pd.Series(first_rows.get_level_values(1), first_rows.get_level_values(0))[lasts.index]
    if history.absent != "unknown":  # there, a slow mover's first row is merely its first sale
        firsts[:] = firsts.min()
    trained = pd.Series(model.ranges.first_times).reindex(lasts.index).dropna()
    starts, trained_starts = grid.floor(firsts[trained.index]), grid.floor(trained)
    lengths = grid.position(lasts.max()) + 1 - starts
    trained_lengths = grid.position(pd.Timestamp(model.ranges.last_time)) + 1 - trained_starts
    needed = np.minimum(model.steps_needed, trained_lengths)
    if len(short := np.flatnonzero((lengths < (1 - SLACK) * needed) & (starts > trained_starts))):
        most, which = int(needed[short].max()), f" of {some(trained.index[short])}"
        raise RidecastError(
            f"the history{which * (len(lasts) > 1)} is too short for this model: it covers "
            f"{counted(int(lengths[short].min()), 'step')} of {grid}, and the model needs the last "
            f"{most:,} steps ({grid.in_words(most)})"
        )


def first_time_read(model: TrainedModel, history: Table) -> pd.Timestamp | None:
    """Return the earliest time that the model reads, or None if it reads the whole history."""
    index: Any = history.rows.index
    last = index.codes[1][history.rows[TARGET].notna().to_numpy()].max()
    first = history.grid.position(index.levels[1][last]) + 1 - (model.steps_read or 0)
    return history.grid.time(first) if model.steps_read and first > 0 else None


def _last_actual_times(history: Table) -> pd.Series:
    """Return the time of each series' last actual. Series without any are left out."""
    index: Any = history.rows.index
    has_value = history.rows[TARGET].notna().to_numpy()
    series, times = index.codes[0][has_value], index.codes[1][has_value]
    is_last = np.append(np.diff(series) != 0, True)
    return pd.Series(index.levels[1][times[is_last]], index.levels[0][series[is_last]])


def widening(model: TrainedModel, panel: Panel, series: np.ndarray, limits: np.ndarray) -> Any:
    """Return each query's factor on its intervals: above 1 if its series has little history."""
    if not (needed := model.steps_needed) or not model.ranges.first_times:
        return np.ones(len(series))

    def error_at(length: Any) -> Any:
        return 1 + MOST_WIDENING * (1 - np.clip(length / needed, 0, 1)) ** 2

    lengths = limits - np.isnan(panel.target).argmin(axis=1)[series]
    return np.maximum(error_at(lengths) / error_at(model.ranges.usual_length), 1)
