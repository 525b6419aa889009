"""Fitting a final model: a trial fit that holds out the newest rows, then a refit on all."""

from dataclasses import replace
from pathlib import Path

from ridecast.features.sampling import queries_to_score
from ridecast.features.training_ranges import TrainingRanges
from ridecast.forecasting.calibration import Calibration, predict_both_ways
from ridecast.forecasting.trained_model import TrainedModel
from ridecast.models.protocol import FitContext, Model, model_class
from ridecast.series.panel import Panel
from ridecast.series.periods import holdout_period, to_panel
from ridecast.series.table import Table
from ridecast.settings.run import Settings


def fit_model(table: Table, settings: Settings, checkpoints: Path | None = None) -> TrainedModel:
    """Fit `forecast.models`, calibrate them on the newest rows held out, and refit on all."""
    settings = replace(settings, features=replace(settings.features, fit_on_all_rows=False))
    panel = to_panel(table, settings)
    period = holdout_period(panel, settings)
    holdout = queries_to_score(panel, "valid", period)
    context = FitContext(settings, checkpoints=checkpoints)
    trials = fit_each(panel.known_at(period.start), replace(context, holdout=(panel, holdout)))

    actual, times = holdout.actuals(panel), panel.grid.times(holdout.steps).to_numpy()
    answers = predict_both_ways(trials, panel, holdout)
    calibrations = {
        way: Calibration.measure(one, actual, times) for way, (_, one) in answers.items()
    }

    past = panel.known_at(panel.end + panel.delay)
    models = tuple(trial.fit(past, replace(context, trial=trial)) for trial in trials)
    ranges = TrainingRanges.of(past, settings)
    if not any(one.column in table.known for model in models for one in model.inputs):
        ranges = replace(ranges, usually_known=[])  # no forecast should ask for what is not read
    return TrainedModel(settings, table.hash, models, ranges, calibrations)


def fit_each(past: Panel, context: FitContext) -> tuple[Model, ...]:
    classes = [model_class(kind) for kind in context.settings.forecast.models]
    return tuple(one.fit(past, context) for one in classes)
