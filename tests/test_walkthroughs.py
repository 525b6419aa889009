"""The walkthroughs, typed into a shell as they are printed, but with a small network."""

import os
import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest
import yaml

from tests.support import (
    BIKES,
    ONE_FOLD,
    QUICK_PARAMS,
    ROOT,
    empty_store,
    free_port,
    is_listening,
    wait_for,
)

UV = shutil.which("uv", path=os.pathsep.join([str(ROOT / ".tools/bin"), os.environ["PATH"]]))
FIGURE = re.compile(r"\b[0-9a-f]{8}\b|-?\d+([,.:-]\d+)*")  # an id, a number or a date


def shape(line):
    """Keep a line's words. Its figures depend on the model, and on the length of the table."""
    return " ".join(FIGURE.sub("#", line.replace(" folds from", " fold from")).split())


class Reader:
    """Someone who follows a page, starting in a clone."""

    def __init__(self, desk, params):
        self.params = params | ONE_FOLD | {"compute.workers": 1}
        self.shell, self.printed, self.transcript = desk, "", ""
        (desk.root / "clone/data/raw").mkdir(parents=True)
        (ROOT / "docs").copy_into(desk.root / "clone")
        (ROOT / BIKES).copy(desk.root / "clone" / BIKES)
        self.last_folder = desk.root / "last-folder"
        desk.root /= "clone"
        desk.keep_last_rows(2700)  # from September 2012 on

    def follow(self, page, leaving_out=()):
        """Do what each block says. `leaving_out` matches lines that the quick settings reword."""
        text = (ROOT / "docs" / page).read_text()
        is_left_out = re.compile("|".join([r"$|\.\.\.", *leaving_out])).match
        for language, block in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
            match language, block.strip():
                case "sh", "uv tool install .":
                    self.install(block)
                case "sh", "ridecast ui":
                    with self.shell.running(f"{block} --port {(port := free_port())}"):
                        wait_for(lambda port=port: is_listening(port))
                case "sh", _:
                    self.type(block)
                case "yaml", _:
                    ((group, values),) = yaml.safe_load(block).items()
                    self.shell.set_params({f"{group}.{key}": values[key] for key in values})
                case "python", _:
                    (self.shell.root / "order.py").write_text(block)
                case "text", _:
                    self.expect(line for line in block.splitlines() if not is_left_out(line))

    def install(self, command):
        folder = self.last_folder.parent
        locked = folder / "locked.txt"  # so that a new release of a library does not fail this
        export = [UV, "export", "--frozen", "--no-hashes", "--no-emit-project", "-o", locked]
        subprocess.run(export, cwd=ROOT, check=True, capture_output=True)
        tool = {"UV_TOOL_DIR": str(folder / "tools"), "UV_TOOL_BIN_DIR": str(folder / "bin")}
        tool |= {"UV_CONSTRAINT": str(locked), "UV_PYTHON": sys.executable}
        self.shell.run(command.replace("uv", UV, 1), folder=ROOT, **tool)
        self.shell.env["PATH"] = os.pathsep.join([tool["UV_TOOL_BIN_DIR"], os.defpath])

    def type(self, block):
        script = self.last_folder.with_name("block.sh")
        script.write_text(f"set -e\n{block}pwd > '{self.last_folder}'\n")
        self.printed = self.shell.run(f"sh '{script}'").stdout
        self.transcript += self.printed
        self.shell.root = self.shell.root / self.last_folder.read_text().strip()
        if "ridecast init" in block:
            self.shell.set_params(self.params)
            (self.shell.root / "mlflow.db").write_bytes(empty_store())

    def expect(self, shown):
        printed = map(shape, self.printed.splitlines())
        for line in shown:  # each search goes on from the last, so the order counts too
            assert shape(line) in printed, f"{line}\nis not in:\n{self.printed}"

    def table(self, name):
        return pd.read_csv(self.shell.root / name)


@pytest.mark.skipif(not UV, reason="uv is not installed: `make setup` does that")
def test_the_bikes_and_then_the_daily_job(desk):
    reader = Reader(desk, QUICK_PARAMS)
    leaderboard = [" +run ", "[0-9a-f]{8} ", "The lead"]  # a network alone has a column fewer
    reader.follow("walkthrough-bikes.md", leaving_out=[*leaderboard, "It is the new champion"])
    assert re.search(r"run +train.lr +seeds +valid MAE +spread", reader.transcript)
    assert b"80% interval" in desk.read("reports/report.html")
    (day,) = reader.table("outputs/totals.csv").itertuples()
    assert day.start == "2012-12-18 00:00:00"
    assert day.lower_95 < 5557 < day.upper_95  # the rides that came
    assert reader.table("outputs/forecast.csv")["forecast"].idxmax() in (8, 17)
    assert len(desk.jobs()) == 6 + 2

    if "It was turned down" in reader.transcript:  # so small a network wins or loses by chance
        desk.run("ridecast champion challenger")
    reader.follow("walkthrough-daily.md", leaving_out=["Version 2: "])
    assert reader.table("outputs/score_by_day.csv")["rows"].tolist() == [24, 24, 24]
    assert b'"status": "ok"' in desk.read("outputs/score.json")


def test_the_shop(desk):
    reader = Reader(desk, QUICK_PARAMS | {"forecast.models": ["pretrained"]})
    reader.follow("walkthrough-shop.md")
    assert b"Every series" in desk.read("reports/report.html")
    totals = reader.table("reports/totals.csv").set_index(["store", "item"])
    assert set(totals["start"] + " " + totals["end"]) == {"2025-06-02 2025-06-15"}
    assert desk.read("outputs/totals.csv") == desk.read("reports/totals.csv")

    stock = reader.table("../stock.csv").set_index(["store", "item"])
    wanted = (totals["quantile_0.9"] - stock["on_hand"] - stock["on_order"]).clip(0)
    lines = map(str.split, desk.run("python order.py").stdout.splitlines()[1:])
    assert {(store, item): float(order) for store, item, *_, order in lines} == wanted.to_dict()

    # The script draws 6 a day, and twice that in the second week.
    coffee = totals.loc["North", "coffee"]
    assert coffee["mean"] == pytest.approx(6 * 7 * 3, rel=0.25)
    days = reader.table("reports/forecast.csv").query("series == 'North / coffee'")
    assert coffee["mean"] < coffee["quantile_0.9"] < days["quantile_0.9"].sum()

    past = reader.table("reports/backtest_totals.csv")
    held = (past["actual"] <= past["quantile_0.9"]).mean()
    assert held > 0.75
    assert f"was enough for {held:.0%} of {len(past)} totals" in reader.transcript
