from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ridecast.features.column_encoding import ColumnEncoding
from ridecast.features.dataset import Dataset
from ridecast.series.rows import REPEAT, TARGET
from ridecast.settings.errors import RidecastError
from tests.support import bike_table, panel_of, settings

NONE = settings("features=none features.as_is=temp")


def table(x, hours=None):
    times = pd.to_datetime(list(hours or range(len(x))), unit="h")
    index = pd.MultiIndex.from_product([["s"], times], names=["series", "time"])
    return pd.DataFrame({TARGET: 1.0, REPEAT: False, "x": x}, index)


def encode(fitted_on, applied_to=None, **chosen):
    kind = "numbers" if fitted_on["x"].dtype == float or "cyclical" in chosen else "categories"
    data = replace(NONE.data, **{"numbers": (), "categories": (), "known": ("x",), kind: ("x",)})
    features = replace(NONE.features, **{"as_is": ()} | chosen)
    panel = panel_of(fitted_on, own := replace(NONE, data=data, features=features))
    rows = (fitted_on if applied_to is None else applied_to).droplevel("series")
    return ColumnEncoding.fit(panel, panel, own)[0].of_series(rows).to_numpy().tolist()


def test_unseen_and_missing_levels_are_all_zeros():
    rows = encode(table(["b", "a"]), table(["a", "new", None, "b"]), one_hot=("x",))
    assert rows == [[1, 0], [0, 0], [0, 0], [0, 1]]


def test_standard_scaling_puts_a_missing_value_at_the_mean():
    assert encode(table([1.0, 2, 3]), table([4, np.nan]), standard=("x",)) == [[2], [0]]


@pytest.mark.parametrize("value", [14.62, 0.0, np.nan])
def test_a_constant_column_scales_to_zero(value):
    assert encode(table([value] * 1000), standard=("x",)) == [[0]] * 1000


def test_cyclical_wraps_around():
    rows = encode(table([0, 0, 0], hours=[0, 6, 24]), cyclical=(("hour_of_day", 24),))
    np.testing.assert_allclose(rows, [[0, 1], [1, 0], [0, 1]], atol=1e-12)


def test_recent_means_go_by_time_and_look_only_back():
    rows = encode(table([0.0, 0]), table([2.0, 4, 8], [0, 1, 5]), recent=("x",), windows=("3h",))
    assert rows == [[2], [3], [8]]


def test_a_rare_levels_recent_share_is_not_magnified():
    rows = encode(table(["dry"] * 999 + ["storm"]), recent=("x",), windows=("2h",))
    assert rows[-2:] == [[1, 0], [0.5, 0.5]]


def test_the_reference_features():
    preset = "experiment=tanh_full_batch"
    dataset = Dataset.prepare(bike_table(preset), settings(preset))
    shapes = [rows.inputs.shape for rows in dataset.parts.values()]
    assert shapes == [(15_435, 56), (1_440, 56), (504, 56)]
    inputs = dataset.encoding.inputs
    assert (len(inputs), inputs[0], inputs[-1]) == (
        56,
        ("season=1", "season"),
        ("holiday", "holiday"),
    )
    scaler = dataset.encoding.targets["cnt"]
    assert (scaler.center, scaler.scale) == pytest.approx((189.463, 181.388), abs=5e-4)


def test_without_future_covariates_the_last_week_stands_in():
    dataset = Dataset.prepare(bike_table(), settings("experiment=no_history features.trend=false"))
    valid, blind = dataset.parts["valid"], dataset.without_future
    assert blind.times[-1] - valid.times[-169] == np.timedelta64(7, "D")
    assert np.array_equal(blind.inputs[-1], valid.inputs[-169])


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ("features.standard=[cnt]", "'cnt' is a target"),
        ("features.standard=[rain]", "'rain', which is not in data.numbers"),
        ("features.as_is=[weathersit]", "'weathersit' as a number"),
        ("data.known=[]", "but it is not in data.known"),
    ],
)
def test_bad_features_are_named(overrides, cause):
    with pytest.raises(RidecastError, match=cause):
        Dataset.prepare(bike_table(), settings(f"experiment=no_history {overrides}"))
