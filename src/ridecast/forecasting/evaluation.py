"""How far a model's predictions lie from what happened, in each period of the split."""

from typing import Any

import numpy as np

from ridecast.features.dataset import Dataset
from ridecast.forecasting.model import Model
from ridecast.nn import Array

Metrics = dict[str, dict[str, Any]]


def predict_parts(model: Model, dataset: Dataset) -> dict[str, Array]:
    return {name: model.estimate(rows).forecast for name, rows in dataset.parts.items()}


def score(predictions: dict[str, Array], dataset: Dataset) -> Metrics:
    """Each part's errors over all series and, where there are several, for each as well."""
    metrics: Metrics = {}
    for name, rows in dataset.parts.items():
        errors = predictions[name] - rows.actual
        variances = np.array(dataset.variances)[rows.series]
        metrics[name] = _summarise(errors, variances)
        if len(dataset.series) > 1:
            masks = {dataset.series[i]: rows.series == i for i in np.unique(rows.series)}
            metrics[name]["by_series"] = {
                series: _summarise(errors[mask], variances[mask]) for series, mask in masks.items()
            }
    return metrics


def _summarise(errors: Array, variances: Array) -> dict[str, Any]:
    squared = np.square(errors)
    return {
        "mae": float(np.abs(errors).mean()),
        "rmse": float(np.sqrt(squared.mean())),
        "mse_scaled": float((squared / variances).mean()),
    }
