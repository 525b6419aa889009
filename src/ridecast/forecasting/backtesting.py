"""Forecasting the past as if live: a refit each fold, an origin each horizon."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ridecast.base.durations import spell
from ridecast.base.settings import Settings
from ridecast.data.panel import Panel
from ridecast.data.splitting import backtest_folds
from ridecast.features.opening_hours import is_open
from ridecast.features.rows import Queries
from ridecast.forecasting.forecaster import fit
from ridecast.forecasting.labelling import COLUMNS, input_name, label
from ridecast.forecasting.model import WITH_FUTURE, WITHOUT_FUTURE, Model
from ridecast.forecasting.prediction import estimate, parts_of_total, tabulate
from ridecast.forecasting.scoring import score_backtest

Forecasts = dict[str, pd.DataFrame]  # with future covariates and, if any are known, without


@dataclass(frozen=True)
class Backtest:
    table: pd.DataFrame  # the forecasts with the known covariates, beside what happened
    scores: dict[str, Any]
    breakdown: pd.DataFrame  # the same scores by lead, hour, weekday, holiday, series and fold
    step: timedelta


def backtest(
    table: pd.DataFrame,
    settings: Settings,
    map_folds: Callable[..., Any] = map,
    checkpoints: Path | None = None,
) -> Backtest:
    """`map_folds` acts as `map` does, and may spread the folds over processes or machines."""
    panel = Panel(table, settings)
    folds = backtest_folds(panel)
    # A fold's own past might suggest another step.
    settings = replace(settings, data=replace(settings.data, step=spell(panel.grid.step)))
    results: list[Forecasts] = list(
        map_folds(partial(_run_fold, table, settings, checkpoints), folds)
    )
    forecasts = {
        information: label(pd.concat(result[information] for result in results), panel)
        for information in results[0]
    }
    shown = forecasts[WITH_FUTURE][COLUMNS + [input_name(name) for name in settings.data.known]]
    return Backtest(shown, *score_backtest(forecasts, panel, folds), panel.grid.step)


def _run_fold(
    table: pd.DataFrame, settings: Settings, checkpoints: Path | None, fold: range
) -> Forecasts:
    model = fit(_known_before(fold, Panel(table, settings)), settings, checkpoints)
    return replay(model, Panel(table, settings), fold)  # anew, to hold less during the fit


def _known_before(fold: range, panel: Panel) -> pd.DataFrame:
    return panel.before(fold.start - panel.delay).table


def replay(model: Model, panel: Panel, fold: range) -> Forecasts:
    """For each series that was running at an origin, and any other that turned out to be.

    Only the first kind is in the total, which must not learn who is about to report.
    """
    asked, summed, is_part = [], [], parts_of_total(panel, panel.settings.forecast.total)
    for origin in fold[:: panel.horizon]:
        is_running = (panel.last_seen[:, origin - panel.delay] >= 0) & ~panel.has_ended(origin)
        will_report = panel.last_seen[:, min(origin + panel.horizon, fold.stop)] >= origin
        queries = Queries.ahead(panel, origin, is_running | will_report)
        asked += [queries := queries[queries.steps < fold.stop]]
        summed += [(is_running & is_part)[queries.series]]
        if is_part.any():
            summed[-1] &= is_open(panel, queries.series, queries.steps, origin - panel.delay)
    kinds = {WITH_FUTURE: Queries.joined(asked)}
    if panel.settings.data.known:
        kinds[WITHOUT_FUTURE] = kinds[WITH_FUTURE].without_future()
    both, count = estimate(model, panel, Queries.joined([*kinds.values()])), len(kinds[WITH_FUTURE])
    return {
        name: tabulate(
            model,
            panel,
            one,
            both.only(np.s_[at * count : (at + 1) * count]),
            np.concatenate(summed),
        )
        for at, (name, one) in enumerate(kinds.items())
    }
