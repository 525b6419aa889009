"""The MLflow UI as a new user meets it. Screenshots land in pytest's temporary folder."""

import json
import os
import re
import signal

import pytest
import requests
from playwright.sync_api import expect

from ridecast.tracking.runs import PARENT, Tracker
from tests.support import ONE_FOLD, QUICK, QUICK_PARAMS, Project, free_port, wait_for

pytestmark = pytest.mark.slow
JOBS = ["dropout=0.1", "dropout=0.3"]
COLUMNS = ["valid_mae", "backtest_mae", "train.dropout", "winner"]


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """A project after its pipeline and a sweep, in which `ridecast ui` runs."""
    project = Project.clone(tmp_path_factory.mktemp("ui") / "project")
    project.set_params(QUICK_PARAMS | ONE_FOLD)
    project.keep_last_rows(2000)
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        project.run_stages()
    project.run(f"ridecast train -m {QUICK} train.dropout=0.1,0.3")
    with project.running(f"ridecast ui --port {free_port()}") as process:
        yield project
        os.killpg(process.pid, signal.SIGINT)  # as Ctrl-C does
        process.wait(60)
    assert b"Traceback" not in project.read("running.log")


@pytest.fixture
def address(served):
    """The address that `ridecast ui` prints, after which it must print nothing."""
    printed = wait_for(lambda: re.search(rb"are at (\S+)\n", served.read("running.log")))
    yield printed[1].decode()
    assert served.read("running.log")[printed.end() :].decode() == ""


def expect_columns(page, names):
    for name in names:
        expect(page.get_by_role("columnheader", name=name).first).to_be_visible()


def expect_training_mode(page):
    expect(page.get_by_role("link", name="Model registry")).to_be_visible()
    expect(page.get_by_role("link", name="Judges")).to_have_count(0)


def test_the_server_runs_our_application(served, address):
    """Needs no browser. It fails if MLflow changes how it starts, serves its page or logs."""
    server, run_id = address.partition("/#")[0], served.runs()[0].info.run_id
    assert "params.`train.dropout`" in requests.get(server).text
    url = f"{server}/ajax-api/2.0/mlflow/artifacts/presigned-download-url"
    assert requests.post(url, json={"run_id": run_id, "path": "loss.png"}).status_code == 501


def test_finding_and_comparing_runs(page, address, tmp_path):
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(address)
    expect(page.get_by_role("link", name="pipeline: default")).to_be_visible()
    expect_columns(page, COLUMNS)
    page.get_by_role("gridcell", name="sweep: dropout").get_by_role("button").click()
    expect(page.get_by_role("link", name=JOBS[0], exact=True)).to_be_visible()
    page.screenshot(path=tmp_path / "runs.png")

    views = page.get_by_role("radiogroup").locator("label")
    views.nth(1).click()
    page.reload()
    expect(page.get_by_role("heading", name="valid_loss")).to_be_visible()
    expect(page.get_by_text("Training", exact=True)).to_be_visible()
    lines = page.locator(".scatterlayer").first.locator(".js-line")
    expect(lines).to_have_count(6)  # each run's, as logged and as smoothed, which must be alike
    assert len({line.get_attribute("d") for line in lines.all()}) == 3
    page.screenshot(path=tmp_path / "curves.png")

    views.first.click()
    for name in JOBS:
        row = page.get_by_role("row").filter(has=page.get_by_role("link", name=name, exact=True))
        row.get_by_role("checkbox").first.check()
    page.get_by_role("button", name="Compare", exact=True).click()
    page.get_by_text("prediction.png").click()
    pictures = page.get_by_alt_text("prediction.png")
    expect(pictures).to_have_count(2)
    for picture in pictures.all():
        expect(picture).to_have_js_property("naturalWidth", 640)
    left, right = (picture.bounding_box() for picture in pictures.all())
    assert left["y"] == right["y"]
    assert left["x"] + left["width"] <= right["x"]
    assert min(left["width"], right["width"]) > 0.9 * 640  # so that their text can be read
    pictures.first.scroll_into_view_if_needed()
    file_name = page.get_by_text("prediction.png").bounding_box()
    assert file_name["x"] + file_name["width"] <= left["x"]  # the pictures leave the list its room
    page.screenshot(path=tmp_path / "compare.png")

    assert [url for url in fetched if url.startswith("http") and "//127.0.0.1:" not in url] == []


def test_the_winner_and_the_final_model_through_back_and_reload(page, served, address, tmp_path):
    name, best = min(
        ((name, served.jobs()[name]) for name in JOBS),
        key=lambda job: job[1].data.metrics["valid_mae"],
    )
    page.goto(address)
    page.get_by_role("link", name="sweep: dropout").click()
    expect(page.get_by_text("Winner:", exact=True).locator("..")).to_contain_text(f"train.{name}")
    link = page.get_by_role("link", name=best.info.run_id[:8])
    expect(link).to_have_attribute("href", re.compile(f"^#/experiments/1/runs/{best.info.run_id}$"))
    expect(page.get_by_text(str(best.data.metrics["valid_mae"]))).to_be_visible()
    expect_training_mode(page)
    page.screenshot(path=tmp_path / "sweep.png")

    page.go_back()
    expect_columns(page, COLUMNS)
    page.reload()
    expect_columns(page, COLUMNS)
    expect_training_mode(page)
    backtest = json.loads(served.read("reports/backtest.json"))["with_future"]["mae"]
    expect(page.get_by_role("gridcell", name=str(backtest)[:6])).to_be_visible()
    page.screenshot(path=tmp_path / "reloaded.png")

    page.get_by_role("link", name="Models", exact=True).click()
    expect(page.get_by_role("gridcell").get_by_text("v1", exact=True)).to_be_visible()
    page.screenshot(path=tmp_path / "models.png")
    page.get_by_role("link", name="final-").click()
    expect(page.get_by_text(str(backtest))).to_be_visible()
    page.get_by_role("link", name="Artifacts").click()
    expect(page.get_by_text("weights.npz")).to_be_visible()


def test_a_later_sweep_adds_its_column_and_the_users_choices_stay(page, served, address, tmp_path):
    page.goto(address)
    page.get_by_role("button", name="Columns", exact=True).click()
    for column in ("valid_rmse", "winner"):  # to add the first, and remove the second
        page.get_by_placeholder("Search columns").fill(column)
        page.get_by_role("dialog").get_by_text(column, exact=True).click()
    page.keyboard.press("Escape")
    expect(page.get_by_role("columnheader", name="winner")).to_have_count(0)

    tracker = Tracker(served.root)
    runs = [parent := tracker.start("later", {})]
    for value in (1, 2):
        runs += [tracker.start("job", {PARENT: parent})]
        tracker.client.log_param(runs[-1], "train.clip", value)
    try:
        page.reload()
        expect_columns(page, ["train.clip", "train.dropout", "valid_rmse"])
        expect(page.get_by_role("columnheader", name="winner")).to_have_count(0)
        page.get_by_role("button", name="Views").click()
        expect(page.get_by_role("menu").get_by_text("ridecast")).to_be_visible()
        page.screenshot(path=tmp_path / "views.png")
    finally:
        for run_id in runs:
            tracker.client.delete_run(run_id)
