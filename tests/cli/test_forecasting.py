import hashlib
import json

import pandas as pd

from ridecast.system.files import to_json
from tests.support import BIKES, QUICK, QUICK_PARAMS, demand

HEADER = "series,origin,time,forecast,lower_80,upper_80,lower_95,upper_95,mean"


def test_commands_by_hand_agree_with_the_stages_and_write_elsewhere(project):
    project.keep_last_rows(2000)
    assert "run `dvc repro`" in project.run("ridecast forecast", succeeds=False).stderr
    printed = project.run(f"ridecast backtest {QUICK} --out mine compute.workers=1").stdout
    assert "flatter" in printed
    assert not (project.root / "reports").exists()

    project.set_params(QUICK_PARAMS)
    assert "without future values" in project.run("dvc repro").stdout
    project.run("ridecast forecast", folder="conf")
    for name in ("backtest.csv", "backtest.json", "backtest_breakdown.csv"):
        assert project.read(f"mine/{name}") == project.read(f"reports/{name}")
    assert project.read("outputs/forecast.csv") == project.read("reports/forecast.csv")
    assert project.read("reports/forecast.csv").decode().splitlines()[0] == HEADER

    facts = json.loads(project.read("reports/forecast.json"))
    saved = json.loads(project.read("models/final/model.json"))
    assert facts["model_id"] == saved.pop("model_id")
    files = to_json(saved) + project.read("models/final/weights.npz")
    assert facts["model_id"] == hashlib.sha256(files).hexdigest()
    (run,) = project.runs()
    assert facts["data_hash"] == facts["model_data_hash"] == run.data.tags["data_hash"]
    assert facts["config"]["model"]["hidden"] == [8]

    rows = pd.read_csv(project.root / BIKES)
    rows[:-24].to_csv(project.root / "history.csv", index=False)
    rows[-24:].drop(columns="cnt").to_csv(project.root / "future.csv", index=False)
    for name, model in (("run", run.info.run_id[:8]), ("folder", "models/evaluated")):
        options = f"--history history.csv --future future.csv --model {model} --out {name}"
        assert "without future" not in project.run(f"ridecast forecast {options}").stdout
    assert project.read("run/forecast.csv") == project.read("folder/forecast.csv")
    assert pd.read_csv(project.root / "run/forecast.csv")["time"][0] == "2012-12-31 00:00:00"


def test_another_table_from_the_command_line(project):
    demand(200, "1D", stations=5).to_csv(project.root / "days.csv", index=False)
    table = "data=table data.path=days.csv data.time=when data.target=rides data.series=station"
    project.run(f"ridecast train {table} forecast.horizon=7d experiment=fast")
    project.run(f"ridecast forecast --model {project.runs()[0].info.run_id} --total")
    forecast = pd.read_csv(project.root / "outputs/forecast.csv")
    assert forecast["series"].value_counts().tolist() == [7] * 6
    assert forecast["time"][0] == "2024-03-01"
