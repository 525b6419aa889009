"""A model as a folder of two files, with no pickle. docs/models.md gives the format."""

import io
import json
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ridecast.base.errors import RidecastError, require
from ridecast.base.files import digest, to_json
from ridecast.base.settings import Settings
from ridecast.features.encoding import encoding_from_json
from ridecast.features.experience import Experience
from ridecast.forecasting.intervals import Calibration
from ridecast.forecasting.model import Curves, Model
from ridecast.nn import Network

FORMAT_VERSION = 1
# Fields newer than the format, and the sections that they belong to. They are saved at the top
# level, where an earlier release passes over them.
OPTIONAL_KEYS = {"calendar": "experience", "centered_regression": "encoding"}


def model_files(model: Model) -> dict[str, bytes]:
    description, weights = _parts(model)
    sealed = description | {"model_id": _seal(description, weights)}
    return {"weights.npz": weights, "model.json": to_json(sealed)}


@lru_cache(4)
def model_id(model: Model) -> str:
    return _seal(*_parts(model))


def _seal(description: dict[str, Any], weights: bytes) -> str:
    return digest(to_json(description) + weights)


def _parts(model: Model) -> tuple[dict[str, Any], bytes]:
    """Return the description and the weights. A loaded model keeps its own, and so its id."""
    if model.loaded_from:
        return model.loaded_from
    layers = {f"layer_{i}": w for i, w in enumerate(model.network.matrices(model.weights))}
    np.savez(weights := io.BytesIO(), allow_pickle=False, **layers)
    description: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "data_hash": model.data_hash,
        "config": asdict(model.settings),
        "encoding": asdict(model.encoding),
        "experience": asdict(model.experience),
        "calibration": {name: asdict(one) for name, one in model.calibration.items()},
        "curves": vars(model.curves),
    }
    for key, section in OPTIONAL_KEYS.items():
        if value := description[section].pop(key, None):
            description[key] = value
    return description, weights.getvalue()


def require_room(folder: Path) -> None:
    """A model's folder is replaced whole, which must never take other files with it."""
    is_own = folder.is_dir() and {path.name for path in folder.iterdir()} <= {
        "model.json",
        "weights.npz",
    }
    require(
        is_own or not folder.exists(),
        f"{folder} holds other things than a model: name a new folder",
    )


def load_model(folder: Path) -> Model:
    try:
        return _read(folder)
    except RidecastError:
        raise
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise RidecastError(f"{folder} is not a whole model: {error}") from None


def _read(folder: Path) -> Model:
    description = (folder / "model.json").read_bytes()
    saved = json.loads(description)
    version = saved["format_version"]
    require(
        version <= FORMAT_VERSION, f"{folder} has format {version}: upgrade ridecast to open it"
    )

    weights, seal = (folder / "weights.npz").read_bytes(), saved.pop("model_id")
    if description != (folder / "model.json").read_bytes():  # a pipeline has just replaced it
        return _read(folder)
    require(
        seal == _seal(saved, weights),
        f"{folder} is not a whole model: its files were changed or cut short after it was saved",
    )

    sections = saved | {
        section: saved[section] | {key: saved[key]}
        for key, section in OPTIONAL_KEYS.items()
        if key in saved
    }
    settings = Settings.from_json(saved["config"])
    design = settings.model
    with np.load(io.BytesIO(weights)) as file:
        layers = [file[f"layer_{index}"] for index in range(len(design.hidden) + 1)]
    network = Network(design, layers[0].shape[2] - design.bias, layers[-1].shape[1])
    model = Model(
        settings,
        saved["data_hash"],
        encoding_from_json(sections["encoding"]),
        Experience.from_json(sections["experience"]),
        network,
        network.flatten(layers),
        Curves(**saved["curves"]),
        {name: Calibration(**one) for name, one in saved["calibration"].items()},
    )
    object.__setattr__(model, "loaded_from", (saved, weights))
    return model
