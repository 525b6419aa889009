"""What a held-out period teaches: the blend's weights, each model's error, and the calibration."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ridecast.forecasting.blend import BlendWeights, Evidence, blended
from ridecast.forecasting.calibration import WITH_FUTURE, Calibration
from ridecast.forecasting.quantities.held_out_rows import HeldOutRows
from ridecast.models.distribution import Distribution
from ridecast.models.metrics import Errors
from ridecast.models.protocol import Model
from ridecast.nn import Array


@dataclass(frozen=True)
class ModelScore:
    """One model's part in a blend."""

    title: str
    mae: float  # of this model alone, on the held-out rows
    weight: float  # its mean over those rows, and 0 if the model was left out


@dataclass(frozen=True)
class HoldoutFit:
    """All that is fitted on held-out rows, and not on those that the models were trained on."""

    weights: BlendWeights
    scores: dict[str, ModelScore]  # by kind
    calibrations: dict[str, Calibration]

    @classmethod
    def of(
        cls,
        models: Sequence[Model],
        answers: dict[str, list[Distribution]],
        held_out: HeldOutRows,
        prior: Array,
    ) -> tuple[Self, Distribution]:
        """Learn from each model's answers, with and perhaps without future covariates.

        Also return the blend's forecast of those rows, each with weights from before its cut-off.
        """
        rows, actual, series = held_out.rows, held_out.actual, held_out.series
        medians = np.array([answer.median for answer in answers[WITH_FUTURE]])
        weights = BlendWeights.equal(1)
        back_then = weights.of_rows(series, rows)
        if len(models) > 1:
            evidence = Evidence(medians, actual, rows, prior, held_out.steps_per_day)
            weights = evidence.weights(series).pruned(rows.lead_groups)
            back_then = evidence.weights_as_of_then(series)
        shares = weights.of_rows(series, rows).mean(axis=0)
        trust = float(shares @ [model.is_pretrained for model in models])

        forecasts = {way: blended(models, each, back_then, rows) for way, each in answers.items()}
        scores = {
            model.kind: ModelScore(model.title, Errors(actual, median).mae, float(share))
            for model, median, share in zip(models, medians, shares, strict=True)
        }
        calibrations = {
            way: Calibration.measure(one, held_out, trust) for way, one in forecasts.items()
        }
        return cls(weights, scores, calibrations), forecasts[WITH_FUTURE]
