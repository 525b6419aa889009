"""Refusing a history that is too short for a model, and dropping the part that it never reads."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from ridecast.forecasting.trained_model import TrainedModel
from ridecast.series.panel import Panel
from ridecast.series.rows import TARGET, continues_series
from ridecast.series.table import Table
from ridecast.settings.errors import RidecastError, counted, require, some

SLACK = 1 / 8  # as four weeks of a shop may start with a closed weekend
MOST_WIDENING = 0.4  # by which the error of a series without a past exceeds that of a long one


class RecentHistory(NamedTuple):
    """The part of a history that a model reads. The rest would only cost time."""

    table: Table
    long_ended: dict[str, pd.Timestamp]  # the last times of the series that lie wholly before it

    @classmethod
    def of(cls, model: TrainedModel, history: Table) -> Self:
        if (start := first_time_read(model, history)) is None:
            return cls(history, {})
        index: Any = history.rows.index
        lasts = value_spans(history)["last"]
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
    """Refuse series that are shorter than the model's inputs need, and than they were in training.

    So a new series is forecast, and so is one that has always been short.
    """
    if not (model.steps_needed and model.ranges.first_times):
        return
    grid, spans = history.grid, value_spans(history)
    index: Any = history.rows.index
    firsts = index[np.append(True, ~continues_series(history.rows))]  # an empty cell is only a gap
    spans["first"] = pd.Series(firsts.get_level_values(1), firsts.get_level_values(0))
    if history.absent != "unknown":  # there, a slow mover's first row is merely its first sale
        spans["first"] = spans["first"].min()
    trained = pd.Series(model.ranges.first_times).reindex(spans.index).dropna()
    starts, trained_starts = grid.floor(spans["first"][trained.index]), grid.floor(trained)
    lengths = grid.position(spans["last"].max()) + 1 - starts
    trained_lengths = grid.position(pd.Timestamp(model.ranges.last_time)) + 1 - trained_starts
    needed = np.minimum(model.steps_needed, trained_lengths)
    if len(short := np.flatnonzero((lengths < (1 - SLACK) * needed) & (starts > trained_starts))):
        most, which = int(needed[short].max()), f" of {some(trained.index[short])}"
        raise RidecastError(
            f"the history{which * (len(spans) > 1)} is too short for this model: it covers "
            f"{counted(int(lengths[short].min()), 'step')} of {grid}, and the model needs the last "
            f"{most:,} steps ({grid.in_words(most)})"
        )


def first_time_read(model: TrainedModel, history: Table) -> pd.Timestamp | None:
    """Return the earliest time that the model reads, or None if it reads the whole history."""
    index: Any = history.rows.index
    last = index.codes[1][history.rows[TARGET].notna().to_numpy()].max()
    first = history.grid.position(index.levels[1][last]) + 1 - (model.steps_read or 0)
    return history.grid.time(first) if model.steps_read and first > 0 else None


def value_spans(history: Table) -> pd.DataFrame:
    """Return the times of each series' `first` and `last` target. Leave out series without any."""
    index: Any = history.rows.index
    has_value = history.rows[TARGET].notna().to_numpy()
    series, times = index.codes[0][has_value], index.codes[1][has_value]
    firsts = np.flatnonzero(np.append(True, np.diff(series) != 0))
    lasts = np.append(firsts[1:], len(series)) - 1
    columns = {"first": index.levels[1][times[firsts]], "last": index.levels[1][times[lasts]]}
    return pd.DataFrame(columns, index.levels[0][series[firsts]])


def widening(model: TrainedModel, panel: Panel, series: np.ndarray, limits: np.ndarray) -> Any:
    """Return the factor on the intervals of series that are newer than those calibrated on."""
    if not (needed := model.steps_needed) or not model.ranges.first_times:
        return np.ones(len(series))

    def error_at(length: Any) -> Any:
        return 1 + MOST_WIDENING * (1 - np.clip(length / needed, 0, 1)) ** 2

    lengths = limits - np.isnan(panel.target).argmin(axis=1)[series]
    return np.maximum(error_at(lengths) / error_at(model.ranges.usual_length), 1)
