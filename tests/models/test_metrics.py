import numpy as np
import pytest

from ridecast.models.distribution import BOUNDS
from ridecast.models.metrics import Errors, gain

ERRORS = Errors(
    actual=np.array([10.0, 20, 30]),
    forecast=np.array([13.0, 16, 30]),
    values={
        name: np.array([11.0, 11, 11] if "lower" in name else [31.0, 31, 31]) for name in BOUNDS
    }
    | {"mean": np.array([14.0, 20, 32]), "quantile_0.9": np.array([20.0, 10, 30])},
    naive_error=np.array([1, 2, np.nan]),
    variance=5,
)


def test_hand_worked_scores():
    expected = {"mae": 7 / 3, "rmse": (25 / 3) ** 0.5, "bias": -1 / 3, "mase": 2.5}
    expected |= {"mse_scaled": 5 / 3, "coverage_80": 2 / 3, "mean_bias": 2, "quantile_loss": 10 / 3}
    assert ERRORS.scores(*expected) == pytest.approx(expected)
    assert ERRORS.losses("pinball")[0] == pytest.approx((1.5 + 0.9 + 2.1 + 0.975 + 0.525) / 5)


def test_scores_by_group_and_one_that_no_row_has():
    scores = ERRORS.scores_by(np.array(["b", "b", "a"]), "rmse").to_dict("index")
    assert scores == {"a": {"rows": 1, "rmse": 0}, "b": {"rows": 2, "rmse": 12.5**0.5}}
    assert Errors(np.ones(2), np.ones(2)).scores("mase") == {"mase": None}


def test_the_gains_interval_covers_the_truth_though_errors_come_in_runs():
    def covers(seed, block):
        runs = np.random.default_rng(seed).uniform(0, 1, 60).repeat(5)
        found = gain(runs, np.ones(300), block)
        return found["lower_95"] < 0.5 < found["upper_95"]

    assert np.mean([covers(seed, 14) for seed in range(60)]) > 0.8
    assert np.mean([covers(seed, 1) for seed in range(60)]) < 0.8
    assert gain(np.ones(5), np.ones(5) * 4, 7) == {"mae": 0.75, "lower_95": None, "upper_95": None}
    assert gain(np.ones(30), np.zeros(30), 7)["mae"] is None
