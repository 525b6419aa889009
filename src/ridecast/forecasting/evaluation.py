"""Scoring a network that was fitted on the training period, in each period of the split."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ridecast.features.dataset import Dataset
from ridecast.forecasting.calibration import WITH_FUTURE, WITHOUT_FUTURE, Calibration
from ridecast.forecasting.trained_model import TrainedModel
from ridecast.models.metrics import Errors
from ridecast.models.network import NeuralNetwork
from ridecast.nn import Array
from ridecast.settings.run import Settings

METRICS = ("mae", "rmse", "mse_scaled")

Metrics = dict[str, dict[str, Any]]  # by period, as in reports/metrics.json


@dataclass(frozen=True)
class Evaluation:
    network: NeuralNetwork
    model: TrainedModel  # that network, calibrated on the validation rows
    dataset: Dataset
    forecasts: dict[str, Array]  # for the rows of each period

    @classmethod
    def of(cls, network: NeuralNetwork, dataset: Dataset, settings: Settings) -> Self:
        answers = {name: network.predict_rows(rows) for name, rows in dataset.parts.items()}
        held_out = {WITH_FUTURE: answers["valid"]} if "valid" in answers else {}
        if dataset.without_future:
            held_out[WITHOUT_FUTURE] = network.predict_rows(dataset.without_future)
        calibrations = {
            way: Calibration.measure(
                one, dataset.parts["valid"].actual, dataset.parts["valid"].times
            )
            for way, one in held_out.items()
        }
        settings = replace(settings, forecast=replace(settings.forecast, models=(network.kind,)))
        model = TrainedModel(settings, dataset.data_hash, (network,), dataset.ranges, calibrations)
        return cls(network, model, dataset, {name: one.median for name, one in answers.items()})

    def errors(self, period: str) -> Errors:
        rows, variances = self.dataset.parts[period], np.array(self.dataset.variances)
        return Errors(rows.actual, self.forecasts[period], variance=variances[rows.series])

    @cached_property
    def metrics(self) -> Metrics:
        """Each period's errors over all series and, where there are several, for each of them."""
        metrics, names = {}, self.dataset.series
        for period, rows in self.dataset.parts.items():
            metrics[period] = (errors := self.errors(period)).scores(*METRICS)
            if len(names) > 1:
                scores = errors.scores_by(rows.series, *METRICS)[list(METRICS)]
                metrics[period]["by_series"] = scores.rename(names.__getitem__).to_dict("index")
        return metrics
