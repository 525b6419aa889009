"""Users' own models in a backtest, and the columns of each model's forecasts."""

import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest

import ridecast
from ridecast import RidecastError
from ridecast.models.linear import Linear
from tests.support import configured, demand

NAIVE = "forecast.models=seasonal_naive backtest.folds=2 backtest.fold=28d"
ROWS = demand(200, "1D", stations=2)


def weekly(overrides="", **changes):
    return configured(f"{NAIVE} {overrides}", **{"horizon": "7d"} | changes)


def last_value(history, future):
    return future["station"].map(history.groupby("station")["rides"].last())


@cache
def plain():
    return ridecast.backtest(ROWS, weekly("forecast.total=true"))


def test_a_copy_of_a_baseline_gets_its_scores_and_nothing_else_changes():
    def careless(history, future):
        values = last_value(history, future)
        history["rides"] *= 0
        del future["when"]
        return values

    def through_pickle(run, folds):  # as in a pool of processes, which takes no local function
        return map(pickle.loads(pickle.dumps(run)), folds)

    models = {"careless": careless, "mine": last_value}
    result = ridecast.backtest(ROWS, weekly("forecast.total=true"), through_pickle, compare=models)
    gains, by_model = (
        result.scores["with_future"]["gain_over"],
        result.breakdown.groupby("forecaster"),
    )
    assert gains["last_value"]["lower_95"] < gains["last_value"]["upper_95"]
    for name in models:
        assert result.scores[name] == plain().scores["last_value"]
        assert gains[name] == gains["last_value"]
        assert list(by_model.get_group(name)["mae"]) == list(
            by_model.get_group("last_value")["mae"]
        )
    assert result.table.drop(columns=["forecast_careless", "forecast_mine"]).equals(plain().table)
    mine = result.table.pivot(index="time", columns="series", values="forecast_mine")
    assert mine["total"].equals(mine["s0"] + mine["s1"])


def test_a_perfect_model_is_not_the_best_baseline():
    def oracle(history, future):
        return future.merge(ROWS, "left", ["station", "when"])

    result = ridecast.backtest(ROWS, weekly(), compare=oracle)
    assert result.scores["oracle"]["mae"] == 0
    assert result.scores["best_baseline"] == plain().scores["best_baseline"]
    assert result.baselines == plain().baselines


def test_it_sees_what_was_known_in_the_users_own_names_and_values():
    rows = ROWS.assign(station=ROWS["station"].map({"s0": 10, "s1": 9}))
    rows["sky"] = np.where(rows["rain"] > 0, "Rain", "Dry")
    fitted, calls = [], []

    class Spy:
        def fit(self, history):
            assert not vars(self)
            self.end = history["when"].max()
            fitted.append(self.end)

        def predict(self, history, future):
            calls.append((history, future))
            return np.full(len(future), -1)

    result = ridecast.backtest(rows, weekly(delay="2d", known=("rain", "sky")), compare=Spy())
    origins, delay = result.table["origin"].unique(), pd.Timedelta(days=2)
    assert fitted == list(origins[::4] - pd.Timedelta(days=3))
    rows = rows.sort_values(["station", "when"])[
        ["station", "when", "rides", "rain", "queue", "sky"]
    ]
    for origin, (history, future) in zip(origins, calls, strict=True):
        ahead = rows[rows["when"].between(origin, origin + pd.Timedelta(days=6))]
        assert history.to_dict("list") == rows[rows["when"] < origin - delay].to_dict("list")
        assert future.to_dict("list") == ahead.drop(columns=["rides", "queue"]).to_dict("list")
    assert (result.table["forecast_Spy"] == -1).all()


def sorts_in_place(history, future):
    future[:] = future.sort_values("when", ignore_index=True)
    return last_value(history, future).to_numpy()


def by_time(history, future):
    return future.assign(forecast=1.0).sort_values("when", ignore_index=True)


@pytest.mark.parametrize(
    ("models", "message"),
    [
        (lambda history, future: [1] * 7, "returned 7 values for 14 rows"),
        (lambda history, future: np.ones((7, 2)), r"the shape \(7, 2\)"),
        (lambda history, future: None, "returned None"),
        (lambda history, future: future["station"], "no numbers"),
        (lambda history, future: future, "the columns 'station', 'when', 'rain'"),
        (
            lambda history, future: future["rain"].mask(future["when"] == "2024-02-29"),
            "nan for 's0' at 2024-02-29",
        ),
        (lambda history, future: last_value(history, future)[::-1], "changed the order"),
        (sorts_in_place, "changed the order"),
        (by_time, "changed the order"),
        (lambda history: 1, r"a function of \(history, future\)"),
        ([last_value, last_value], "several models are called 'last_value'"),
        (last_value, "own use for the name 'last_value'"),
        ({"rows": last_value}, "own use for the name 'rows'"),
    ],
)
def test_a_faulty_model_is_refused_before_any_fold_is_fitted(models, message):
    with pytest.raises(RidecastError, match=message):
        ridecast.backtest(ROWS, weekly(), lambda *_: pytest.fail("too late"), compare=models)


def test_a_lookup_by_weekday_is_no_reordering_and_a_row_without_an_actual_may_be_empty():
    def by_weekday(history, future):
        means = history.groupby(history["when"].dt.day_of_week)["rides"].mean()
        return means.reindex(future["when"].dt.day_of_week.astype("int64"))

    rows = ROWS[(ROWS["station"] == "s0") & (ROWS["when"].dt.day_of_week < 6)]
    table = ridecast.backtest(rows, weekly("data.absent=unknown"), compare=by_weekday).table
    assert table["forecast_by_weekday"].isna().equals(table["time"].dt.day_of_week == 6)


def test_an_error_in_the_users_code_says_what_the_model_was_given():
    with pytest.raises(KeyError, match="its future 'station', 'when', 'rain'"):
        ridecast.backtest(ROWS, weekly(), compare=lambda history, future: future["queue"])


def test_each_models_column_changes_no_number_and_costs_no_second_forecast(monkeypatch):
    rows = ROWS.rename(columns={"rain": "forecast_linear"})
    rows["rides"] += 5 * rows["when"].dt.day_of_week ** 2 * 100  # so `last_value` earns no weight
    blend = "forecast.models=[linear,last_value,last_year] backtest.folds=1"
    settings, calls, predict = (
        configured(blend, horizon="7d", known="forecast_linear"),
        [],
        Linear.predict,
    )
    monkeypatch.setattr(Linear, "predict", lambda *given: calls.append(1) or predict(*given))
    usual, usual_calls = ridecast.backtest(rows, settings), len(calls)
    result = ridecast.backtest(rows, settings, each_model=True)
    assert len(calls) == 2 * usual_calls
    assert result.scores == usual.scores
    table, count = result.table, usual.table.shape[1]
    assert table.iloc[:, :count].equals(usual.table)
    kinds = [*usual.baselines, "linear_", "last_year"]
    assert list(table.columns[count:]) == [f"forecast_{kind}" for kind in kinds]
    assert table.iloc[:, count:].notna().all(axis=None)
    for kind in usual.baselines:
        mae = (table[f"forecast_{kind}"] - table["actual"]).abs().mean()
        assert mae == pytest.approx(usual.scores[kind]["mae"])
    assert np.allclose(table["forecast_linear_"], table["forecast"], atol=1)
