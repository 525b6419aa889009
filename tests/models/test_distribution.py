import numpy as np
import pytest
from scipy.stats import norm

from ridecast.models.distribution import Distribution
from ridecast.nn import QUANTILES


def normal(mean, deviation, floor=-np.inf):
    quantiles = norm.ppf(np.array(QUANTILES)[:, None], mean, deviation)
    return Distribution.from_quantiles(quantiles, np.full(len(mean), floor))


def test_five_quantiles_of_a_normal_distribution_give_back_all_of_it():
    mean, deviation = np.array([100, -3.0]), np.array([10, 0.5])
    answer = normal(mean, deviation)
    probabilities = np.array([0.001, 0.1, 0.3, 0.5, 0.96])
    expected = norm.ppf(probabilities[:, None], mean, deviation)
    assert np.array([*answer.quantiles(probabilities)]) == pytest.approx(expected)
    assert answer.moments() == (pytest.approx(mean), pytest.approx(deviation**2, 0.01))
    draws = answer.at_scores(np.random.default_rng(0).standard_normal((20_000, 2)))
    assert (draws.mean(axis=0), draws.std(axis=0)) == (
        pytest.approx(mean, 0.01),
        pytest.approx(deviation, 0.02),
    )


def test_a_floor_raises_the_mean_and_stops_every_quantile():
    answer = normal([0.0], 1, floor=0)
    assert answer.columns()["mean"] == pytest.approx(norm.pdf(0), 0.01)
    assert answer.columns([0.2])["quantile_0.2"] == answer.columns()["lower_95"] == 0


@pytest.mark.parametrize("seed", range(5))
def test_quantiles_never_cross(seed):
    random = np.random.default_rng(seed)
    answer = Distribution.from_quantiles(random.normal(size=(5, 50)), np.zeros(50), 0.01)
    answer = answer.widened(random.uniform(0.1, 3, (50, 2)))
    assert (np.diff([*answer.quantiles(np.linspace(0.01, 0.99, 30))], axis=0) >= 0).all()
    assert answer.columns()["upper_80"] == pytest.approx(*answer.quantiles([0.9]))


def test_an_average_is_taken_quantile_by_quantile():
    one, other = normal([1.0, 2, 4], 1), normal([3.0, 4, 6], 3)
    found = Distribution.average([one, other], np.array([[1, 0], [0.5, 0.5], [0, 1]])).columns()
    assert found["upper_80"] == pytest.approx(norm.ppf(0.9, [1, 3, 6], [1, 2, 3]))
