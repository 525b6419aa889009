"""A saved model: two checksummed files, with no pickle. docs/models.md gives the format."""

import io
import json
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from ridecast.settings.errors import require
from ridecast.settings.run import Settings
from ridecast.settings.spans import spell
from ridecast.system.files import digest, from_json, to_json

FORMAT_VERSION = 2
DESCRIPTION, WEIGHTS = "model.json", "weights.npz"


@dataclass(frozen=True)
class ModelFile:
    """The stored form of a model. It is never rewritten, so that a model keeps its id."""

    description: dict[str, Any]
    weights: bytes

    @cached_property
    def id(self) -> str:
        return digest(to_json(self.description) + self.weights)

    def files(self) -> dict[str, bytes]:
        sealed = self.description | {"model_id": self.id}
        return {WEIGHTS: self.weights, DESCRIPTION: to_json(sealed)}

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Read the files, and refuse any that are of a newer format or do not match their id."""
        text = (folder / DESCRIPTION).read_bytes()
        version = (description := json.loads(text))["format_version"]
        require(
            version <= FORMAT_VERSION, f"{folder} has format {version}: upgrade ridecast to open it"
        )
        weights, stated_id = (folder / WEIGHTS).read_bytes(), description.pop("model_id")
        if text != (folder / DESCRIPTION).read_bytes():  # a pipeline has just replaced the model
            return cls.read(folder)
        stored = cls(description, weights)
        require(
            stored.id == stated_id,
            f"{folder} is not a whole model: its files were changed or cut short after saving",
        )
        return stored

    def contents(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the description and the arrays, migrated to the present format."""
        with np.load(io.BytesIO(self.weights)) as file:
            contents = self.description, dict(file)
        for version in range(self.description["format_version"], FORMAT_VERSION):
            contents = MIGRATIONS[version](*contents)
        return contents


def require_model_folder(folder: Path) -> None:
    """Refuse to save over a folder that holds other files, as it is replaced whole."""
    is_own = folder.is_dir() and {path.name for path in folder.iterdir()} <= {DESCRIPTION, WEIGHTS}
    require(
        is_own or not folder.exists(),
        f"{folder} holds other things than a model: name a new folder",
    )


def _from_format_1(
    saved: dict[str, Any], arrays: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Migrate a saved model from format 1, which held a single network, to format 2."""
    settings = from_json(Settings, saved["config"])
    encoding = saved["encoding"] | {"country": settings.country_in_use, "inputs": []}
    if settings.features.history:
        encoding["half_lives"] = saved["config"]["features"]["half_lives"]
        encoding["centered_regression"] = saved.get("centered_regression", False)
    seen = saved["experience"]
    ranges = {key: seen[key] for key in ("last_time", "targets", "ranges", "levels")} | {
        "step": spell(timedelta(seconds=seen["step_seconds"])),
        "usually_known": seen["expected"],
        "calendar": saved.get("calendar"),
    }
    return saved | {
        "training_ranges": ranges,
        "models": [{"kind": "network", "state": {"encoding": encoding, "curves": saved["curves"]}}],
    }, {f"network.{name}": array for name, array in arrays.items()}


MIGRATIONS = {1: _from_format_1}  # each from its format to the next
