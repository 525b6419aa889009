"""A model of one's own, added as the architecture page says."""

import json
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import ridecast
from ridecast.features.encoding import Input
from ridecast.forecasting.backtest import run_backtest
from ridecast.models.protocol import PointModel
from tests.support import BIKES, QUICK_PARAMS, ROOT, checked, configured, demand, notes_of

(EXAMPLE,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/architecture.md").read_text(), re.S)


def test_one_short_file_is_backtested_calibrated_saved_and_reported(project):
    assert len(EXAMPLE.splitlines()) < 40
    (project.root / "src/ridecast/models/recent_mean.py").write_text(EXAMPLE)
    project.set_params(QUICK_PARAMS | {"forecast.models": ["recent_mean"], "compute.workers": 1})
    project.run("dvc repro")

    rows = pd.read_csv(project.root / BIKES)
    expected = rows[rows["dteday"] >= "2012-12-29"].groupby("hr")["cnt"].mean()
    forecast = pd.read_csv(project.root / "reports/forecast.csv")["forecast"]
    assert forecast.tolist() == pytest.approx(expected.round().tolist())
    saved = json.loads(project.read("models/final/model.json"))
    assert saved["models"] == [{"name": "recent_mean", "kind": "recent_mean", "state": {}}]
    scores = json.loads(project.read("reports/backtest.json"))["with_future"]
    assert scores["coverage_80"] == pytest.approx(0.8, abs=0.1)
    assert b"the mean of the last three days" in project.read("reports/report.html")


@dataclass
class Mean(PointModel):
    kind, title = "mean_in_a_test", "the mean"
    means: np.ndarray
    steps: int

    @classmethod
    def fit(cls, past, context):
        return cls(np.nanmean(past.target, axis=1), past.end)

    def forecast(self, panel, queries):
        return self.means[queries.series]


def test_a_model_that_learns_keeps_its_state_and_is_blended_with_another(tmp_path):
    rows = demand(20, stations=2)
    rows["rides"] = np.random.default_rng(0).poisson(100, len(rows))
    model = ridecast.fit(rows, configured("forecast.models=[mean_in_a_test,weekly_profile]"))
    ridecast.save(model, tmp_path)
    loaded = ridecast.load(tmp_path)
    assert loaded.models[0].steps == 480
    wide = rows.pivot(index="when", columns="station", values="rides")
    profile = (wide[-336:-312].to_numpy() + wide[-168:-144].to_numpy()).T / 2
    share = loaded.weights.values[:2, [0] * 2 + [1] * 6 + [2] * 16, 0]  # by series and lead
    assert 0.5 < share.min() < share.max() < 1
    expected = share * wide.mean().to_numpy()[:, None] + (1 - share) * profile
    assert ridecast.predict(loaded, rows).table["forecast"].tolist() == pytest.approx(
        expected.ravel().round()
    )


def test_a_baseline_is_fitted_only_on_the_past_of_each_fold():
    rows = demand(20).assign(rides=lambda rows: rows.index * 1.0)
    chosen = configured("forecast.models=seasonal_naive backtest.folds=1 backtest.fold=1d")
    scores = run_backtest(checked(rows, chosen), chosen, baselines=[Mean]).scores
    assert scores["mean_in_a_test"]["bias"] == pytest.approx(227.5 - 467.5)


def test_an_unknown_kind_is_refused_with_the_choices():
    with pytest.raises(ridecast.RidecastError, match=r"no model 'nett'; there are .*network"):
        ridecast.fit(demand(20), configured("forecast.models=nett"))


def test_a_model_that_reads_no_covariate_asks_for_none():
    model = ridecast.fit(demand(20), configured("forecast.models=weekly_profile"))
    assert notes_of(ridecast.predict(model, demand(20))) == []


@dataclass
class Rain(PointModel):
    kind, title = "rain_in_a_test", "a multiple of the rain"
    inputs = (Input("rain", "rain"),)
    factor: np.float32

    @classmethod
    def fit(cls, past, context):
        return cls(np.float32(3))

    def forecast(self, panel, queries):
        return self.factor * queries.covariate(panel, "rain")


def test_a_model_sees_a_covariate_only_where_its_future_is_given(tmp_path):
    rows = demand(20).assign(rides=lambda rows: 3 * rows["rain"] + 0.5 - rows.index % 2)
    ridecast.save(ridecast.fit(rows, configured("forecast.models=rain_in_a_test")), tmp_path)
    model = ridecast.load(tmp_path)
    assert model.models[0].factor == 3
    assert model.calibration(with_future=True).mae == pytest.approx(0.5, abs=1e-4)
    assert model.calibration(with_future=False).mae > 0.6


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda count: np.ones(1), "one value a query"),
        (lambda count: np.full(count, np.inf), "finite"),
    ],
)
@pytest.mark.filterwarnings("ignore:invalid value")
def test_an_answer_that_is_no_forecast_is_refused_by_the_models_name(monkeypatch, answer, cause):
    monkeypatch.setattr(Mean, "forecast", lambda self, panel, queries: answer(len(queries)))
    with pytest.raises(ridecast.RidecastError, match=f"mean_in_a_test .*{cause}"):
        ridecast.fit(demand(20), configured("forecast.models=mean_in_a_test"))
