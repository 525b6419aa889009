"""A series far from zero is forecast as well as one near it, though float32 has seven digits."""

import numpy as np
import pandas as pd
import pytest

import ridecast
from tests.support import configured

NO_HISTORY = (
    "features=one_hot features.draws=0 features.one_hot=[day_of_week] "
    "features.standard=[rain] features.as_is=[] "
    "features.center_target=false model=ensemble train=poisson"
)


def table_at(level, swing, step="6h"):
    times = pd.date_range("2024-01-01", periods=400, freq=step)
    random = np.random.default_rng(2)
    rides = level + swing * random.integers(-1, 2, len(times))
    return pd.DataFrame({"when": times, "rides": rides, "rain": random.random(len(times))})


def settings(overrides="", known=()):
    return configured(overrides, series=(), known=known, past=(), horizon="4d")


def forecast(table, chosen):
    history = table.assign(rides=table["rides"].where(table.index < len(table) - 16))
    return ridecast.predict(ridecast.fit(history, chosen), history).table


@pytest.mark.parametrize(
    ("level", "swing", "step", "chosen"),
    [
        (1e7, 1, "6h", settings()),
        (1e9, 100, "6h", settings()),
        (-1e9, 1, "6h", settings()),
        (1e7, 1, "1D", settings()),
        (1e9, 1, "1D", settings(known="rain")),  # through the daily regression
        (1e7, 1, "6h", settings(NO_HISTORY, known="rain")),
    ],
)
def test_a_large_level_brings_no_bias(level, swing, step, chosen):
    found = forecast(table_at(level, swing, step), chosen)
    assert found["forecast"].mean() == pytest.approx(level, abs=0.6 * swing)
    assert (found["upper_95"] - found["lower_95"]).between(swing, 8 * swing).all()


def test_a_large_level_survives_saving(tmp_path):
    table = table_at(1e9, 1, "1D")
    ridecast.save(model := ridecast.fit(table, settings(known="rain")), tmp_path / "model")
    loaded = ridecast.load(tmp_path / "model")
    assert ridecast.predict(loaded, table).table.equals(ridecast.predict(model, table).table)


def test_a_constant_that_float32_cannot_hold_is_forecast_as_itself():
    found = forecast(table_at(2**24 + 1, 0), settings())
    np.testing.assert_allclose(found[["forecast", "lower_95", "upper_95"]], 2**24 + 1, rtol=1e-13)


def test_a_covariates_offset_changes_nothing():
    table, chosen = table_at(100, 1), settings(known="rain")
    table = table.assign(rain=table["rain"].round(), rides=table["rides"] + 9 * table["rain"])
    near, far = (forecast(table.assign(rain=table["rain"] + by), chosen) for by in (0, 1e9))
    pd.testing.assert_frame_equal(near, far)


def test_the_baselines_scores_do_not_depend_on_the_level():
    near, far = (
        ridecast.backtest(table_at(level, 1), settings("train.epochs=1 backtest.folds=1")).scores
        for level in (10, 1e9)
    )
    for baseline in ("seasonal_naive", "weekly_profile"):
        assert far[baseline] == pytest.approx(near[baseline], abs=1e-6)
