"""Saving a model in MLflow's pyfunc format, with the same bytes each time that it is saved."""

import os
import tempfile
import zipfile
from datetime import datetime
from pathlib import Path
from platform import python_version

import mlflow.pyfunc
import pandas as pd
from mlflow.models import Model, ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema
from mlflow.types.schema import AnyType

from ridecast.forecasting.trained_model import TrainedModel
from ridecast.models.distribution import value_names
from ridecast.settings.run import Settings
from ridecast.system.files import replacing, write_files
from ridecast.system.installed import ARITHMETIC, PACKAGE, release, source_files

# ridecast itself is bundled as source, since on PyPI that name may be someone else's.
REQUIREMENTS = ("chardet", "clevercsv", "holidays", "numpy", "pandas", "pyarrow", "threadpoolctl")
BUNDLED = ("__init__.py", "api.py", *ARITHMETIC)
LOADER = Path(__file__).with_name("ridecast_loader.py")  # copied into the model, never imported


def save_for_mlflow(model: TrainedModel, example: pd.DataFrame, folder: Path) -> None:
    os.environ["MLFLOW_UV_AUTO_DETECT"] = "false"  # or MLflow copies in any uv.lock that it finds
    trained_through = datetime.fromisoformat(model.ranges.last_time)
    pinned = [f"{name}=={release(name)}" for name in ("mlflow", *REQUIREMENTS)]
    with replacing(folder) as new, tempfile.TemporaryDirectory() as scratch:
        mlflow.pyfunc.save_model(
            new,
            loader_module=LOADER.stem,
            code_paths=[str(LOADER), _zip_source(Path(scratch))],
            mlflow_model=Model(utc_time_created=trained_through, model_uuid=model.stored.id[:32]),
            signature=_signature(model.settings, example),
            input_example=example,
            conda_env={"dependencies": [f"python={python_version()}", "pip", {"pip": pinned}]},
        )
        write_files(new, model.stored.files())


def _signature(settings: Settings, example: pd.DataFrame) -> ModelSignature:
    """Return the MLflow signature. Inputs take any type, or integers would fail as doubles."""
    data, values = settings.data, value_names(settings.forecast.quantiles)
    needed = [name for name in data.columns if name not in data.covariates or name in data.time]
    columns = dict.fromkeys([*needed, *data.covariates, *example])  # which may add a time zone
    outputs = [ColSpec("string", "series"), *(ColSpec("datetime", n) for n in ("origin", "time"))]
    return ModelSignature(
        Schema([ColSpec(AnyType(), name, required=True) for name in columns]),
        Schema([*outputs, *(ColSpec("double", name) for name in values)]),
        ParamSchema([ParamSpec(name, "boolean", False) for name in ("total", "notes", "totals")]),
    )


def _zip_source(folder: Path) -> str:
    with zipfile.ZipFile(path := folder / "ridecast.zip", "w") as archive:
        for file in source_files(BUNDLED):
            if file.suffix != ".py":  # the model has its own copy of the pretrained weights
                continue
            undated = zipfile.ZipInfo(file.relative_to(PACKAGE.parent).as_posix())
            archive.writestr(undated, file.read_bytes(), zipfile.ZIP_DEFLATED)
    return str(path)
