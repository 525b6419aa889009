from functools import cache

import numpy as np
import pandas as pd
import pytest

import ridecast
from tests.support import bikes, configured, demand, settings


def rows():
    return demand(120, stations=2).drop(index=range(2500, 2530))


@cache
def result():
    overrides = "backtest.folds=2 backtest.fold=14d forecast.total=true features.draws=10"
    return ridecast.backtest(rows(), configured(overrides, country="US"))


def test_scores_follow_their_definitions():
    table = result().table.query("series != 'total'").dropna(subset="actual")
    actual, error = table["actual"], table["forecast"] - table["actual"]
    wide = rows().pivot(index="when", columns="station", values="rides")
    scale = wide[:"2024-02-01"].diff(168).abs().mean()
    quantiles = {
        "lower_95": 0.025,
        "lower_80": 0.1,
        "forecast": 0.5,
        "upper_80": 0.9,
        "upper_95": 0.975,
    }
    losses = [
        np.maximum(q * (actual - table[n]), (q - 1) * (actual - table[n]))
        for n, q in quantiles.items()
    ]
    is_sure = (table["upper_95"] == 0) & (actual == 0)
    expected = {
        "mae": error.abs().mean(),
        "rmse": (error**2).mean() ** 0.5,
        "mase": (error.abs() / table["series"].map(scale)).mean(),
        "bias": error.mean(),
        "pinball": np.mean(losses),
        "coverage_80": actual.between(table["lower_80"], table["upper_80"])[~is_sure].mean(),
    }
    scores = result().scores
    assert {name: scores["with_future"][name] for name in expected} == pytest.approx(
        expected, rel=1e-5
    )
    assert scores["rows"] == len(table) == 2 * 28 * 24 - 30

    last_week = wide.shift(168).fillna(wide.shift(336))
    assert scores["seasonal_naive"]["mae"] == pytest.approx(
        (last_week - wide)["2024-02-02":].abs().stack().mean()
    )

    def last_four(slot):
        return slot.dropna().rolling(4).mean().reindex(slot.index).ffill().shift()

    slots = [wide.index.day_of_week, wide.index.hour]
    profile = wide.apply(lambda station: station.groupby(slots).transform(last_four))
    assert scores["weekly_profile"]["bias"] == pytest.approx(
        (profile - wide)["2024-02-02":].stack().mean(), rel=1e-4
    )


def test_every_breakdown_adds_up_to_the_whole():
    parts = result().breakdown.groupby(["by", "forecaster"])
    assert {by for by, _ in parts.groups} == {
        "lead",
        "hour",
        "weekday",
        "holiday",
        "series",
        "fold",
    }
    for (_, forecaster), part in parts:
        whole = result().scores[forecaster]["mae"]
        assert np.average(part["mae"], weights=part["rows"]) == pytest.approx(whole)
    holiday = result().breakdown.query("by == 'holiday' and value == 'yes'")
    assert set(holiday["rows"]) == {48}  # Washington's Birthday


def test_intervals_cover_with_and_without_the_future_and_for_the_total():
    for information in ("with_future", "without_future"):
        assert result().scores[information]["coverage_80"] == pytest.approx(0.8, abs=0.08)
        assert result().scores[information]["coverage_95"] == pytest.approx(0.95, abs=0.04)
    total = result().table.query("series == 'total'").dropna(subset="actual")
    assert len(total) == 28 * 24 - 30
    assert total["actual"].between(total["lower_80"], total["upper_80"]).mean() == pytest.approx(
        0.8, abs=0.07
    )


def test_both_passes_of_a_repeated_hour_are_scored_and_origins_keep_their_time_of_day():
    times = pd.date_range(
        "2024-09-01", "2024-11-01", freq="h", tz="Europe/Zurich", inclusive="left"
    )
    counts = pd.DataFrame({"when": times, "rides": np.arange(len(times)) % 7})
    chosen = configured(
        "backtest.folds=1 backtest.fold=7d", series="", known=(), past=(), timezone="Europe/Zurich"
    )
    table = ridecast.backtest(counts, chosen).table
    assert table["actual"].tolist() == counts["rides"].tail(169).tolist()
    assert set(table["origin"].dt.hour) == {0}


@pytest.mark.parametrize("hours_cut", [0, 10])
def test_the_fast_preset_on_the_bike_table_at_and_away_from_midnight(hours_cut):
    earlier = bikes()[: -1976 - hours_cut]  # it ends before the period that the benchmark scores
    scores = ridecast.backtest(earlier, settings("experiment=fast")).scores
    assert scores["with_future"]["gain_over"]["seasonal_naive"]["lower_95"] > 0.25
    assert (
        scores["with_future"]["mae"]
        < scores["without_future"]["mae"]
        < scores["weekly_profile"]["mae"]
    )


def test_the_baselines_reach_back_over_a_long_gap():
    rows = demand(120).assign(rides=lambda rows: rows["when"].dt.hour + 1.0)
    rows = rows[~rows["when"].between("2024-01-10", "2024-02-23")]
    scores = ridecast.backtest(rows, configured("backtest.folds=1 backtest.fold=7d")).scores
    assert scores["seasonal_naive"]["mae"] == scores["weekly_profile"]["mae"] == 0
