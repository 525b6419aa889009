"""Forecasting the past as if live: a refit before each fold, and an origin every horizon."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

from ridecast.forecasting.backtest_scores import FIXED_KEYS, Tables, model_column, score_backtest
from ridecast.forecasting.calibration import WITH_FUTURE, WITHOUT_FUTURE, both_ways
from ridecast.forecasting.fit import fit_model
from ridecast.forecasting.history.length import require_same_step
from ridecast.forecasting.history.recent_actuals import RecentActuals
from ridecast.forecasting.layout import Layout, OutputRows, unused_name
from ridecast.forecasting.opening_hours import is_open
from ridecast.forecasting.tabulate import Tabulation
from ridecast.forecasting.trained_model import TrainedModel
from ridecast.models.baselines import baselines_for
from ridecast.models.progress import SILENT, Progress
from ridecast.models.protocol import FitContext, Model
from ridecast.nn import Array
from ridecast.series.panel import Panel
from ridecast.series.periods import backtest_folds, to_panel
from ridecast.series.queries import Queries
from ridecast.series.table import Table
from ridecast.settings.data import DataSettings
from ridecast.settings.errors import RidecastError, quoted, require
from ridecast.settings.run import Settings
lazy from ridecast.display import summaries
lazy from ridecast.display.plots import SeriesNames, Time, plot_forecasts

Forecasts = dict[str, Tables]  # with future covariates and, if any are known, without
Rival = Callable[[Panel, FitContext], Model]  # fits a model to compare with, as `Model.fit` does
RIVALS_SHARE = 0.2  # of the progress bar


@dataclass(frozen=True, repr=False)
class Backtest:
    """Forecasts of the past beside what happened, and their scores against other models'."""

    table: pd.DataFrame  # the forecasts with the known covariates, beside what happened
    scores: dict[str, Any]
    breakdown: pd.DataFrame  # the same scores by lead, hour, weekday, holiday, series and fold
    baselines: dict[str, str]  # the title of each kind of model that it was compared with
    step: str  # the length of a step, such as 1h
    totals: pd.DataFrame  # the sums over each period of `forecast.totals`, beside what happened
    without_future: pd.DataFrame  # the value columns of `table`, had no covariate been known ahead
    rivals: dict[str, str] = field(default_factory=dict)  # each user's model's column in `table`
    unit: str = ""  # what the values count
    recent: RecentActuals | None = field(default=None, compare=False)  # never stored

    def __repr__(self) -> str:
        return "\n".join([f"<{self._title}>", *self._verdicts])

    def _repr_html_(self) -> str:
        names = {WITH_FUTURE: "ridecast"}
        if WITHOUT_FUTURE in self.scores:
            names[WITHOUT_FUTURE] = "ridecast without future covariates"
        names |= {name: name for name in self.rivals} | self.distinct_baselines
        return summaries.backtest_html(self._title, self._verdicts, self.scores, names, WITH_FUTURE)

    @property
    def distinct_baselines(self) -> dict[str, str]:
        """The baselines' titles by kind, without any baseline that repeats an earlier one.

        The seasonal naive forecast equals last year's value if the season found is the year.
        """
        kinds = {title: kind for kind, title in reversed(self.baselines.items())}
        return {kind: title for kind, title in self.baselines.items() if kinds[title] == kind}

    @property
    def _title(self) -> str:
        return summaries.backtest_title(self.scores, self.step, self.unit)

    @property
    def _verdicts(self) -> list[str]:
        best = self.scores["best_baseline"]
        others = {best: f"the best baseline, {self.baselines[best]}"}
        others |= {name: repr(name) for name in self.rivals}
        return summaries.verdicts(self.scores[WITH_FUTURE], self.scores.get(WITHOUT_FUTURE), others)

    def plot(self, series: SeriesNames = None, start: Time = None, end: Time = None) -> Figure:
        """Return a matplotlib figure of the actuals, the median, both intervals and your models.

        `series` names one or more series or groups. By default the four largest are shown.
        `start` and `end`, such as "2024-03", choose a period. By default it is the last 336 steps.
        """
        history, period = self.recent.of if self.recent else None, (start, end)
        return plot_forecasts(
            self.table, series, self.step, self.unit, history, self.rivals, period
        )


def run_backtest(
    table: Table,
    settings: Settings,
    map_folds: Callable[..., Any] = map,
    checkpoints: Path | None = None,
    baselines: Sequence[type[Model]] = (),
    *,
    rivals: Mapping[str, Rival] = {},
    each_model: bool = False,
    progress: Progress = SILENT,
) -> Backtest:
    """Backtest the model, the baselines and any rivals.

    `map_folds` is `map`, or a parallel version of it. With `each_model`, the table has the
    forecasts of each baseline and of each model in the blend, as it always has the rivals'.
    """
    panel = to_panel(table, settings)
    folds, layout = backtest_folds(panel, settings), Layout(panel, settings)
    baselines = baselines or baselines_for(panel.known_at(folds[0].start))
    kinds = [*(baseline.kind for baseline in baselines), *settings.models]
    taken = quoted(name for name in rivals if name in (*kinds, *FIXED_KEYS, "ridecast"))
    require(not taken, f"the backtest has its own use for the name {taken}: choose another")

    # Rivals run first and in this process: a fault shows before the long fits, and a function
    # from a notebook could not be sent to a worker.
    share = RIVALS_SHARE * bool(rivals)
    of_rivals = {
        fold: _run_rivals(rivals, panel, fold, settings, part)
        for fold, part in progress.part(0, share).over(folds if rivals else [])
    }
    progress = progress.part(share, 1)
    # Only a fold in this process can report on its way.
    within = dict(zip(folds, progress.split(len(folds)), strict=True)) if map_folds is map else {}
    run = _FoldRun(table, settings, checkpoints, baselines, of_rivals, each_model, within)
    results = []
    for result in map_folds(run, folds):
        results += [result]
        progress.reach(len(results) / len(folds))
    shown = [*kinds] if each_model else []
    return _scored(results, folds, baselines, panel, layout, settings, [*rivals], shown)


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
    fitted = [baseline.fit(past, FitContext(settings)) for baseline in baselines]
    result = replay(model, panel, fold, fitted), [one.description for one in fitted]
    return _scored([result], [fold], baselines, panel, Layout(panel, settings), settings)


def _scored(
    of_folds: Sequence[tuple[Forecasts, list[str]]],
    folds: list[range],
    baselines: Sequence[type[Model]],
    panel: Panel,
    layout: Layout,
    settings: Settings,
    rivals: Sequence[str] = (),
    shown: Sequence[str] = (),
) -> Backtest:
    """Join and score the folds. The table gets a column for each rival and each kind `shown`."""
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
    scores, breakdown = score_backtest(forecasts, list(titles), rivals, panel, folds, settings)
    named, totals = forecasts[WITH_FUTURE]
    steps, totals = layout.step_table(named, True), layout.totals_table(totals, True)
    columns = {}
    for name in dict.fromkeys([*rivals, *shown]):
        columns[name] = unused_name(f"forecast_{name}", steps)
        steps[columns[name]] = named[model_column(name)].to_numpy()
    without = forecasts.get(WITHOUT_FUTURE, forecasts[WITH_FUTURE]).steps[layout.values]
    without = without.reset_index(drop=True)
    return Backtest(
        *(steps, scores, breakdown, titles, str(panel.grid), totals, without),
        rivals={name: columns[name] for name in rivals},
        unit=settings.data.target_name,
        recent=RecentActuals.before(panel, folds[0].start, layout.levels),
    )


def _run_rivals(
    rivals: Mapping[str, Rival], panel: Panel, fold: range, settings: Settings, progress: Progress
) -> dict[str, Array]:
    """Return each rival's forecast of the fold's rows. Refuse a gap in those that are scored."""
    queries, rows, _ = _fold_rows(panel, fold, settings.data)
    past, medians = panel.known_at(fold.start), {}
    for name, part in progress.over(list(rivals)):
        model = rivals[name](past, FitContext(settings, progress=part))
        medians[name] = median = model.predict(panel, queries).median[rows.queries]
        for at in np.flatnonzero(~np.isfinite(median) & ~np.isnan(rows.actual))[:1]:
            series, origin = rows.series[at], rows.origins[at]
            is_new = panel.last_seen[series, origin - panel.delay] < 0
            cause = "for a series that has no history yet" if is_new else "where history has gaps"
            raise RidecastError(
                f"the model {name!r} gave {median[at]} for {panel.series[series]!r} at "
                f"{panel.grid.time(rows.steps[at])}: all models are scored on the same rows, so "
                f"it must give a number for each, even {cause}"
            )
    return medians


@dataclass(frozen=True, eq=False)
class _FoldRun:
    """All that a worker needs to fit and forecast any one fold."""

    table: Table
    settings: Settings
    checkpoints: Path | None
    baselines: Sequence[type[Model]]
    of_rivals: Mapping[range, dict[str, Array]]
    each_model: bool
    progress: Mapping[range, Progress]

    def __call__(self, fold: range) -> tuple[Forecasts, list[str]]:
        """Return the fold's forecasts, and the description of each baseline as fitted for it."""
        settings, progress = self.settings, self.progress.get(fold, SILENT)
        past = to_panel(self.table, settings).known_at(fold.start)
        fitted = [baseline.fit(past, FitContext(settings)) for baseline in self.baselines]
        known = past.table
        del past  # frees memory for the fit
        model = fit_model(known, settings, self.checkpoints, progress, keep_all=self.each_model)
        panel, of_rivals = to_panel(self.table, settings), self.of_rivals.get(fold, {})
        forecasts = replay(model, panel, fold, fitted, of_rivals, self.each_model)
        return forecasts, [one.description for one in fitted]


def _fold_rows(
    panel: Panel, fold: range, data: DataSettings
) -> tuple[Queries, OutputRows, pd.DataFrame]:
    """Return a fold's queries, its output rows, and the known covariates of those.

    They cover each series that is active at an origin or has actuals after it. Only the active
    ones are in the sums of groups, as including the others would leak the future.
    """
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
    return queries, *OutputRows.of(panel, queries, data.timezone, *masks).with_observations(panel)


def replay(
    model: TrainedModel,
    panel: Panel,
    fold: range,
    baselines: Sequence[Model] = (),
    of_rivals: Mapping[str, Array] = {},
    each_model: bool = False,
) -> Forecasts:
    """Forecast a fold beside the baselines, the rivals and, if asked, each blended model."""
    layout = Layout(panel, model.settings)
    queries, rows, inputs = _fold_rows(panel, fold, model.settings.data)
    ways, forecasts = both_ways(panel, queries), {}
    blend, parts = model.predict_with_parts(panel, Queries.joined([*ways.values()]))
    # The queries with future covariates come first, so the rows' numbers hold for the parts too.
    medians = {kind: part.median[rows.queries] for kind, part in parts.items() if each_model}
    del parts
    for way, answer in blend.cut(ways).items():
        tabulation = Tabulation.of(model, panel, ways[way], answer, rows, layout.levels)
        forecasts[way] = Tables(tabulation.steps(), tabulation.totals(layout.total_steps))

    idle = [one for one in model.models if each_model and one.kind not in medians]
    for one in (*idle, *baselines):
        medians[one.kind] = one.predict(panel, queries).median[rows.queries]
    others = pd.DataFrame({**medians, **of_rivals}).rename(columns=model_column)
    if each_model or of_rivals:  # otherwise only the series' rows are read, which come first
        others = tabulation.with_group_sums(others)
    steps, totals = forecasts[WITH_FUTURE]
    steps = steps.join(inputs.rename(columns=layout.inputs)).join(others)
    return forecasts | {WITH_FUTURE: Tables(steps, totals)}
