import numpy as np
import pytest

import ridecast
from ridecast.models.ridge import fit_ridge, predict_ridge
from tests.support import one_series


def test_ridge_regression_learns_each_phase_despite_outliers():
    random = np.random.default_rng(0)
    inputs, phases = random.normal(size=(4000, 3)).astype(np.float32), np.arange(4000) % 8
    right = np.column_stack([inputs[:, 0] * (1 + np.cos(np.pi * phases / 4) / 2), inputs[:, 1]])
    targets = right + 0.05 * random.standard_cauchy(right.shape).clip(-300, 300)
    coefficients, _ = fit_ridge(inputs, targets.astype(np.float32), phases, 8)
    assert np.abs(predict_ridge(coefficients, inputs, phases) - right).mean() < 0.1


def test_the_linear_model_finds_a_cycle_that_the_calendar_lacks():
    y = 100 + np.resize(np.random.default_rng(0).normal(0, 20, 10), 410)
    rows, chosen = one_series("D", y[:400], "10d", "forecast.models=linear")
    found = ridecast.predict(ridecast.fit(rows, chosen), rows).table
    assert found["forecast"].tolist() == pytest.approx(y[400:], rel=0.01)


def test_a_missing_target_is_not_learned_as_zero():
    random = np.random.default_rng(0)
    inputs = random.normal(size=(2000, 2)).astype(np.float32)
    targets = np.where(random.random(inputs.shape) < 0.25, np.nan, inputs)
    coefficients, errors = fit_ridge(inputs, targets, np.zeros(2000, int), 1)
    assert coefficients[0] == pytest.approx(np.eye(2), abs=0.15)  # zeros would give 0.75 or less
    assert np.nanmedian(errors) < 0.1


def test_closed_hours_do_not_narrow_the_linear_models_own_intervals():
    y = np.random.default_rng(0).poisson(40, 900) * (np.arange(900) % 6 == 3)
    rows, chosen = one_series("4h", y, "24h", "forecast.models=linear")
    assert ridecast.fit(rows, chosen).calibration(with_future=True).factors[0] < 2
