"""The page for models and baselines other than the default ones."""

import json
import re

import pytest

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
    assert "The forecast and the backtest are by weekly profile." in html
    assert "<b>past demand.</b> past values" in html
    assert "“rain” shuffled" not in html
    assert "as observed" not in html
    assert not re.search(r"\b(nan|inf|None)\b", html)


def test_the_page_compares_with_the_backtests_first_baseline(profile):
    stored = json.loads((path := profile / paths.BACKTEST / "result.json").read_bytes())
    del stored["fields"]["baselines"]["seasonal_naive"]
    path.write_text(json.dumps(stored))
    html = render_page(PipelineOutputs(profile)).decode()
    assert "Does it beat weekly profile?" in html
    assert "0% less error" in html
    assert "last week" not in html.lower()


def test_a_blend_is_probed_with_the_network_that_was_evaluated(tmp_path):
    params = {"forecast.models": ["network", "weekly_profile"], "train.patience": 2}
    html = (run(tmp_path, params) / paths.REPORT).read_text("utf-8")
    assert "are by the network and weekly profile." in html
    assert "<b>“rain”.</b> value; " in html
