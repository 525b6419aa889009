"""Fitting a final model: a trial fit that holds out the newest rows, then a refit on all."""

from dataclasses import replace
from itertools import compress
from pathlib import Path

from ridecast.features.sampling import holdout_queries
from ridecast.features.training_ranges import TrainingRanges
from ridecast.forecasting.blend import BlendRows, predict_each, prior_weights, skip_stock_outs
from ridecast.forecasting.calibration import WITH_FUTURE, both_ways
from ridecast.forecasting.holdout import HoldoutFit
from ridecast.forecasting.layout import Layout
from ridecast.forecasting.quantities.groups import group_codes
from ridecast.forecasting.quantities.held_out_rows import HeldOutRows
from ridecast.forecasting.quantities.recent_demand import RecentDemand
from ridecast.forecasting.quantities.reconciliation import Reconciliation
from ridecast.forecasting.trained_model import TrainedModel
from ridecast.models.progress import SILENT, Progress
from ridecast.models.protocol import FitContext, model_class
from ridecast.series.periods import holdout_period, to_panel
from ridecast.series.queries import Queries
from ridecast.series.table import Table
from ridecast.settings.run import Settings


def fit_model(
    table: Table,
    settings: Settings,
    checkpoints: Path | None = None,
    progress: Progress = SILENT,
    keep_all: bool = False,
) -> TrainedModel:
    """Fit the models, weigh and calibrate them on the newest rows held out, and refit on all.

    A model that earns no weight is left out of the refit, unless `keep_all` is set.
    """
    settings = replace(settings, features=replace(settings.features, fit_on_all_rows=False))
    panel, classes = to_panel(table, settings), list(map(model_class, settings.models))
    Layout(panel, settings)  # refuses bad totals or groups before the long training
    period = holdout_period(panel, settings)
    holdout, context = holdout_queries(panel, period), FitContext(settings, checkpoints=checkpoints)
    past = panel.known_at(period.start)
    trials = [
        one.fit(past, replace(context, holdout=(panel, holdout), progress=part))
        for one, part in progress.part(0, 0.5).over(classes)
    ]

    ways = both_ways(panel, holdout)
    each = [one.cut(ways) for one in predict_each(trials, panel, Queries.joined([*ways.values()]))]
    held_out = HeldOutRows(
        BlendRows.of(panel, holdout, trials),
        RecentDemand.of(panel, holdout),
        holdout.actuals(panel),
        panel.grid.times(holdout.steps).to_numpy(),
        panel.series,
        group_codes(panel, settings.forecast),
        panel.grid.per_day,
    )
    answers = {way: [one[way] for one in each] for way in ways}
    holdout_fit, forecast = HoldoutFit.of(trials, answers, held_out, prior_weights(trials, past))

    past = panel.known_at(panel.end + panel.delay)
    is_kept = holdout_fit.weights.is_used | skip_stock_outs(trials) | keep_all
    models = [
        one.fit(past, replace(context, trial=one, progress=part))
        for one, part in progress.part(0.55, 1).over(list(compress(trials, is_kept)))
    ]
    holdout_fit = replace(holdout_fit, weights=holdout_fit.weights.of_models(is_kept))
    ranges = TrainingRanges.of(past, settings)
    model = TrainedModel.of(settings, table.hash, models, ranges, holdout_fit)
    if not Reconciliation.applies(panel, settings):
        return model
    calibrated = model.calibrations[WITH_FUTURE].apply(
        forecast, held_out.rows.lead_groups, held_out.recent
    )
    reconciliation = Reconciliation.fit(panel, holdout, calibrated.moments()[0], settings)
    return replace(model, reconciliation=reconciliation)
