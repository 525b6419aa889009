"""A forecast depends on what was known at its origin, and on nothing else."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import ridecast
from ridecast.forecasting.backtest import replay
from ridecast.forecasting.evaluation import Evaluation
from ridecast.forecasting.layout import Layout
from ridecast.forecasting.prepared import Prepared
from ridecast.models import fine_tuning
from ridecast.models.distribution import BOUNDS
from ridecast.models.network import NeuralNetwork
from ridecast.models.protocol import FitContext, model_class
from ridecast.series.queries import Queries
from ridecast.settings.run import BLEND
from ridecast.settings.spans import parse_span, spell
from tests.support import checked, configured, demand, panel_of

VALUES = ["forecast", *BOUNDS, "mean"]
CASES = [  # step, days, horizon, delay
    ("1h", 40, "24h", "0h"),
    ("1h", 40, "1h", "3h"),
    ("30min", 30, "36h", "90min"),
    ("5h", 100, "25h", "0h"),
    ("1D", 420, "14d", "2d"),
    ("7D", 900, "4w", "1w"),
    ("MS", 2000, "3mo", "1mo"),
]


def case(step, days, horizon, delay, overrides=""):
    """With gaps, stations of different lengths, and an end away from midnight."""
    rows = demand(days, step, stations=3, end="2024-03-01 15:00").sample(frac=0.9, random_state=0)
    rows = rows[(rows["station"] != "s2") | (rows["when"] > rows["when"].quantile(0.7))]
    fold = spell(4 * parse_span(horizon))
    overrides = f"backtest.folds=1 backtest.fold={fold} forecast.total=true {overrides}"
    return rows, configured(overrides, horizon=horizon, delay=delay, country="US")


@pytest.mark.parametrize("shape", CASES)
def test_no_target_or_past_only_value_from_the_origin_on_reaches_its_forecast(shape):
    rows, settings = case(*shape)
    before = ridecast.backtest(rows, settings).table
    panel = panel_of(rows, settings)
    origins, random = before["origin"].unique(), np.random.default_rng(0)
    for origin in (origins[0], random.choice(origins[1:-1])):
        changed = rows.copy()
        is_unknown = rows["when"] >= panel.grid.time(panel.grid.position(origin) - panel.delay)
        changed.loc[is_unknown, ["rides", "queue"]] = random.normal(0, 1e4, (is_unknown.sum(), 2))
        after = ridecast.backtest(changed, settings).table
        is_earlier = before["origin"] <= origin
        assert before.loc[is_earlier, VALUES].equals(after.loc[is_earlier, VALUES])
    assert not before[VALUES].equals(after[VALUES])  # later origins do see the change


@pytest.mark.parametrize("features", ["", "features=none features.draws=0 features.standard=rain"])
@pytest.mark.parametrize("shape", CASES)
def test_a_forecast_on_cut_data_equals_the_backtests_rows(shape, features):
    rows, settings = case(*shape, features)
    panel = panel_of(rows, settings)
    fold = range(panel.end - 3 * panel.horizon, panel.end)
    model = ridecast.fit(panel.known_at(fold.start).table.rows, settings)
    replayed = {
        name: Layout(panel, settings).named(one.steps)
        for name, one in replay(model, panel, fold).items()
    }

    origin = panel.grid.time(fold.start + panel.horizon)
    is_unknown = rows["when"] >= panel.grid.time(fold.start + panel.horizon - panel.delay)
    trailing = rows.assign(rides=rows["rides"].mask(is_unknown))
    history, future = (
        trailing[rows["when"] < origin],
        rows.loc[is_unknown, ["when", "station", "rain"]],
    )
    for information, forecast in [
        ("with_future", ridecast.predict(model, history, future)),
        ("with_future", ridecast.predict(model, trailing)),
        ("without_future", ridecast.predict(model, history)),
    ]:
        expected = replayed[information].query("origin == @origin")[forecast.table.columns]
        pd.testing.assert_frame_equal(forecast.table, expected.reset_index(drop=True), atol=1e-3)


@pytest.mark.parametrize(
    "kind", [*BLEND, "seasonal_naive", "weekly_profile", "last_value", "last_year"]
)
@pytest.mark.parametrize("shape", [("4h", 150, "24h", "4h"), CASES[4]])
def test_no_model_reads_past_a_cut_off_even_with_stock_outs(kind, shape, monkeypatch):
    """Each alone, as a blend might leave one out."""
    monkeypatch.setattr(fine_tuning, "BATCHES", 4)
    rows, settings = case(*shape)
    rows.loc[
        rows["when"].between("2024-01-20", "2024-02-24") & (rows["station"] == "s0"), "rides"
    ] = 0
    panel = panel_of(rows, settings)
    queries = Queries.observed(panel, period := range(panel.end - 5 * panel.horizon, panel.end))
    model = model_class(kind).fit(panel.known_at(period.start), FitContext(settings))
    before = model.predict(panel, queries).columns()
    for limit in np.unique(queries.limits)[[0, 2]]:
        is_unknown = rows["when"] >= panel.grid.time(limit)
        changed = rows.assign(
            rides=rows["rides"].mask(is_unknown, 999), queue=rows["queue"].mask(is_unknown, 0)
        )
        after = model.predict(panel_of(changed, settings), queries).columns()
        for name, values in before.items():
            assert np.array_equal(
                values[queries.limits <= limit], after[name][queries.limits <= limit]
            )
        if kind in (*BLEND, "last_value"):  # the others look back further than the change
            assert not np.array_equal(before["forecast"], after["forecast"])


def test_the_blends_weights_do_not_see_the_test_period():
    rows, chosen, period = demand(200, "1D", stations=2), configured(horizon="7d"), "2024-01-19"

    def weights(start):
        changed = rows.assign(rides=rows["rides"].mask(rows["when"] >= start, 7.0))
        prepared = Prepared.of(checked(changed, chosen), chosen)
        assert prepared.dataset.parts["test"].times.min() == np.datetime64(period)
        network = NeuralNetwork.train(prepared.dataset.training_set, chosen)
        return Evaluation.of(network, prepared, chosen).model.weights.values

    untouched = weights("2025")
    assert np.array_equal(weights(period), untouched)
    assert not np.array_equal(weights("2024-01-15"), untouched)


def test_known_covariates_count_within_the_horizon_and_not_beyond():
    rows, settings = case(*CASES[0])
    model = ridecast.fit(rows, settings)
    coming = pd.DataFrame(
        {"when": pd.date_range("2024-03-01 15:00", periods=48, freq="h"), "rain": 0.0}
    )

    def total(rain):
        trailing = pd.concat([rows, coming.assign(station="s0", rain=rain)])
        return ridecast.predict(model, trailing).table.query("series == 's0'")["forecast"].sum()

    assert total([0] * 24 + [3] * 24) == total(0) > 2 * total(3)


def test_a_backtest_turns_off_the_reference_presets_leak():
    settings = configured("features=none features.draws=0 features.standard=rain backtest.folds=1")
    leaky = replace(settings, features=replace(settings.features, fit_on_all_rows=True))
    assert ridecast.backtest(demand(), leaky).table.equals(
        ridecast.backtest(demand(), settings).table
    )


def test_the_total_does_not_learn_that_a_series_is_about_to_open():
    rows, settings = demand(30, stations=2), configured("backtest.folds=1 forecast.total=true")
    opening = rows[(rows["station"] == "s0") | (rows["when"] >= "2024-02-29 20:00")]
    totals = [
        ridecast.backtest(table, settings).table.query("series == 'total'").reset_index()
        for table in (opening, rows[rows["station"] == "s0"])
    ]
    pd.testing.assert_frame_equal(*(total[["actual", *VALUES]] for total in totals), atol=1e-3)
