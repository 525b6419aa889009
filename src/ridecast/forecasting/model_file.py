"""A saved model: checksummed files, with no pickle. docs/models.md gives the format."""

import io
import json
import re
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from ridecast.forecasting.blend import BlendWeights
from ridecast.forecasting.quantities.dependence import prior_shares
from ridecast.models.protocol import Model, model_class
from ridecast.settings.errors import require
from ridecast.settings.run import Settings
from ridecast.settings.spans import spell
from ridecast.system.files import digest, from_json, to_json, to_npz

FORMAT_VERSION = 3
DESCRIPTION, WEIGHTS = "model.json", "weights.npz"
BLEND_WEIGHTS = "blend"  # an array in that file
SHARED = "shared"  # the folder of the files that many models have alike, each named by its hash


@dataclass(frozen=True)
class ModelFile:
    """The stored form of a model. It is never rewritten, so that a model keeps its id."""

    description: dict[str, Any]
    weights: bytes
    shared: dict[str, bytes]  # by path in the model's folder

    @classmethod
    def of(
        cls, models: dict[str, Model], description: dict[str, Any], arrays: dict[str, Any]
    ) -> Self:
        """Store the models' states by name, beside a description. Bytes become shared files."""
        entries, files = [], {}
        for name, model in models.items():
            plain = {}
            for key, value in model.state().items():
                if isinstance(value, np.ndarray):
                    arrays = arrays | {f"{name}.{key}": value}
                elif isinstance(value, bytes):
                    files[f"{name}.{key}"] = value
                else:
                    plain[key] = value.item() if isinstance(value, np.generic) else value
            entries += [{"name": name, "kind": model.kind, "state": plain}]
        paths = {name: _shared_path(content) for name, content in files.items()}
        whole = {
            "format_version": FORMAT_VERSION,
            **description,
            "models": entries,
            "shared": paths,
        }
        return cls(whole, to_npz(arrays), {paths[name]: content for name, content in files.items()})

    def models(self, settings: Settings) -> dict[str, Model]:
        (saved, arrays), models = self.contents, {}
        for entry in saved["models"]:
            prefix = f"{entry['name']}."
            own = {k.removeprefix(prefix): one for k, one in arrays.items() if k.startswith(prefix)}
            state = entry["state"] | own
            models[entry["name"]] = model_class(entry["kind"]).from_state(state, settings)
        return models

    @cached_property
    def id(self) -> str:
        return digest(to_json(self.description) + self.weights)

    def files(self) -> dict[str, bytes]:
        sealed = self.description | {"model_id": self.id}
        return {WEIGHTS: self.weights, DESCRIPTION: to_json(sealed), **self.shared}

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Read the files, and refuse any that are of a newer format or do not match their id."""
        text = (folder / DESCRIPTION).read_bytes()
        version = (description := json.loads(text))["format_version"]
        require(
            version <= FORMAT_VERSION, f"{folder} has format {version}: upgrade ridecast to open it"
        )
        weights, stated_id = (folder / WEIGHTS).read_bytes(), description.pop("model_id")
        files = {
            path: folder / SHARED / Path(path).name
            for path in description.get("shared", {}).values()
        }
        shared = {path: file.read_bytes() for path, file in files.items() if file.exists()}
        if text != (folder / DESCRIPTION).read_bytes():  # a pipeline has just replaced the model
            return cls.read(folder)
        require(
            shared.keys() == files.keys(),
            f"{folder} lacks files of its folder {SHARED}. A sweep keeps those once, in its parent "
            "run: copy them from there, or name the model by its run's id",
        )
        stored = cls(description, weights, shared)
        require(
            stored.id == stated_id and list(shared) == list(map(_shared_path, shared.values())),
            f"{folder} is not a whole model: its files were changed or cut short after saving",
        )
        return stored

    @cached_property
    def contents(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The description, and the arrays and shared files by name, in the present format."""
        with np.load(io.BytesIO(self.weights)) as file:
            shared = {
                name: self.shared[at] for name, at in self.description.get("shared", {}).items()
            }
            contents = self.description, dict(file) | shared
        for version in range(self.description["format_version"], FORMAT_VERSION):
            contents = MIGRATIONS[version](*contents)
        return contents


def require_model_folder(folder: Path) -> None:
    """Refuse to save over a folder that holds other files, as it is replaced whole."""
    is_own = folder.is_dir() and {path.name for path in folder.iterdir()} <= {
        DESCRIPTION,
        WEIGHTS,
        SHARED,
    }
    is_own = is_own and all(
        re.fullmatch("[0-9a-f]{64}", one.name) for one in folder.glob(f"{SHARED}/*")
    )
    require(
        is_own or not folder.exists(),
        f"{folder} holds other things than a model: name a new folder",
    )


def _shared_path(content: bytes) -> str:
    return f"{SHARED}/{digest(content)}"


def _from_format_1(
    saved: dict[str, Any], arrays: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Migrate a saved model from format 1, which held a single network, to format 2."""
    config = saved["config"] | {"forecast": saved["config"]["forecast"] | {"models": ["network"]}}
    settings = from_json(Settings, config)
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
        "config": config,
        "training_ranges": ranges,
        "models": [{"kind": "network", "state": {"encoding": encoding, "curves": saved["curves"]}}],
    }, {f"network.{name}": array for name, array in arrays.items()}


def _from_format_2(
    saved: dict[str, Any], arrays: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Migrate a saved model from format 2, whose models counted equally, to format 3."""
    weights = BlendWeights.equal(len(saved["models"])).values
    calibrations = {way: dict(one) for way, one in saved["calibration"].items()}
    for one in calibrations.values():
        # Its total had intervals of its own, narrower as far as the series' errors cancel.
        narrowing = one.pop("total_factors")[0] / (one["factors"][0] or 1)
        one["shares"] = prior_shares(0, min(narrowing**2, 1)).tolist()
    return saved | {
        "models": [entry | {"name": entry["kind"]} for entry in saved["models"]],
        "calibration": calibrations,
        "blend": {"series": [], "scores": {}},
    }, arrays | {BLEND_WEIGHTS: weights}


MIGRATIONS = {1: _from_format_1, 2: _from_format_2}  # each from its format to the next
