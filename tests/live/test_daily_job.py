"""The mornings of an operator, by the command line."""

import json
import signal
from contextlib import ExitStack

import pandas as pd
import pytest

from tests.support import BIKES, ONE_FOLD, QUICK_PARAMS, wait_for


def trained_until(project, day):
    """Return the last weeks of the bike table, of which the project has those before a day."""
    rows = pd.read_csv(project.root / BIKES)[-2500:]
    rows[rows["dteday"] < day].to_csv(project.root / BIKES, index=False)
    project.set_params(QUICK_PARAMS | ONE_FOLD)
    project.run_stages()
    return rows


def test_ten_mornings(project, page):
    rows, tables = trained_until(project, "2012-12-10"), []
    assert json.loads(project.run("ridecast score --json --check").stdout)["status"] == "unknown"
    for day in pd.date_range("2012-12-10", periods=10).astype(str):
        rows[rows["dteday"] < day].to_csv(project.root / BIKES, index=False)
        rows[rows["dteday"] == day].drop(columns="cnt").to_csv(project.root / "weather.csv")
        project.run("ridecast forecast --future weather.csv")
        tables += [pd.read_csv(project.root / "outputs/forecast.csv", parse_dates=["time"])]
    project.run("ridecast forecast --no-archive")

    rows.to_csv(project.root / BIKES, index=False)
    scores = json.loads(project.run("ridecast score --json --check").stdout)
    times = pd.to_datetime(rows["dteday"]) + pd.to_timedelta(rows["hr"], "h")
    both = pd.concat(tables).merge(rows.assign(time=times))
    assert (scores["origins"], scores["rows"], scores["status"]) == (10, len(both), "ok")
    assert scores["mae"] == pytest.approx((both["forecast"] - both["cnt"]).abs().mean())
    assert len(scores["by_day"]) == 10

    rows.assign(cnt=rows["cnt"] * 3).to_csv(project.root / "tripled.csv", index=False)
    done = project.run("ridecast score --check --history tripled.csv", succeeds=False)
    assert (done.returncode, "Status: retrain" in done.stdout) == (3, True)
    project.run("ridecast score")
    (run,) = project.runs("tags.source = 'score'")
    assert (run.data.tags["status"], run.data.metrics["issued_mae"]) == ("ok", scores["mae"])

    assert "1 fold from 2012-12-10" in project.run("ridecast backtest --model @champion").stdout
    project.run_stages()
    for name in ("outputs/score.html", "reports/report.html"):
        page.goto((project.root / name).as_uri())
        assert f"{len(both)} values of 10 forecasts" in page.inner_text("body")

    project.set_params({"forecast.refuse_past": True})
    refusal = project.run("ridecast forecast --model @champion", succeeds=False)
    assert "horizon is already past" in refusal.stderr


WRITER = """
import itertools, pathlib, sys, ridecast
from ridecast.live.archive import add_to_archive
model = ridecast.load("models/final")
forecast = ridecast.predict(model, ridecast.read(model.settings.data.path, model.settings))
for count in itertools.count(1):
    add_to_archive(pathlib.Path(), model, forecast)
    with open(sys.argv[1], "a") as done:
        done.write(".")
"""


def test_kills_and_runs_at_once_lose_no_forecast(project):
    trained_until(project, "2012-12-10")
    with ExitStack() as stack:
        runs = [stack.enter_context(project.running("ridecast forecast")) for _ in range(3)]
        assert [run.wait() for run in runs] == [0, 0, 0]
    archive = project.root / "archive"
    assert len(pd.read_parquet(archive)) == 4 * 24  # with the pipeline's

    (project.root / "writer.py").write_text(WRITER)
    tallies = [project.root / f"{name}.tally" for name in "abc"]
    with ExitStack() as stack:
        runs = [stack.enter_context(project.running(f"python writer.py {one}")) for one in tallies]
        wait_for(lambda: all(one.exists() and one.stat().st_size > 5 for one in tallies))
    assert [run.returncode for run in runs] == [-signal.SIGKILL] * 3
    finished = 4 + sum(one.stat().st_size for one in tallies)
    sizes = [len(pd.read_parquet(file)) for file in archive.glob("*.parquet")]
    assert (set(sizes), finished <= len(sizes) <= finished + 3) == ({24}, True)
    project.run("ridecast forecast")
    assert [path.name for path in archive.glob(".*")] == [".gitignore"]
