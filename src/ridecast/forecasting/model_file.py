"""A model as a folder of two files, with no pickle. docs/pipeline.md gives the format."""

import io
import json
import zipfile
from dataclasses import asdict
from pathlib import Path

import numpy as np

from ridecast.base.errors import RidecastError, require
from ridecast.base.files import digest, to_json
from ridecast.base.settings import Settings
from ridecast.features.dataset import encoding_from_json
from ridecast.features.experience import Experience
from ridecast.forecasting.intervals import Calibration
from ridecast.forecasting.model import Curves, Model
from ridecast.nn import Network

FORMAT_VERSION = 1


def model_files(model: Model) -> dict[str, bytes]:
    layers = {f"layer_{i}": w for i, w in enumerate(model.network.matrices(model.weights))}
    np.savez(weights := io.BytesIO(), allow_pickle=False, **layers)
    description = {
        "format_version": FORMAT_VERSION,
        "data_hash": model.data_hash,
        "config": asdict(model.settings),
        "encoding": asdict(model.encoding),
        "experience": asdict(model.experience),
        "calibration": {name: asdict(one) for name, one in model.calibration.items()},
        "curves": vars(model.curves),
    }
    return {"weights.npz": weights.getvalue(), "model.json": to_json(description)}


def model_id(model: Model) -> str:
    """The SHA-256 of model.json followed by weights.npz."""
    files = model_files(model)
    return digest(files["model.json"] + files["weights.npz"])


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
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise RidecastError(f"{folder} is not a whole model: {error}") from None


def _read(folder: Path) -> Model:
    saved = json.loads((folder / "model.json").read_bytes())
    version = saved["format_version"]
    require(
        version <= FORMAT_VERSION, f"{folder} has format {version}: upgrade ridecast to open it"
    )

    settings = Settings.from_json(saved["config"])
    design = settings.model
    with np.load(io.BytesIO((folder / "weights.npz").read_bytes())) as file:
        layers = [file[f"layer_{index}"] for index in range(len(design.hidden) + 1)]
    network = Network(design, layers[0].shape[2] - design.bias, layers[-1].shape[1])
    return Model(
        settings,
        saved["data_hash"],
        encoding_from_json(saved["encoding"]),
        Experience(**saved["experience"]),
        network,
        network.flatten(layers),
        Curves(**saved["curves"]),
        {name: Calibration(**one) for name, one in saved["calibration"].items()},
    )
