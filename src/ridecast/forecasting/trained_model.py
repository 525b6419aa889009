"""What users save, load and forecast with: fitted models, their settings and their calibration."""

from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from ridecast.features.training_ranges import TrainingRanges
from ridecast.forecasting.calibration import WITH_FUTURE, WITHOUT_FUTURE, Calibration
from ridecast.forecasting.model_file import FORMAT_VERSION, ModelFile
from ridecast.models.distribution import Distribution
from ridecast.models.protocol import Model, average_forecast, model_class
from ridecast.series.panel import Panel
from ridecast.series.queries import Queries
from ridecast.settings.errors import RidecastError, require
from ridecast.settings.run import Settings
from ridecast.system.files import from_json, to_npz


@dataclass(frozen=True, eq=False, repr=False)
class TrainedModel:
    settings: Settings
    data_hash: str
    models: tuple[Model, ...]  # whose answers are averaged
    ranges: TrainingRanges
    calibrations: dict[str, Calibration]  # empty if no rows were held out

    def predict(self, panel: Panel, queries: Queries) -> Distribution:
        """Answer queries, with intervals that are not yet calibrated."""
        return average_forecast(self.models, panel, queries)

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
        models: list[dict[str, Any]] = []
        arrays: dict[str, Any] = {}
        for model in self.models:
            state = {
                key: value.item() if isinstance(value, np.generic) else value
                for key, value in model.state().items()
            }
            own = {key: value for key, value in state.items() if isinstance(value, np.ndarray)}
            arrays |= {f"{model.kind}.{key}": array for key, array in own.items()}
            models += [{"kind": model.kind, "state": {k: state[k] for k in state if k not in own}}]
        description = {
            "format_version": FORMAT_VERSION,
            "data_hash": self.data_hash,
            "config": asdict(self.settings),
            "training_ranges": asdict(self.ranges),
            "calibration": {name: asdict(one) for name, one in self.calibrations.items()},
            "models": models,
        }
        return ModelFile(description, to_npz(arrays))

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
        saved, arrays = stored.contents()
        settings, models = from_json(Settings, saved["config"]), []
        for entry in saved["models"]:
            prefix = f"{entry['kind']}."
            own = {k.removeprefix(prefix): one for k, one in arrays.items() if k.startswith(prefix)}
            models += [model_class(entry["kind"]).from_state(entry["state"] | own, settings)]
        ranges = from_json(TrainingRanges, saved["training_ranges"])
        calibrations = from_json(dict[str, Calibration], saved["calibration"])
        model = cls(settings, saved["data_hash"], tuple(models), ranges, calibrations)
        vars(model)["stored"] = stored
        return model
