"""How far a model's predictions lie from what happened."""

from typing import Any

import numpy as np

from ridecast.base.errors import RidecastError
from ridecast.features.dataset import Dataset
from ridecast.forecasting.model import Model
from ridecast.nn import Array

Metrics = dict[str, dict[str, Any]]


def predict_parts(model: Model, dataset: Dataset) -> dict[str, Array]:
    predictions = {name: model.predict_encoded(rows.inputs) for name, rows in dataset.parts.items()}
    for name, values in predictions.items():
        broken = dataset.parts[name].times[~np.isfinite(values).all(axis=1)]
        if len(broken):
            raise RidecastError(
                f"the prediction for {broken[0].astype('datetime64[m]')} is not finite: "
                "look in that row for a value far outside the training range, or lower train.lr"
            )
    return predictions


def mean_absolute_error(predicted: Array, actual: Array) -> float:
    return float(np.abs(predicted - actual).mean())


def score(predictions: dict[str, Array], dataset: Dataset) -> Metrics:
    """Each part's errors over all targets and, where there are several, for each as well."""
    whole = np.concatenate([rows.actual for rows in dataset.parts.values()])
    variance = np.where(np.ptp(whole, axis=0) > 0, whole.var(axis=0, ddof=1), 1)
    targets = list(dataset.encoding.targets)

    metrics: Metrics = {}
    for name, rows in dataset.parts.items():
        predicted = predictions[name]
        metrics[name] = _errors(predicted, rows.actual, variance)
        if len(targets) > 1:
            columns = zip(targets, predicted.T, rows.actual.T, variance, strict=True)
            metrics[name]["by_target"] = {target: _errors(*rest) for target, *rest in columns}
    return metrics


def _errors(predicted: Array, actual: Array, variance: Array) -> dict[str, Any]:
    squared = np.square(predicted - actual)
    return {
        "mae": mean_absolute_error(predicted, actual),
        "rmse": float(np.sqrt(squared.mean())),
        "mse_scaled": float((squared / variance).mean()),
    }
