"""The report in a browser. Screenshots land in pytest's temporary folder."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from ridecast.report.page.pipeline_outputs import PipelineOutputs
from ridecast.report.page.render import render_page
from tests.support import demand, run_stages

pytestmark = pytest.mark.slow
HOSTILE = "<img src=x onerror=alert(1)> & {{ 7*7 }}"
SCREENS = {"desk": (1280, 720), "phone": (375, 740)}
OVERLAPS = """() => [...document.querySelectorAll('.chart')].filter(chart => {
    const boxes = [...chart.querySelectorAll('text.x')].map(text => text.getBoundingClientRect())
        .filter(box => box.width);
    return boxes.some((box, at) => at && box.left < boxes[at - 1].right);
}).length"""


def hourly():
    """With noise that tells nothing, and a strike on one day."""
    rows = demand(days=150)
    is_strike = rows["when"].dt.date.astype(str) == "2024-02-20"
    rows["rides"] = rows["rides"].mask(is_strike, rows["rides"] // 10)
    noise = np.random.default_rng(1).random(len(rows))
    return (
        rows.drop(columns="queue")
        .assign(noise=noise, **{HOSTILE: np.where(is_strike, "<b>", "")})
        .replace("", "usual")
    )


def many():
    one, sizes = demand(days=200, step="1D").drop(columns="queue"), np.random.default_rng(0)
    names = [f"A station with a rather long name, number {n}" for n in range(498)] + [
        HOSTILE,
        "=1+1",
    ]
    parts = (
        one.assign(station=name, rides=sizes.poisson(one["rides"] * (1 + n) / 20))
        for n, name in enumerate(names)
    )
    return pd.concat(parts)


@pytest.fixture(scope="module")
def one_series(tmp_path_factory):
    params = {"features.draws": 4, "train.lr": 0.02, "model.hidden": 16, "backtest.folds": 3}
    root = tmp_path_factory.mktemp("one") / "own"
    return run_stages(root, hourly(), params, country="US", known=("rain", "noise", HOSTILE))


def check_layout(page, root, folder):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    for name, (width, height) in SCREENS.items():
        page.set_viewport_size({"width": width, "height": height})
        page.goto((root / "reports/report.html").as_uri())
        page.screenshot(path=folder / f"{name}.png", full_page=True)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(OVERLAPS) == 0
        answers = page.locator(".answers").bounding_box()
        assert answers["y"] + answers["height"] < height
    assert page.evaluate("document.documentElement.scrollHeight") < 12_000
    assert len(re.findall(rb"/Type /Page\b", page.pdf(path=folder / "paper.pdf"))) <= 8
    assert len(set(requests)) == 1
    assert page.locator("img, script, a, li b b").count() == 0
    assert not re.search(r"\b(nan|inf|None)\b", page.content())
    return page.inner_text("body")


def test_one_series(page, one_series, tmp_path):
    text = check_layout(page, one_series, tmp_path)
    scores = json.loads((one_series / "reports/backtest.json").read_bytes())
    baseline, scores = scores["best_baseline"], scores["without_future"]
    forecast = pd.read_csv(one_series / "reports/forecast.csv")["mean"]
    assert page.locator(".answers strong").all_inner_texts()[:2] == [
        f"{forecast.sum():,.0f} in all",
        f"{scores['gain_over'][baseline]['mae']:.0%} less error",
    ]
    assert f"the 80% interval held {scores['coverage_80']:.0%}" in text
    worst = page.locator("section li").first.inner_text()
    assert worst.startswith("Tue 20 Feb 2024.")
    assert "after the public holiday “Washington's Birthday”" in worst
    assert f"“{HOSTILE}” was “<b>” for 100%" in worst
    assert f"did not vary then: “{HOSTILE}”" in text
    assert "With “rain” shuffled in time" in text


def test_500_series(page, tmp_path):
    root = run_stages(tmp_path / "own", many(), {"forecast.total": True}, known=("rain",))
    text = check_layout(page, root, tmp_path)
    assert all(
        part in text for part in (HOSTILE, "\n=1+1", "The other 490 series", "of 500 series")
    )
    assert (root / "reports/report.html").stat().st_size < 500_000


def test_drivers_find_what_matters_and_which_way(one_series):
    drivers = PipelineOutputs(one_series).drivers
    assert drivers.shuffled_mae["rain"] > 2 * drivers.mae
    assert drivers.shuffled_mae["noise"] < 1.1 * drivers.mae
    assert drivers.responses["rain"].is_monotonic_decreasing
    assert drivers.last < pd.Timestamp(PipelineOutputs(one_series).backtest.scores["from"])


@pytest.mark.parametrize(
    ("changes", "gain", "expected"),
    [
        ({"coverage_80": 0.7}, {}, "No: too narrow"),
        ({"coverage_80": 0.8, "coverage_95": 0.9}, {}, "No: too narrow"),
        ({"coverage_80": 0.93, "coverage_95": 0.99}, {}, "Yes, but wide"),
        ({}, {"mae": -0.25, "lower_95": -0.3, "upper_95": -0.2}, "25% more error"),
        ({}, {"mae": 0.02, "lower_95": -0.1, "upper_95": 0.1}, "may be chance"),
        ({}, {"lower_95": None}, "too short to say"),
    ],
)
def test_the_verdicts_follow_the_scores(one_series, changes, gain, expected):
    outputs = PipelineOutputs(one_series)
    outputs.backtest.scores["without_future"] |= changes
    outputs.backtest.scores["without_future"]["gain_over"][outputs.baseline] |= gain
    assert expected in render_page(outputs).decode()


SHORT = demand(days=40).drop(columns="queue")


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (SHORT.assign(rides=0), {}),
        (SHORT.assign(rides=14.62), {"known": ("rain",)}),
        (SHORT.assign(rides=SHORT["rides"] - 90.5), {"horizon": "1h"}),
        (SHORT[:9], {}),
        (demand(days=900, step="7D", stations=2), {"known": ("rain",)}),
        (demand(days=3, step="1min"), {}),
        (demand(days=60, end="2023-10-29 12:00"), {"timezone": "Europe/Zurich"}),
        (SHORT[SHORT["when"].dt.hour.between(8, 17)].assign(rain=np.nan), {"known": ("rain",)}),
    ],
)
def test_awkward_tables_get_a_sound_page(page, tmp_path, rows, options):
    check_layout(
        page, run_stages(tmp_path / "own", rows, {"backtest.folds": None}, **options), tmp_path
    )
