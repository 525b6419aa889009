"""The error by lead, on made-up demand where distance matters and where only the weekday does."""

import numpy as np

import ridecast
from ridecast.report.drivers import Drivers
from tests.support import one_series, panel_of

NOISE = np.random.default_rng(0).normal(size=700)


def errors_by_lead(values, model):
    """As the report measures them, and as a backtest with an origin every week has them."""
    rows, settings = one_series("1D", values, "7d", f"forecast.models={model} backtest.folds=1")
    fitted, panel = ridecast.fit(rows[:350], settings), panel_of(rows, settings)
    breakdown = ridecast.backtest(rows, settings).breakdown
    of_backtest = breakdown.query("by == 'lead' and forecaster == 'with_future'")["mae"]
    return Drivers.of(fitted, panel, range(350, 700), False).mae_by_lead, of_backtest


def test_the_error_of_a_random_walk_grows_with_the_root_of_the_lead():
    errors, _ = errors_by_lead(1000 + NOISE.cumsum(), "last_value")
    assert list(errors.index) == [1, 2, 3, 4, 5, 6, 7]
    assert np.allclose(errors / errors[1], np.sqrt(errors.index), rtol=0.15)


def test_a_noisy_weekday_is_not_taken_for_an_effect_of_the_lead():
    spread = np.where(np.arange(700) % 7 == 3, 100, 5)
    errors, of_backtest = errors_by_lead(1000 + spread * NOISE, "weekly_profile")
    assert of_backtest.max() > 5 * of_backtest.min()
    assert errors.max() < 1.01 * errors.min()
