"""The MLflow UI as a new user meets it. Screenshots land in pytest's temporary folder."""

import re

import pytest
from playwright.sync_api import expect

from tests.support import QUICK, QUICK_PARAMS, free_port, wait_for

JOBS = ["lr=0.01", "lr=0.03"]


@pytest.fixture
def address(project):
    project.set_params(QUICK_PARAMS)
    project.keep_last_rows(2000)
    project.run_stages()
    project.run(f"ridecast train -m {QUICK} train.lr=0.01,0.03")
    with project.running(f"ridecast ui --port {free_port()}"):
        yield wait_for(lambda: re.search(rb"are at (\S+)", project.read("running.log")))[1].decode()


def test_finding_and_comparing_runs(page, address, tmp_path):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)
    expect(page.get_by_role("link", name="pipeline: default")).to_be_visible()
    expect(page.get_by_role("columnheader", name="valid_mae").first).to_be_visible()
    page.get_by_role("button", name="Close").last.click()  # MLflow's assistant
    page.get_by_role("gridcell", name="sweep: lr").get_by_role("button").click()
    page.screenshot(path=tmp_path / "runs.png")

    views = page.get_by_role("radiogroup").locator("label")
    views.nth(1).click()
    expect(page.get_by_role("heading", name="valid_loss")).to_be_visible()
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
        expect(picture).to_have_js_property("naturalWidth", 1100)
    left, right = (picture.bounding_box() for picture in pictures.all())
    assert left["y"] == right["y"]
    assert left["x"] + left["width"] <= right["x"]
    page.screenshot(path=tmp_path / "compare.png")

    assert [url for url in requests if url.startswith("http") and "//127.0.0.1:" not in url] == []
