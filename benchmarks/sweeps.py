"""Whole sweeps as whole processes, beside the usual assembly, on stores that already exist."""

import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks.measuring import measure
from ridecast.report.terminal import table

ROOT = Path(__file__).parents[1]
RATES = "0.0001,0.0002,0.0005,0.001,0.002,0.005,0.01,0.02"
SHAPES = [("[10]", 128), ("[64,64]", 256)]
ROUNDS = 2


def sweep(arguments: list[str], jobs: int, project: Path) -> tuple[float, float]:
    """Run in the project with an empty store, and check that every job is in it afterwards."""
    shutil.copy(project / "empty.db", project / "mlflow.db")
    shutil.rmtree(project / "outputs", ignore_errors=True)
    measured = measure(arguments, project)
    with closing(sqlite3.connect(project / "mlflow.db")) as store:
        query = "SELECT count(*) FROM latest_metrics WHERE key = 'train_loss'"
        (logged,) = store.execute(query).fetchone()
    if logged != jobs:
        sys.exit(f"{logged} of {jobs} jobs were logged by {arguments}")
    return measured


def ours(hidden: str, batch: int, seeds: int) -> list[str]:
    shape = ["experiment=usual_mlp", f"model.hidden={hidden}", f"train.batch_size={batch}"]
    return ["-m", "ridecast", "train", "-m", *shape, f"train.lr={RATES}", f"seed=range({seeds})"]


def usual(hidden: str, batch: int, project: Path) -> list[str]:
    places = [f"csv={project}/data/raw/bike_hourly.csv", f"store=sqlite:///{project}/mlflow.db"]
    grid = [f"hidden={hidden}", f"batch_size={batch}", f"lr={RATES}", "seed=range(8)"]
    return [str(ROOT / "benchmarks/usual_sweep/job.py"), "-m", *places, *grid]


def prepare(project: Path) -> None:
    for folder in ("conf", "data/raw"):
        shutil.copytree(ROOT / folder, project / folder)
    (project / "params.yaml").write_text("data: {path: data/raw/bike_hourly.csv}")
    measure(["-c", "import mlflow; mlflow.MlflowClient('sqlite:///empty.db')"], project)


def usual_seconds(project: Path) -> float:
    """Of the usual sweep of small networks."""
    prepare(project)
    return sweep(usual(*SHAPES[0], project), 64, project)[0]


def main(project: Path) -> None:
    prepare(project)
    rows = []
    for hidden, batch in SHAPES:
        commands = ours(hidden, batch, 8), usual(hidden, batch, project)
        rounds = [[sweep(command, 64, project) for command in commands] for _ in range(ROUNDS)]
        (seconds, _), (usual_seconds, _) = map(min, zip(*rounds, strict=True))
        large_seconds, megabytes = sweep(ours(hidden, batch, 80), 640, project)
        rows.append(
            [
                f"{hidden}, batch {batch}",
                f"{usual_seconds:.1f}",
                f"{seconds:.1f}",
                f"{usual_seconds / seconds:.1f}x",
                f"{large_seconds:.1f}",
                f"{large_seconds / seconds:.1f}x",
                f"{megabytes:.0f}",
            ]
        )
    header = ["network", "usual, s", "ridecast, s", "faster", "640 jobs, s", "over 64", "peak MB"]
    print(table(header, rows))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
