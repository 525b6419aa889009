"""Each gives finite and sensible numbers."""

import numpy as np
import pandas as pd
import pytest

import ridecast
from ridecast.models.distribution import BOUNDS
from tests.support import configured, demand

ROWS = demand(days=60).drop(columns="queue")
PAST, TOMORROW = ROWS[:-24], ROWS[-24:]


def forecast(rows, future=None, **columns):
    model = ridecast.fit(rows, configured(**{"past": ()} | columns))
    result = ridecast.predict(model, rows, future)
    values = result.table[["lower_95", "lower_80", "forecast", "upper_80", "upper_95"]].to_numpy()
    assert np.isfinite(values).all()
    assert (np.diff(values) >= 0).all()
    return result


def error(result, actual):
    return np.abs(result.table["forecast"].to_numpy() - actual).mean() / actual.mean()


@pytest.mark.parametrize("value", [0, 14.62, -3e9])
def test_a_constant(value):
    table = forecast(PAST[:1000].assign(rides=value)).table
    np.testing.assert_allclose(table[["forecast", *BOUNDS]], value, rtol=1e-3, atol=1e-3)


def test_shorter_than_the_longest_lag():
    assert error(forecast(PAST[-72:], TOMORROW, horizon="6h"), TOMORROW["rides"][:6].to_numpy()) < 1


@pytest.mark.parametrize("hours_ago", [1, 24, 168, 900])
def test_one_huge_spike(hours_ago):
    rows = PAST.assign(rides=PAST["rides"].mask(PAST.index == len(PAST) - hours_ago, 1e9))
    assert error(forecast(rows, TOMORROW), TOMORROW["rides"].to_numpy()) < 0.6


@pytest.mark.parametrize("factor", [10, 0.1])
def test_a_level_that_jumps_tenfold(factor):
    rows = PAST.assign(rides=PAST["rides"] * np.where(PAST["when"] >= "2024-02-19", factor, 1))
    assert error(forecast(rows, TOMORROW), factor * TOMORROW["rides"].to_numpy()) < 0.6


@pytest.mark.parametrize(("end", "hours"), [("2024-03-28", 167), ("2023-10-26", 169)])
def test_a_week_across_daylight_saving(end, hours):
    table = forecast(demand(end=end), horizon="7d", timezone="Europe/Zurich").table
    assert (len(table), set(table["time"].diff()[1:])) == (hours, {pd.Timedelta(hours=1)})


def test_a_category_first_seen_at_forecast_time():
    rows = PAST.assign(sky=np.where(PAST["rain"] > 0, "wet", "dry"))
    result = forecast(rows, TOMORROW.assign(sky="hail"), known=("rain", "sky"), categories="sky")
    assert error(result, TOMORROW["rides"].to_numpy()) < 0.4
    assert any("'hail'" in note for note in result.notes)


def test_a_covariate_that_is_empty_in_the_future_rows():
    result = forecast(PAST, TOMORROW.assign(rain=np.nan))
    pd.testing.assert_frame_equal(result.table, forecast(PAST).table)
    assert result.facts["share_without_future"] == 1
