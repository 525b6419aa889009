import numpy as np
import pandas as pd
import pytest

from ridecast.base.errors import RidecastError
from ridecast.base.settings import SplitSettings
from ridecast.data.splitting import find_cutoffs
from tests.support import bikes, settings


def parts(times, split):
    return {name: times[mask] for name, mask in find_cutoffs(times, split).parts(times).items()}


def test_by_default_21_days_test_and_the_60_before_validate():
    found = parts(bikes().index, settings().split)
    assert found["valid"][0] == pd.Timestamp("2012-10-12")
    assert found["test"][0] == pd.Timestamp("2012-12-11")


@pytest.mark.parametrize("seed", range(20))
def test_rows_are_counted_exactly_and_keep_their_order(seed):
    random = np.random.default_rng(seed)
    times = pd.to_datetime(np.cumsum(random.integers(1, 9, 100)), unit="h")
    valid, test = int(random.integers(0, 3)) * 20, int(random.integers(1, 40))
    found = parts(times, SplitSettings(valid=valid, test=test))
    assert (len(found.get("valid", [])), len(found["test"])) == (valid, test)
    assert np.array_equal(np.concatenate(list(found.values())), times)


@pytest.mark.parametrize(("valid", "test"), [("60d", "21d"), (0, 99), (500, 1), (0, "99999w")])
def test_too_few_rows(valid, test):
    with pytest.raises(RidecastError, match="too few rows for the split: the 100 rows"):
        find_cutoffs(bikes().index[:100], SplitSettings(valid=valid, test=test))


def test_a_validation_period_that_falls_in_a_gap():
    times = pd.to_datetime([0, 1, 2, 100], unit="D")
    with pytest.raises(RidecastError, match=r"split\.valid=5d holds no rows"):
        find_cutoffs(times, SplitSettings(valid="5d", test="5d"))
