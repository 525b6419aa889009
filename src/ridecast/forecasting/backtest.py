"""Forecasting the past as if live: a refit before each fold, and an origin every horizon."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ridecast.forecasting.backtest_scores import Tables, baseline_column, score_backtest
from ridecast.forecasting.calibration import WITH_FUTURE, WITHOUT_FUTURE, both_ways
from ridecast.forecasting.fit import fit_model
from ridecast.forecasting.history.length import require_same_step
from ridecast.forecasting.layout import Layout, OutputRows
from ridecast.forecasting.opening_hours import is_open
from ridecast.forecasting.tabulate import Tabulation
from ridecast.forecasting.trained_model import TrainedModel
from ridecast.models.baselines import baselines_for
from ridecast.models.protocol import FitContext, Model
from ridecast.series.panel import Panel
from ridecast.series.periods import backtest_folds, to_panel
from ridecast.series.queries import Queries
from ridecast.series.table import Table
from ridecast.settings.errors import require
from ridecast.settings.run import Settings

Forecasts = dict[str, Tables]  # with future covariates and, if any are known, without


@dataclass(frozen=True)
class Backtest:
    table: pd.DataFrame  # the forecasts with the known covariates, beside what happened
    scores: dict[str, Any]
    breakdown: pd.DataFrame  # the same scores by lead, hour, weekday, holiday, series and fold
    baselines: dict[str, str]  # the title of each kind of model that it was compared with
    step: str  # the length of a step, such as 1h
    totals: pd.DataFrame  # the sums over each period of `forecast.totals`, beside what happened
    without_future: pd.DataFrame  # the value columns of `table`, had no covariate been known ahead


def run_backtest(
    table: Table,
    settings: Settings,
    map_folds: Callable[..., Any] = map,
    checkpoints: Path | None = None,
    baselines: Sequence[type[Model]] = (),
) -> Backtest:
    """Backtest the model and the baselines. `map_folds` is `map`, or a parallel version of it."""
    panel = to_panel(table, settings)
    folds, layout = backtest_folds(panel, settings), Layout(panel, settings)
    baselines = baselines or baselines_for(panel.known_at(folds[0].start))
    run_fold = partial(_run_fold, table, settings, checkpoints, baselines)
    return _scored(list(map_folds(run_fold, folds)), folds, baselines, panel, layout, settings)


def backtest_trained(model: TrainedModel, table: Table) -> Backtest:
    """Backtest a model as it is, on the rows after all those that fitted or calibrated it."""
    require_same_step(model, table)
    panel, settings = to_panel(table, model.settings), model.settings
    seen = (model.ranges.last_time, model.calibration(with_future=True).last_time)
    last_seen = max(map(pd.Timestamp, seen))
    start = panel.grid.position(last_seen) + 1
    if panel.grid.start > pd.Timestamp(min(model.ranges.first_times.values(), default=last_seen)):
        start = max(start, model.steps_needed, 2)  # an extract's first rows serve as history
    fold = range(start + panel.delay, panel.end)
    require(
        fold,
        f"no row is left to test the model on: it has seen those through {last_seen}, so a test "
        f"could start at {panel.grid.time(fold.start)}, but the table ends at "
        f"{panel.grid.time(panel.end - 1)}",
    )
    past = panel.known_at(fold.start)
    baselines = baselines_for(past)
    rivals = [baseline.fit(past, FitContext(settings)) for baseline in baselines]
    result = replay(model, panel, fold, rivals), [one.description for one in rivals]
    return _scored([result], [fold], baselines, panel, Layout(panel, settings), settings)


def _scored(
    of_folds: Sequence[tuple[Forecasts, list[str]]],
    folds: list[range],
    baselines: Sequence[type[Model]],
    panel: Panel,
    layout: Layout,
    settings: Settings,
) -> Backtest:
    results, descriptions = zip(*of_folds, strict=True)
    forecasts = {}
    for way in results[0]:
        by_table = zip(*(one[way] for one in results), strict=True)
        joined = (pd.concat(parts, ignore_index=True) for parts in by_table)
        forecasts[way] = Tables(*map(layout.named, joined))
    # A baseline's description may depend on the fold, such as on the season that it found.
    titles = {
        baseline.kind: each[0] if len(set(each)) == 1 else baseline.title
        for baseline, each in zip(baselines, zip(*descriptions, strict=True), strict=True)
    }
    scores, breakdown = score_backtest(forecasts, list(titles), panel, folds, settings)
    steps, totals = forecasts[WITH_FUTURE]
    steps, totals = layout.step_table(steps, True), layout.totals_table(totals, True)
    without = forecasts.get(WITHOUT_FUTURE, forecasts[WITH_FUTURE]).steps[layout.values]
    without = without.reset_index(drop=True)
    return Backtest(steps, scores, breakdown, titles, str(panel.grid), totals, without)


def _run_fold(
    table: Table,
    settings: Settings,
    checkpoints: Path | None,
    baselines: Sequence[type[Model]],
    fold: range,
) -> tuple[Forecasts, list[str]]:
    """Return the fold's forecasts, and the description of each baseline as fitted for it."""
    past = to_panel(table, settings).known_at(fold.start)
    rivals, known = [baseline.fit(past, FitContext(settings)) for baseline in baselines], past.table
    del past  # frees memory for the fit
    model = fit_model(known, settings, checkpoints)
    forecasts = replay(model, to_panel(table, settings), fold, rivals)
    return forecasts, [one.description for one in rivals]


def replay(
    model: TrainedModel, panel: Panel, fold: range, baselines: Sequence[Model] = ()
) -> Forecasts:
    """Forecast a fold, for each series that is active at an origin or has actuals after it.

    Only the active ones are in the sums of groups, as including the others would leak the future.
    """
    data, layout = model.settings.data, Layout(panel, model.settings)
    asked, are_open, are_summed = [], [], []
    for origin in fold[:: panel.horizon]:
        limit = origin - panel.delay
        is_running = (panel.last_seen[:, limit] >= 0) & ~panel.has_ended(origin)
        will_report = panel.last_seen[:, min(origin + panel.horizon, fold.stop)] >= origin
        queries = Queries.ahead(panel, origin, is_running | will_report)
        asked += [queries := queries[queries.steps < fold.stop]]
        are_open += [is_open(panel, queries.series, queries.steps, limit, data.country)]
        are_summed += [are_open[-1] & is_running[queries.series]]
    queries, masks = Queries.joined(asked), map(np.concatenate, (are_open, are_summed))
    rows, inputs = OutputRows.of(panel, queries, data.timezone, *masks).with_observations(panel)
    ways, forecasts = both_ways(panel, queries), {}
    for way, answer in model.predict(panel, Queries.joined([*ways.values()])).cut(ways).items():
        tabulation = Tabulation.of(model, panel, ways[way], answer, rows, layout.levels)
        forecasts[way] = Tables(tabulation.steps(), tabulation.totals(layout.total_steps))

    extras = inputs.rename(columns=layout.inputs)  # for the series' rows, which come first
    for baseline in baselines:
        median = baseline.predict(panel, queries).median
        extras[baseline_column(baseline.kind)] = median[rows.queries]
    steps, totals = forecasts[WITH_FUTURE]
    return forecasts | {WITH_FUTURE: Tables(steps.join(extras), totals)}
