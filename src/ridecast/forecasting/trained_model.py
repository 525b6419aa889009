"""What users save, load and forecast with: fitted models, their settings and their calibration."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Self

from ridecast.features.covariates import Closures
from ridecast.features.history_encoding import DAYS_READ
from ridecast.features.training_ranges import TrainingRanges
from ridecast.forecasting.blend import (
    BlendRows,
    BlendWeights,
    blended,
    predict_each,
    skip_stock_outs,
)
from ridecast.forecasting.calibration import WITH_FUTURE, WITHOUT_FUTURE, Calibration
from ridecast.forecasting.holdout import HoldoutFit, ModelScore
from ridecast.forecasting.model_file import BLEND_WEIGHTS, ModelFile
from ridecast.forecasting.quantities.reconciliation import Reconciliation
from ridecast.models.distribution import Distribution
from ridecast.models.network import NeuralNetwork
from ridecast.models.protocol import Model
from ridecast.series.panel import Panel
from ridecast.series.queries import Queries
from ridecast.settings.errors import RidecastError, require
from ridecast.settings.run import Settings
from ridecast.system.files import from_json
lazy from ridecast.display import summaries

OF_SUMS = "of_sums"  # the name under which the model that forecasts groups directly is stored


@dataclass(frozen=True, eq=False, repr=False)
class TrainedModel:
    settings: Settings
    data_hash: str
    models: tuple[Model, ...]  # whose answers are blended
    ranges: TrainingRanges
    weights: BlendWeights
    scores: dict[str, ModelScore]  # by kind, also of the models that earned no weight
    calibrations: dict[str, Calibration]  # like the scores, empty if no rows were held out
    reconciliation: Reconciliation | None = None

    def __repr__(self) -> str:
        return f"<{summaries.model_title(self.settings, self.ranges)}>"

    def _repr_html_(self) -> str:
        scores = [asdict(one) for one in self.scores.values()]
        held_out = vars(self.calibrations[WITH_FUTURE]) if self.calibrations else None
        return summaries.model_html(self.settings, self.ranges, scores, held_out)

    @classmethod
    def of(
        cls,
        settings: Settings,
        data_hash: str,
        models: Sequence[Model],
        ranges: TrainingRanges,
        holdout_fit: HoldoutFit,
    ) -> Self:
        columns = {
            one.column
            for model in compress(models, holdout_fit.weights.is_used)
            for one in model.inputs
        }
        if columns.isdisjoint(ranges.usually_known):  # no forecast should ask for what is not read
            ranges = replace(ranges, usually_known=[])
        return cls(settings, data_hash, tuple(models), ranges, **vars(holdout_fit))

    @property
    def used_models(self) -> list[Model]:
        """The models that have a weight. Any others cost nothing in a forecast."""
        return list(compress(self.models, self.weights.is_used))

    @property
    def network(self) -> NeuralNetwork:
        """The network that was trained on the user's table, which every training run holds."""
        return next(model for model in self.models if isinstance(model, NeuralNetwork))

    @property
    def closures(self) -> Closures:
        return {**model.closures for model in self.used_models}

    @cached_property
    def steps_needed(self) -> int:
        """The length of history below which forecasts get clearly worse."""
        return max(model.steps_needed(self.ranges.grid) for model in self.used_models)

    @cached_property
    def steps_read(self) -> int | None:
        """How much of the newest history a forecast reads, or None if it may read all of it."""
        grid, of_sums = self.ranges.grid, [self.reconciliation.model] if self.reconciliation else []
        lengths = [model.steps_read(grid) for model in (*self.models, *of_sums)]
        if None in lengths or not self.ranges.first_times:  # an older model keeps its numbers
            return None
        return max(*filter(None, lengths), grid.steps_in(DAYS_READ))

    def predict(self, panel: Panel, queries: Queries) -> Distribution:
        """Answer queries, with intervals that are not yet calibrated."""
        return self.predict_with_parts(panel, queries)[0]

    def predict_with_parts(
        self, panel: Panel, queries: Queries
    ) -> tuple[Distribution, dict[str, Distribution]]:
        """Return the blend's answer, and by kind the answer of each model that went into it."""
        rows = BlendRows.of(panel, queries, self.models)
        is_run = self.weights.is_used | skip_stock_outs(self.models) & rows.follows_stock_out.any()
        models = list(compress(self.models, is_run))
        weights = self.weights.of_models(is_run).of_rows(panel.series, rows)
        answers = predict_each(models, panel, queries)
        parts = {model.kind: answer for model, answer in zip(models, answers, strict=True)}
        return blended(models, answers, weights, rows), parts

    def calibration(self, *, with_future: bool) -> Calibration:
        """Return the calibration for forecasts made with, or without, future covariates."""
        require(
            self.calibrations,
            "this model had no validation rows, so it has no intervals: use the final model",
        )
        usual = self.calibrations[WITH_FUTURE]
        return usual if with_future else self.calibrations.get(WITHOUT_FUTURE, usual)

    @cached_property
    def stored(self) -> ModelFile:
        scores = {kind: asdict(one) for kind, one in self.scores.items()}
        description = {
            "data_hash": self.data_hash,
            "config": asdict(self.settings),
            "training_ranges": asdict(self.ranges),
            "calibration": {name: asdict(one) for name, one in self.calibrations.items()},
            "blend": {"series": self.weights.series, "scores": scores},
        }
        models = {model.kind: model for model in self.models}
        if self.reconciliation:
            description["reconciliation"] = rest = dict(vars(self.reconciliation))
            models[OF_SUMS] = rest.pop("model")
        return ModelFile.of(models, description, {BLEND_WEIGHTS: self.weights.values})

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            return cls._from_stored(ModelFile.read(folder))
        except RidecastError:
            raise
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise RidecastError(f"{folder} is not a whole model: {error}") from None

    @classmethod
    def _from_stored(cls, stored: ModelFile) -> Self:
        saved, arrays = stored.contents
        named = stored.models(settings := from_json(Settings, saved["config"]))
        of_sums, models = named.pop(OF_SUMS, None), tuple(named.values())
        ranges = from_json(TrainingRanges, saved["training_ranges"])
        calibrations = from_json(dict[str, Calibration], saved["calibration"])
        weights = BlendWeights(tuple(saved["blend"]["series"]), arrays[BLEND_WEIGHTS])
        scores = from_json(dict[str, ModelScore], saved["blend"]["scores"])
        model = cls(settings, saved["data_hash"], models, ranges, weights, scores, calibrations)
        if of_sums:
            model = replace(
                model, reconciliation=Reconciliation(of_sums, **saved["reconciliation"])
            )
        vars(model)["stored"] = stored
        return model
