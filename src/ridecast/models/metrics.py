"""Every measure of a forecast's error. docs/forecasting.md and docs/pipeline.md define them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ridecast.features.windows import average, positive
from ridecast.models.distribution import BOUNDS, QUANTILE
from ridecast.nn import QUANTILES, Array
from ridecast.series.grid import Mask
from ridecast.series.panel import Panel

RESAMPLES = 2000
FEWEST_BLOCKS = 3


@dataclass(frozen=True)
class Errors:
    """Forecasts beside their actuals. A metric is the mean of one loss for each row."""

    actual: Array
    forecast: Array
    values: dict[str, Array] = field(default_factory=dict)  # the bounds, mean and quantiles by name
    naive_error: Array | float = np.nan  # for mase: `naive_errors` of each row's series
    variance: Array | float = np.nan  # for mse_scaled: that of each row's series

    def losses(self, metric: str) -> Array:
        """Return each row's loss under a metric, or NaN where it is undefined."""
        error = self.forecast - self.actual
        match metric:
            case "bias":
                return error
            case "mae":
                return np.abs(error)
            case "rmse":
                return error**2
            case "mase":
                return np.abs(error) / self.naive_error
            case "mse_scaled":
                return error**2 / self.variance
            case "mean_bias":
                return self.values["mean"] - self.actual
            case "pinball":
                five = [self.forecast, *(self.values[name] for name in BOUNDS)]
                return self._pinball(dict(zip(QUANTILES, five, strict=True)))
            case "quantile_loss":
                names = [name for name in self.values if name.startswith(QUANTILE)]
                asked = {float(name.removeprefix(QUANTILE)): self.values[name] for name in names}
                return self._pinball(asked) if asked else self.losses("pinball")
        lower, upper = (
            self.values[metric.replace("coverage", side)] for side in ("lower", "upper")
        )
        return np.where(
            self._is_certain_zero, np.nan, (lower <= self.actual) & (self.actual <= upper)
        )

    def _pinball(self, quantiles: dict[float, Array]) -> Array:
        losses = ((self.actual - q) * (p - (self.actual < q)) for p, q in quantiles.items())
        return np.asarray(sum(losses) / len(quantiles))

    @cached_property
    def _is_certain_zero(self) -> Mask:
        """Mask the zeros that were foreseen for certain, such as those of closed hours.

        Their 95% bounds and their mean are all but 0, beside the series' usual change. The bounds
        alone would not do, as those of a slow mover are 0 too.
        """
        scale = np.nan_to_num(self.naive_error)
        is_narrow = np.abs([self.values[name] for name in BOUNDS[-2:]]).max(axis=0) <= scale / 100
        return np.asarray((self.actual == 0) & is_narrow & (self.values["mean"] <= scale / 10))

    def scores(self, *metrics: str) -> dict[str, Any]:
        """Compute metrics over all rows. A metric that is undefined for every row is None."""
        losses = {metric: self.losses(metric) for metric in metrics}
        kept = {metric: values[~np.isnan(values)] for metric, values in losses.items()}
        return {
            m: float(_finish(m, values.mean())) if len(values) else None
            for m, values in kept.items()
        }

    def scores_by(self, groups: Any, *metrics: str) -> pd.DataFrame:
        """Compute the metrics and the number of `rows` in each group of a pandas `groupby`."""
        grouped = pd.DataFrame({metric: self.losses(metric) for metric in metrics}).groupby(groups)
        means = {str(metric): _finish(str(metric), mean) for metric, mean in grouped.mean().items()}
        return pd.DataFrame({"rows": grouped.size(), **means})

    @property
    def mae(self) -> float:
        return float(self.losses("mae").mean())


def _finish(metric: str, mean_loss: Any) -> Any:
    return mean_loss**0.5 if metric == "rmse" else mean_loss


def naive_errors(panel: Panel, end: int) -> Array:
    """Return each series' MASE scale: the mean absolute difference from the value a week earlier.

    Only the steps before `end` count.
    """
    week, target = panel.grid.week, panel.target[:, :end]
    return positive(average(np.abs(target[:, week:] - target[:, :-week]).T))


def gain(errors: Array, baseline: Array, block: int) -> dict[str, float | None]:
    """Compute the skill score, 1 - MAE / baseline MAE, with a 95% confidence interval.

    The arrays hold each origin's summed absolute error. Errors on neighbouring days are alike, so
    origins are resampled in blocks (Politis and Romano's circular block bootstrap).
    """
    count = len(errors)
    found: dict[str, float | None] = dict.fromkeys(["mae", "lower_95", "upper_95"])
    if baseline.any():
        found["mae"] = float(1 - errors.sum() / baseline.sum())
    if baseline.any() and count >= FEWEST_BLOCKS * block:
        spans = (np.arange(count)[:, None] + np.arange(block)) % count
        starts = np.random.default_rng(0).integers(count, size=(RESAMPLES, count // block))
        own, other = (sums[spans].sum(axis=1)[starts].sum(axis=1) for sums in (errors, baseline))
        lower, upper = np.quantile(1 - own[other > 0] / other[other > 0], [0.025, 0.975])
        found |= {"lower_95": float(lower), "upper_95": float(upper)}
    return found
