"""Scoring the models that were fitted on the training period, in each period of the split."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ridecast.features.dataset import VALID_WITHOUT_FUTURE, Dataset
from ridecast.forecasting.blend import BlendWeights, blended
from ridecast.forecasting.calibration import WITH_FUTURE, WITHOUT_FUTURE
from ridecast.forecasting.holdout import HoldoutFit
from ridecast.forecasting.prepared import Prepared
from ridecast.forecasting.quantities.held_out_rows import HeldOutRows
from ridecast.forecasting.trained_model import TrainedModel
from ridecast.models.metrics import Errors
from ridecast.models.network import NeuralNetwork
from ridecast.models.protocol import Model
from ridecast.nn import Array
from ridecast.settings.run import Settings

METRICS = ("mae", "rmse", "mse_scaled")
WAYS = {"valid": WITH_FUTURE, VALID_WITHOUT_FUTURE: WITHOUT_FUTURE}

Metrics = dict[str, dict[str, Any]]  # by period, as in reports/metrics.json


@dataclass(frozen=True)
class Evaluation:
    network: NeuralNetwork
    model: TrainedModel  # the chosen models, weighed and calibrated on the validation rows
    dataset: Dataset
    forecasts: dict[str, Array]  # of the blend, for the rows of each period
    alone: dict[str, dict[str, Array]]  # the same of each kind of model, the network included

    @classmethod
    def of(cls, network: NeuralNetwork, prepared: Prepared, settings: Settings) -> Self:
        """Blend a network with the other models. If it was not chosen, it gets no weight."""
        dataset, kinds = prepared.dataset, settings.models
        rows, fitted = prepared.rows.cut(dataset.scored), dict[str, Model]({network.kind: network})
        answers = {
            network.kind: {k: network.predict_rows(one) for k, one in dataset.scored.items()}
        }
        for model, answer in zip(prepared.others, prepared.answers, strict=True):
            fitted[model.kind], answers[model.kind] = model, answer.cut(dataset.scored)
        models = [fitted[kind] for kind in kinds]
        chosen = {name: [answers[kind][name] for kind in kinds] for name in rows}

        holdout_fit = HoldoutFit(BlendWeights((), prepared.prior[None, None]), {}, {})
        forecasts = {}
        if valid := dataset.parts.get("valid"):
            per_day = dataset.ranges.grid.per_day
            held_out = HeldOutRows(
                *(rows["valid"], prepared.recent, valid.actual, valid.times),
                *(tuple(dataset.series), prepared.groups, per_day),
            )
            by_way = {way: chosen[name] for name, way in WAYS.items() if name in chosen}
            holdout_fit, forecasts["valid"] = HoldoutFit.of(
                models, by_way, held_out, prepared.prior
            )
        for name in dataset.parts.keys() - forecasts.keys():
            weights = holdout_fit.weights.of_rows(dataset.series, rows[name])
            forecasts[name] = blended(models, chosen[name], weights, rows[name])

        if network.kind not in kinds:
            models, holdout_fit = (
                [*models, network],
                replace(holdout_fit, weights=holdout_fit.weights.with_idle()),
            )
        return cls(
            network,
            TrainedModel.of(settings, dataset.data_hash, models, dataset.ranges, holdout_fit),
            dataset,
            {name: forecasts[name].median for name in dataset.parts},
            {
                kind: {name: one[name].median for name in dataset.parts}
                for kind, one in answers.items()
            },
        )

    def errors(self, period: str, kind: str = "") -> Errors:
        """Return the blend's errors in a period, or those of one kind of model alone."""
        rows, variances = self.dataset.parts[period], np.array(self.dataset.variances)
        forecast = self.alone[kind][period] if kind else self.forecasts[period]
        return Errors(rows.actual, forecast, variance=variances[rows.series])

    @cached_property
    def metrics(self) -> Metrics:
        """Each period's errors, also by series and by model where there are several."""
        metrics, names = {}, self.dataset.series
        for period, rows in self.dataset.parts.items():
            metrics[period] = (errors := self.errors(period)).scores(*METRICS)
            if len(names) > 1:
                scores = errors.scores_by(rows.series, *METRICS)[list(METRICS)]
                metrics[period]["by_series"] = scores.rename(names.__getitem__).to_dict("index")
            if len(self.alone) > 1:
                by_model = {kind: self.errors(period, kind).scores("mae") for kind in self.alone}
                metrics[period]["by_model"] = by_model
        return metrics
