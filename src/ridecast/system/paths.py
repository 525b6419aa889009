"""Where a project keeps its files, and finding the project, also from a DVC experiment."""

import os
from pathlib import Path

from ridecast.settings.errors import RidecastError

CONF = Path("conf")
PARAMS = Path("params.yaml")

TABLE = Path("data/prepared/table.parquet")
EXAMPLE = Path("data/prepared/example.parquet")
FEATURES = Path("data/prepared/features")
SPLIT = Path("data/prepared/split")
BACKTEST = Path("data/prepared/backtest")
FORECAST = Path("data/prepared/forecast")
MODEL = Path("models/evaluated")
FINAL_MODEL = Path("models/final")
REPORTS = Path("reports")
RESOLVED_CONFIG = Path("reports/config.yaml")
REPORT = Path("reports/report.html")
FINDINGS = Path("reports/findings.json")
VERSION = Path("reports/version.txt")
METRICS = Path("reports/metrics.json")
PLOTS = Path("reports/plots")

STORE = Path("mlflow.db")
ARTIFACTS = Path("mlartifacts")
ARCHIVE = Path("archive")
TURNED_DOWN = ARCHIVE / "_turned_down"  # readers of Parquet skip a name that starts so
OUTPUTS = Path("outputs")
UNLOGGED = OUTPUTS / "unlogged"
CHECKPOINTS = OUTPUTS / ".checkpoints"
LOCKS = OUTPUTS / ".locks"

DVC_COPIES = Path(".dvc/tmp/exps")  # where DVC runs queued and temporary experiments


def find_root() -> Path:
    """Return the nearest folder, from the current one upwards, that is a ridecast project."""
    here = Path.cwd()
    for folder in (here, *here.parents):
        if (folder / PARAMS).is_file() and (folder / CONF / "config.yaml").is_file():
            return folder
    raise RidecastError(f"no project here: no folder at or above {here} has params.yaml and conf/")


def real_project(root: Path) -> Path:
    """Return the project of which `root` is DVC's temporary copy, or else `root` itself."""
    original = Path(os.environ.get("DVC_ROOT", root))
    if not root.resolve().is_relative_to((original / DVC_COPIES).resolve()):
        return root
    return original / root.relative_to(_dvc_root(root))


def experiment_name(root: Path) -> str | None:
    """Return the running DVC experiment's name, or None if this project is not running one."""
    running_in = Path(os.environ.get("DVC_ROOT", root))
    is_own = running_in.resolve() == _dvc_root(real_project(root)).resolve()
    return os.environ.get("DVC_EXP_NAME") if is_own else None


def _dvc_root(root: Path) -> Path:
    return next((folder for folder in (root, *root.parents) if (folder / ".dvc").is_dir()), root)
