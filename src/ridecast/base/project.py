"""Where a project keeps its files."""

from pathlib import Path

from ridecast.base.errors import RidecastError

CONF = Path("conf")
PARAMS = Path("params.yaml")

TABLE = Path("data/prepared/table.parquet")
EXAMPLE = Path("data/prepared/example.parquet")
FEATURES = Path("data/prepared/features")
SPLIT = Path("data/prepared/split")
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
OUTPUTS = Path("outputs")
UNLOGGED = OUTPUTS / "unlogged"
CHECKPOINTS = OUTPUTS / ".checkpoints"
LOCKS = OUTPUTS / ".locks"


def find_root() -> Path:
    """The nearest folder, from the current one upwards, that is a ridecast project."""
    here = Path.cwd()
    for folder in (here, *here.parents):
        if (folder / PARAMS).is_file() and (folder / CONF / "config.yaml").is_file():
            return folder
    raise RidecastError(f"no project here: no folder at or above {here} has params.yaml and conf/")
