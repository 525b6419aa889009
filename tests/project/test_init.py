"""Projects that `ridecast init` makes, outside the checkout."""

import json
import shlex
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from ridecast.config.trees import read_yaml
from tests.support import (
    BIKES,
    ONE_FOLD,
    PUBLIC,
    QUICK_PARAMS,
    ROOT,
    STAGES,
    demand,
    empty_store,
    needs_public,
    stages_run,
)


def enter(desk, options, folder="own"):
    done = desk.run(f"ridecast init {folder} {options}")
    desk.root /= folder
    desk.set_params(QUICK_PARAMS | ONE_FOLD | {"compute.workers": 1})
    return done


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def install_as_a_tool(desk, folder):
    """The built wheel in an environment of its own, and only `ridecast` and git on the PATH."""
    build = [sys.executable, "-m", "hatchling", "build", "--target=wheel", f"--directory={folder}"]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "env"], check=True)
    (packages,) = folder.glob("env/lib/*/site-packages")
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(packages)
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    script = folder / "env/bin/ridecast"
    script.write_text(
        f"#!{folder}/env/bin/python\n{(ROOT / 'src/ridecast/__main__.py').read_text()}"
    )
    script.chmod(0o755)
    (folder / "bin").mkdir()
    for program in (script, Path(shutil.which("git"))):
        (folder / "bin" / program.name).symlink_to(program)
    desk.env["PATH"] = str(folder / "bin")
    return packages / "ridecast"


def test_from_a_wheel_to_a_teammates_forecast(desk, tmp_path):
    package = install_as_a_tool(desk, tmp_path / "tool")
    demand(stations=2).to_csv(desk.root / "my export.csv", sep=";", decimal=",", index=False)
    said = enter(desk, "--csv 'my export.csv' --target rides --country NO").stdout
    assert "Likely known  'rain'" in said
    for path in ROOT.glob("conf/**/*.yaml"):
        assert desk.read(path.relative_to(ROOT)) == path.read_bytes()
    assert "data/raw/my_export.csv.dvc" in desk.run("git ls-files").stdout.split()
    assert "data/raw/my_export.csv" not in desk.run("git ls-files").stdout.split()

    assert stages_run(desk.run("ridecast repro")) == ["version", *STAGES]
    config = read_yaml(desk.root / "reports/config.yaml")
    assert (config["data"]["country"], config["data"]["known"]) == ("NO", [])
    assert config["split"] == {"valid": "10d", "test": "15d"}
    shown = json.loads(desk.run("ridecast inspect --json", folder="conf").stdout)
    assert json.loads(desk.read("reports/findings.json")).items() <= shown.items()
    assert stages_run(desk.run("ridecast repro")) == ["version"]

    model, forecast = desk.read("models/final/weights.npz"), desk.read("reports/forecast.csv")
    desk.run(f"ridecast dvc remote add --default shared {tmp_path / 'remote'}")
    desk.run("ridecast dvc push")
    desk.commit()
    desk.run(f"git clone --quiet . {tmp_path / 'teammate'}")
    desk.root = tmp_path / "teammate"
    desk.run("ridecast dvc pull")
    assert desk.read("models/final/weights.npz") == model
    assert stages_run(desk.run("ridecast repro")) == ["version"]
    desk.run("ridecast forecast")
    assert desk.read("outputs/forecast.csv") == forecast

    with (package / "api.py").open("a") as upgraded:
        upgraded.write("# a later release\n")
    assert stages_run(desk.run("ridecast repro ingest")) == ["version", "config", "ingest"]


def test_without_a_table_it_is_the_checkouts_pipeline(desk):
    enter(desk, "")
    assert desk.read(BIKES) == (ROOT / BIKES).read_bytes()
    desk.run("git grep -e docs/ -e README HEAD", succeeds=False)  # which this project lacks
    ours, theirs = (read_yaml(root / "dvc.yaml") for root in (ROOT, desk.root))
    for name, stage in ours["stages"].items():
        data = [dep for dep in stage["deps"] if "src/" not in dep and dep != "uv.lock"]
        assert theirs["stages"][name] == stage | {"deps": [*data, "reports/version.txt"]}
    (desk.root / "mlflow.db").write_bytes(empty_store())
    desk.run("dvc exp run evaluate -S train.lr=0.01")
    assert desk.runs()[0].data.params["train.lr"] == "0.01"


def test_names_stay_text(desk):
    target, known, past = "${x} in $ or $\\frac{", "Humidity(%) ${oc.env:HOME}", "a\\${b}: #[c] 🚲"
    rows = demand(stations=2).rename(columns={"rides": target, "rain": known, "queue": past})
    rows = rows.replace({"s0": "=1+1", "s1": "${seed}"})
    rows[:1000].to_csv(desk.root / "${a}.csv", index=False)
    rows[1000:].to_parquet(desk.root / "[b]*.parquet")
    options = ["--csv", "${a}.csv", "[b]*.parquet", "--target", target, "--known", known]
    enter(desk, shlex.join(options))
    (desk.root / "mlflow.db").write_bytes(empty_store())
    desk.run("dvc repro")
    data = read_yaml(desk.root / "reports/config.yaml")["data"]
    assert (data["target"], data["numbers"]) == ([target], [known, past])
    backtest = pd.read_csv(desk.root / "reports/backtest.csv")
    assert (set(backtest["series"]), backtest.columns[-2]) == ({"'=1+1", "${seed}"}, known)

    desk.run(shlex.join(["ridecast", "train", "-m", f"data.known=[],['{known}']"]))
    (run,) = (run for name, run in desk.jobs().items() if "[]" in name)
    assert run.data.params["data.target"] == f"[{target}]"
    desk.edit("conf/data/own.yaml", '\ntarget: ["', '\ntarget: ["other')
    desk.run(f"ridecast promote {run.info.run_id}")
    desk.run("dvc repro ingest")
    assert read_yaml(desk.root / "reports/config.yaml")["data"] == data | {"known": []}


def test_a_log_of_events(desk):
    counts = demand(days=30, stations=2)
    trips = counts.loc[counts.index.repeat(counts["rides"] // 100), ["when", "station"]]
    trips.assign(when=trips["when"] + pd.Timedelta("7min")).to_csv(desk.root / "trips.csv.gz")
    enter(desk, "--csv trips.csv.gz --count-rows --series station --horizon 12h")
    desk.run_stages("forecast")
    desk.run("ridecast forecast --history ../trips.csv.gz")
    assert len(pd.read_csv(desk.root / "outputs/forecast.csv")) == 24
    assert desk.read("outputs/forecast.csv") == desk.read("reports/forecast.csv")


def test_nothing_of_the_users_is_replaced(desk):
    desk.run("git init --quiet")
    (desk.root / "data/raw").mkdir(parents=True)
    demand(days=20).to_csv(desk.root / "data/raw/other.csv")
    shutil.copy(desk.root / "data/raw/other.csv", desk.root / "export.csv")
    before = files(desk.root)
    desk.run("ridecast init . --csv export.csv --target rides")
    assert before.items() < files(desk.root).items()
    desk.run("dvc repro ingest")

    before = files(desk.root)
    again = desk.run("ridecast init . --csv export.csv --target rain", succeeds=False)
    assert "params.yaml" in again.stderr
    assert files(desk.root) == before


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--csv t.csv", "--target, or give --count-rows"),
        ("--target rides", "give it with --csv"),
        ("--csv t.csv --target rides --known queue", "follows from 'queue'"),
        ("--csv t.csv --target rides --country XX", "is no code such as CH"),
        ("--csv t.csv --target rides --horizon 90min", "not a whole number"),
        ("--csv t.csv --target rides --horizon 28d", "too few rows"),
        ("--csv t.csv --target sensor", "give --missing -200"),
    ],
)
def test_a_refusal_leaves_nothing_behind(desk, options, cause):
    rows = demand(days=20)
    rows = rows.assign(sensor=rows["rides"].mask(rows.index < 9, -200), queue=rows["rides"] + 2)
    rows.to_csv(desk.root / "t.csv")
    (line,) = desk.run(f"ridecast init own {options}", succeeds=False).stderr.splitlines()
    assert cause in line
    assert [path.name for path in desk.root.iterdir()] == ["t.csv"]


@needs_public
@pytest.mark.parametrize(
    ("file", "options", "rows"),
    [
        ("zurich-bike/StationDailyTimeSeries-Bicycle.csv", "--target count", 7),
        ("air-quality/AirQualityUCI.csv", "--target T --missing -200", 24),
    ],
)
def test_a_public_table_needs_no_edit(desk, file, options, rows):
    enter(desk, f"--csv {PUBLIC / file} {options}")
    desk.run_stages("forecast")
    forecast = pd.read_csv(desk.root / "reports/forecast.csv").dropna()
    assert set(forecast.groupby("series").size()) == {rows}
