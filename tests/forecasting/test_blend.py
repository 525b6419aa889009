import numpy as np
import pandas as pd
import pytest

import ridecast
from ridecast.forecasting.blend import BlendRows, Evidence
from ridecast.models import pretrained
from ridecast.models.baselines import LastValue
from ridecast.models.pretrained_weights import SHIPPED, PretrainedWeights
from tests.support import configured, demand, one_series

SERIES = ("a", "b", "c")
EVEN = np.array([0.5, 0.5])


def evidence(errors, days=60, prior=EVEN):
    """Of two models, three series and a horizon of 10. `errors` scales each model's noise."""
    series, steps = np.indices((len(SERIES), days)).reshape(2, -1)
    rows = BlendRows(series, steps, steps - steps % 10, np.zeros(len(steps), bool))
    noise = np.random.default_rng(0).normal(size=(2, len(steps)))
    medians = noise * np.array(np.broadcast_arrays(*errors(rows), steps))[:2]
    return Evidence(medians, np.zeros(len(steps)), rows, prior, 1)


def test_the_better_model_gets_the_weight_and_a_useless_one_none():
    weights = evidence(lambda rows: (1, 2)).weights(SERIES).pruned([0, 1, 2])
    assert weights.values[..., 0] == pytest.approx(0.75, abs=0.15)
    weights = evidence(lambda rows: (1, 50)).weights(SERIES).pruned([0, 1, 2])
    assert weights.is_used.tolist() == [True, False]


def test_a_discontinued_series_that_one_model_gets_exactly_does_not_decide_for_the_others():
    found = evidence(lambda rows: (np.where(rows.series == 0, 0, 3), 1)).weights(SERIES)
    assert found.values[1:, :3, 0].max() < 0.25


def test_a_few_rows_leave_the_weights_near_the_prior():
    weights = evidence(lambda rows: (2, 1), days=1, prior=np.array([0.8, 0.2])).weights(SERIES)
    assert weights.values[..., 0] == pytest.approx(0.7, abs=0.15)


def test_weights_differ_by_lead_and_by_series():
    by_lead = evidence(lambda rows: (np.where(rows.steps - rows.limits < 2, 0.1, 3), 1), 200)
    first, later = by_lead.weights(SERIES).values[0, :2, 0]
    assert first > 0.5 > later
    by_series = evidence(lambda rows: (np.where(rows.series == 1, 20, 1), 1)).weights(SERIES)
    assert by_series.values[1, 0, 0] < 0.05 < by_series.values[0, 0, 0]


def test_a_held_out_row_is_weighed_only_by_the_rows_before_its_cut_off():
    before, after = (
        evidence(lambda rows, late=late: (np.where(rows.steps < 30, 1, late), 2))
        for late in (1, 50)
    )
    is_same = (before.weights_as_of_then(SERIES) == after.weights_as_of_then(SERIES)).all(axis=1)
    assert is_same.tolist() == (before.rows.limits <= 30).tolist()


def test_a_model_without_weight_is_neither_refitted_nor_stored_nor_run(monkeypatch):
    rows = demand(30).assign(rides=lambda rows: rows["when"].dt.hour ** 2)
    model = ridecast.fit(rows, configured("forecast.models=[last_value,seasonal_naive]"))
    assert {kind: one.weight for kind, one in model.scores.items()} == {
        "last_value": 0,
        "seasonal_naive": 1,
    }
    assert model.scores["last_value"].mae > model.scores["seasonal_naive"].mae == 0
    monkeypatch.delattr(LastValue, "forecast")
    assert ridecast.predict(model, rows).table["forecast"].tolist() == [
        hour**2 for hour in range(24)
    ]


def test_a_saved_model_forecasts_the_same_after_the_shipped_weights_change(tmp_path, monkeypatch):
    rows, chosen = demand(200, "1D"), configured(horizon="7d")
    ridecast.save(model := ridecast.fit(rows, chosen), tmp_path / "model")
    before = ridecast.predict(model, rows).table
    network, weights, names = PretrainedWeights(SHIPPED.read_bytes()).unpacked
    (other := tmp_path / "other.npz").write_bytes(
        PretrainedWeights.of(network, weights[0] / 2, names).content
    )
    monkeypatch.setattr(pretrained, "SHIPPED", other)
    pd.testing.assert_frame_equal(
        ridecast.predict(ridecast.load(tmp_path / "model"), rows).table, before
    )
    assert not ridecast.predict(ridecast.fit(rows, chosen), rows).table.equals(before)


def test_the_default_is_the_blend_unless_the_network_has_no_history():
    assert configured().models == ("network", "pretrained", "linear")
    assert configured("experiment=fast").models == ("network",)
    assert configured("features=none features.draws=0 features.standard=rain").models == (
        "network",
    )
    assert configured("experiment=fast forecast.models=linear").models == ("linear",)


def test_the_pretrained_network_stands_in_after_a_stock_out_even_without_weight():
    y = 100 + np.resize(np.random.default_rng(0).normal(0, 20, 10), 700)
    rows, chosen = one_series("D", y, "10d", "forecast.models=[pretrained,linear]")
    model = ridecast.fit(rows, chosen)
    assert model.scores["pretrained"].weight == 0
    rows.loc[670:696, "y"] = 0
    assert ridecast.predict(model, rows).table["forecast"].mean() == pytest.approx(y.mean(), 0.15)
