import io
from dataclasses import replace

import pytest
from PIL import Image

from ridecast.report.run_figures import CAPTION_CHARACTERS, _two_lines, run_figures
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
    drawn = sweep_figures({"job": [2.0, 1.0]}, points, is_validated=True)
    assert set(drawn) == {"curves", kind}
    assert {Image.open(io.BytesIO(png)).width for png in drawn.values()} == {640}


def test_pictures_carry_the_runs_name_but_not_its_number_of_workers():
    evaluation, plain = train(QUICK), config(QUICK)
    drawn, renamed = (run_figures(evaluation, name) for name in (plain.label, "another"))
    assert [name for name in drawn if drawn[name] != renamed[name]] == [
        "loss.png",
        "prediction.png",
    ]
    assert {Image.open(io.BytesIO(png)).width for png in drawn.values()} == {640}
    on_two_cores = replace(plain, changes=plain.changes | {"compute.workers": 2})
    assert Result.of(on_two_cores, evaluation).plots == drawn


@pytest.mark.parametrize("start", ["draws=0.5 " * 30, f"known=[{'rain,' * 900}] "])
def test_a_long_name_keeps_its_end(start):
    first, second = _two_lines(f"{start}lr=0.01 seed=3")
    assert first.startswith("…")
    assert second.endswith("lr=0.01 seed=3")
    assert max(len(first), len(second)) <= CAPTION_CHARACTERS
