import io

import pytest
from PIL import Image

from ridecast.report.sweep_figures import sweep_figures
from ridecast.series.rows import TARGET
from ridecast.tracking.results import Result
from tests.support import QUICK, bikes, config, train


def plots(overrides, table=None):
    return Result.of(config(overrides), train(overrides, table)).plots


def test_a_runs_pictures_keep_nothing_of_the_run_drawn_before():
    first, other, again = (plots(f"{QUICK} seed={seed}") for seed in (0, 1, 0))
    assert first == again
    assert [name for name in first if first[name] != other[name]] == ["loss.png", "prediction.png"]


@pytest.mark.parametrize("value", [0.0, 14.62])
def test_a_constant_target_one_test_row_and_dollar_signs_can_be_drawn(value):
    drawn = plots(f"{QUICK} split.test=1 data.unit='$_$'", bikes().assign(**{TARGET: value}))
    assert [Image.open(io.BytesIO(png)).format for png in drawn.values()] == ["PNG"] * 3


@pytest.mark.parametrize(
    ("keys", "kind"), [("a", "heat_map"), ("ab", "heat_map"), ("abc", "parallel_coordinates")]
)
def test_a_sweeps_picture_suits_its_settings(keys, kind):
    points = [(dict.fromkeys(keys, value), 1.0 + i) for i, value in enumerate([256, "all", (8,)])]
    assert set(sweep_figures({"job": [2.0, 1.0]}, points, is_validated=True)) == {"curves", kind}
