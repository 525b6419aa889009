"""The time and peak memory of each interface, and of its peer. See docs/benchmarks.md."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import sweeps
from benchmarks.interfaces.commands import choose, ridecast, time_all
from benchmarks.interfaces.panels import stations
from benchmarks.measuring import measure
from ridecast.report.terminal import table

BIKE_WEATHER = "holiday,workingday,temp,atemp,hum,windspeed,weathersit"
PUBLIC = {
    "uci-day": ("uci/day.csv", "cnt", BIKE_WEATHER),
    "uci-hour": ("uci/hour.csv", "cnt", BIKE_WEATHER),
    "metro": (
        "metro/Metro_Interstate_Traffic_Volume.csv",
        "traffic_volume",
        "temp,rain_1h,clouds_all",
    ),
}
PANELS = ["50", "500"]
SCORED_DAYS = 7
MORNINGS_OF = [(1, 500), (1, 2000), (100, 500), (5000, 60)]  # series, and days of history
TURNS = 15
LIGHTGBM = [(100, 1, "l2"), (100, 24, "poisson"), (800, 1, "l2")]  # trees, first lag, objective
TRIVIAL = "stages:\n  copy:\n    cmd: cp a b\n    deps: [a]\n    outs: [b]\n"


def parse_arguments():
    parser = argparse.ArgumentParser("python -m benchmarks.interfaces", description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="public tables")
    parser.add_argument(
        "--tables", nargs="*", choices=[*PUBLIC, *PANELS], default=[*PUBLIC, *PANELS]
    )
    parser.add_argument("--preset", default="fast", help="for those tables; null for the default")
    parser.add_argument("--no-peers", action="store_true", help="leave out the comparisons")
    return parser.parse_args()


def panel_file(count, scratch):
    if not (path := scratch / f"{count}.csv").exists():
        stations(int(count)).to_csv(path, index=False)
    return path


def interfaces(arguments, scratch):
    columns = {}
    for name in arguments.tables:
        file, target, known = PUBLIC.get(name, (None, "rides", "temp,rain"))
        file = arguments.data.resolve() / file if file else panel_file(name, scratch)
        (scratch / name).mkdir()
        preset = None if arguments.preset == "null" else arguments.preset
        columns[name] = time_all(
            file, ["--target", target, "--known", known], preset, scratch / name
        )
    rows = [
        [interface, *("{:.2f} s {:6,.0f} MB".format(*one[interface]) for one in columns.values())]
        for interface in next(iter(columns.values()))
    ]
    print(table(["", *columns], rows), flush=True)


def best(*commands):
    """In turns, so that a slow spell of the machine meets all alike."""
    turns = [[measure(*command)[0] for command in commands] for _ in range(TURNS)]
    return map(min, zip(*turns, strict=True))


def shipped_pipeline(scratch):
    """Each is ridecast's seconds, and those of what it is held against."""
    usual = sweeps.usual_seconds(scratch / "usual")
    for preset in ("fast", None):
        ridecast(scratch, "init", project := scratch / f"bikes-{preset}")
        choose(project, preset, {})
        yield (
            f"cold repro, {preset or 'default'} / usual sweep",
            ridecast(project, "repro")[0],
            usual,
        )

    (trivial := scratch / "trivial").mkdir()
    (trivial / "a").write_text("a")
    (trivial / "dvc.yaml").write_text(TRIVIAL)
    subprocess.run(["git", "init", "--quiet"], cwd=trivial, check=True)
    (trivial / ".dvc").mkdir()
    (trivial / ".dvc/config").write_bytes((project / ".dvc/config").read_bytes())
    subprocess.run(["git", "clone", "--quiet", ".", clone := scratch / "clone"], check=True)
    choose(clone, "fast", {})
    ridecast(clone, "repro")
    repro = ["-m", "dvc", "repro"]
    for name, folder in (("a clone", clone), ("a project of init", project)):
        yield f"no-op repro in {name} / trivial", *best((repro, folder), (repro, trivial))
    forecast, pandas = ["-m", "ridecast", "forecast"], ["-c", "import pandas"]
    yield "forecast / import pandas", *best((forecast, project), (pandas, project))


def races(scratch):
    own, peer = (
        [sys.executable, "-m", f"benchmarks.interfaces.{name}"] for name in ("race", "peer")
    )

    def run(*words):
        return json.loads(subprocess.check_output(list(map(str, words))).splitlines()[-1])

    project = scratch / "bikes-None"
    bikes = project / "data/raw/bike_hourly.csv"
    rivals = {
        "a day ahead, ridecast": [*own, "day_ahead", bikes, project / "models/final"],
        "a day ahead, fast": [*own, "day_ahead", bikes, scratch / "bikes-fast/models/final"],
        "a day ahead, mlforecast": [*peer, "day_ahead", bikes],
    }
    turns = [{name: run(*words)["seconds"] for name, words in rivals.items()} for _ in range(3)]
    results = {name: {"seconds": min(turn[name] for turn in turns)} for name in rivals}
    for count, days in MORNINGS_OF:
        results[f"a day ahead, {count} series, {days} days"] = run(*own, "mornings", count, days)
    task = ["panel", panel_file(500, scratch), SCORED_DAYS]
    for preset in ("fast", "null"):
        results[f"500 stations, experiment={preset}"] = run(*own, *task, f"experiment={preset}")
    for variant in LIGHTGBM:
        results["500 stations, {} trees, lag {}, {}".format(*variant)] = run(*peer, *task, *variant)
    rows = [
        [name, f"{one['seconds']:.3f}", f"{one.get('mae', ''):.5}"] for name, one in results.items()
    ]
    print(table(["", "seconds", "MAE"], rows))


def main():
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.tables:
            interfaces(arguments, Path(folder))
        if not arguments.no_peers:
            for name, own, other in shipped_pipeline(Path(folder)):
                print(f"{name}: {own:.2f} s / {other:.2f} s = {own / other:.2f}", flush=True)
            races(Path(folder))


if __name__ == "__main__":
    main()
