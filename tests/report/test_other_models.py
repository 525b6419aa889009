"""The page for models and baselines other than the default ones."""

import json
import re

import pytest

from ridecast.display.wording import amount
from ridecast.report.page.pipeline_outputs import PipelineOutputs
from ridecast.report.page.render import render_page
from ridecast.system import paths
from tests.support import demand, run_stages


def run(folder, params):
    rows = demand(days=200, step="1D", stations=2).drop(columns="queue")
    return run_stages(folder / "own", rows, params, known=("rain",))


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    return run(tmp_path_factory.mktemp("profile"), {"forecast.models": ["weekly_profile"]})


def test_the_page_describes_the_model_that_forecasts(profile):
    html = (profile / paths.REPORT).read_text("utf-8")
    assert "The forecast is by weekly profile." in html
    assert "<b>past demand.</b> past values" in html
    assert "“rain” shuffled" not in html
    assert "It was given the true" not in html
    assert not re.search(r"\b(nan|inf|None)\b", html)


def test_the_page_compares_with_the_backtests_best_baseline(profile):
    stored = json.loads((path := profile / paths.BACKTEST / "result.json").read_bytes())
    stored["fields"]["scores"]["best_baseline"] = "weekly_profile"
    path.write_text(json.dumps(stored))
    html = render_page(PipelineOutputs(profile)).decode()
    assert "Does it beat weekly profile?" in html
    assert re.search(r"\b0% (less|more) error", html)
    assert "beat last week" not in html


def test_the_page_shows_each_models_error_and_weight(tmp_path):
    root = run(tmp_path, {"forecast.models": [], "train.patience": 2})
    text = " ".join(re.sub("<[^>]*>", " ", (root / paths.REPORT).read_text("utf-8")).split())
    scores = PipelineOutputs(root).final.scores
    assert list(scores) == ["network", "pretrained", "linear"]
    for one in scores.values():
        assert f"{one.title.capitalize()} {amount(one.mae)} {one.weight:.0%}" in text
    assert re.search(r"“rain”\. [^.]*effect", text)
