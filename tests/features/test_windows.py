import numpy as np
import pandas as pd
import pytest

from ridecast.features.windows import Track, average, median

NAN = np.nan


def ints(*values):
    return np.array(values)


def test_a_track_reads_nothing_at_its_limit_before_its_start_or_of_another_series():
    track = Track(np.array([[1.0, 2, NAN, 4], [10, 20, 30, 40]]))
    found = track.at(ints(1), ints([-1], [0], [2], [3], [9]), ints(3))
    np.testing.assert_array_equal(found.ravel(), [NAN, 10, 30, NAN, NAN])
    means = track.mean(ints(0, 0, 0, 1), ints(-5, 1, 2, -2), ints(9, 4, 3, 4), ints(4, 3, 4, 1))
    np.testing.assert_allclose(means, [7 / 3, 2, NAN, 10], rtol=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_averages_agree_with_pandas(seed):
    random = np.random.default_rng(seed)
    values = np.where(random.random((6, 200)) < 0.6, NAN, random.normal(size=(6, 200)))
    frame = pd.DataFrame(values)
    np.testing.assert_allclose(median(values), frame.median())
    np.testing.assert_allclose(average(values, 0.5), frame[::-1].ewm(alpha=0.5).mean().iloc[-1])
    np.testing.assert_allclose(
        Track(values).trailing(3), frame.T.rolling(3, 1).mean().T, atol=1e-12
    )
