"""A model as a folder of two files, with no pickle. docs/pipeline.md gives the format."""

import io
import json
import zipfile
from dataclasses import asdict, fields
from pathlib import Path

import numpy as np

from ridecast.base.errors import RidecastError, require
from ridecast.base.files import to_json
from ridecast.features.encoding import Encoding
from ridecast.forecasting.model import Curves, Model
from ridecast.nn import Architecture, Network

FORMAT_VERSION = 1


def model_files(model: Model) -> dict[str, bytes]:
    layers = {f"layer_{i}": w for i, w in enumerate(model.network.matrices(model.weights))}
    np.savez(weights := io.BytesIO(), allow_pickle=False, **layers)
    description = {
        "format_version": FORMAT_VERSION,
        "data_hash": model.data_hash,
        "config": model.config,
        "encoding": asdict(model.encoding),
        "curves": vars(model.curves),
    }
    return {"weights.npz": weights.getvalue(), "model.json": to_json(description)}


def load_model(folder: Path) -> Model:
    try:
        return _read(folder)
    except RidecastError:
        raise
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise RidecastError(f"{folder} is not a whole model: {error}") from None


def _read(folder: Path) -> Model:
    saved = json.loads((folder / "model.json").read_bytes())
    version = saved["format_version"]
    require(
        version <= FORMAT_VERSION, f"{folder} has format {version}: upgrade ridecast to open it"
    )

    design = {field.name: saved["config"]["model"][field.name] for field in fields(Architecture)}
    design["hidden"] = tuple(design["hidden"])
    architecture = Architecture(**design)
    with np.load(io.BytesIO((folder / "weights.npz").read_bytes())) as file:
        layers = [file[f"layer_{index}"] for index in range(len(architecture.hidden) + 1)]
    network = Network(architecture, layers[0].shape[2] - architecture.bias, layers[-1].shape[1])
    return Model(
        Encoding.from_json(saved["encoding"]),
        network,
        network.flatten(layers),
        Curves(**saved["curves"]),
        saved["config"],
        saved["data_hash"],
    )
