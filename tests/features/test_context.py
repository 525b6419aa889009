"""Context windows, with hand-worked values. The newest value comes first."""

import numpy as np
import pytest

from ridecast.features.context.context import Context, context_length
from ridecast.features.context.decomposition import Season, Shift
from ridecast.features.context.inputs import named_inputs, network_inputs
from ridecast.features.context.statistics import circular_mean, moving_mean, without_outliers
from ridecast.features.context.stock_outs import find_stock_outs
from ridecast.series.grid import Seasons

MONTHS, DAYS = Seasons(1, 12), Seasons(7, 364)
LEADS = np.arange(3)


def window(*series, seasons=MONTHS):
    """One group of series, each given with its oldest value first."""
    padded = np.full((1, len(series), context_length(seasons)), np.nan)
    for row, values in zip(padded[0], series, strict=True):
        row[: len(values)] = values[::-1]
    return padded


def test_means_skip_gaps():
    values = np.array([1, np.nan, 3, 8])
    assert moving_mean(values, 2).tolist() == [1, 3, 5.5]
    assert circular_mean(values, 3).tolist() == [4.5, 2, 5.5, 4]


def test_only_values_that_dwarf_the_rest_are_capped():
    values = np.array([[1, 2, -1e9, 3], [1, 2e9, 1e9, 3], [0, 0, 500, 0], [1, 2, 25, 3]])
    assert without_outliers(values).tolist() == [
        [1, 2, -30, 3],
        [1, 90, 90, 3],
        *values[2:].tolist(),
    ]


def test_a_season_is_told_apart_from_a_trend():
    pattern = np.array([3.0, -1, -4, 2])
    values = window(np.tile(pattern, 3) + 0.5 * np.arange(12), seasons=Seasons(1, 4))
    season = Season(values, 4)
    assert season.drift.item() == pytest.approx(2)
    assert season.profile[0, 0, season.phases(np.arange(4))] == pytest.approx(pattern)
    assert season.adjusted[0, 0, :12] == pytest.approx(0.5 * np.arange(12)[::-1])


def test_a_season_that_does_not_repeat_is_left_out():
    season = Season(np.random.default_rng(0).normal(size=(1, 200, 120)), 12)
    assert season.profile.std() < season.slow.std() / 2


def test_a_shift_of_level_is_found():
    shift = Shift.of(np.array([5.0, 5, np.nan, 5, 1, 1, 1, 1, 1, np.nan]))
    assert np.concatenate(shift[:4]) == pytest.approx([3, 4, 5, 0])
    assert shift.unexplained_by_line > 0.1


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([9] * 200 + [0] * 20 + [9] * 3, 20),
        ([9] * 200 + [0] * 20, 0),  # it has not ended, and may be the end of the product
        ([0] * 100 + [9] * 30, 100),  # written before the series began
        ([0] * 50 + [1] + [0] * 50 + [9] * 30, 100),  # and a test sale among those
        ([9, 9, 9, 9, 9, 0, 0] * 30 + [9], 0),  # weekends
        ([1, 0, 0, 0, 0, 0, 0, 0, 0] * 20 + [0] * 20 + [1], 0),  # a slow mover
        (([9] * 264 + [0] * 100) * 3 + [9], 0),  # closed every winter
    ],
)
def test_stock_outs(values, expected):
    assert find_stock_outs(window(values, seasons=DAYS), DAYS).sum() == expected


def test_the_inputs_do_not_depend_on_the_unit():
    values = np.random.default_rng(0).gamma(9, size=(3, 40))
    small, large = (Context(window(*values * unit), MONTHS, LEADS) for unit in (1e-3, 1e6))
    names = list(named_inputs(small))
    assert network_inputs(small, names) == pytest.approx(network_inputs(large, names), abs=1e-3)
    assert small.unscaled(small.scaled(values[:, :3] / 1e3))[0] == pytest.approx(
        values[:, :3] / 1e3
    )


def test_a_very_smooth_series_is_continued_from_its_last_cycles():
    hours, seasons = np.arange(30 * 24 + 3), Seasons(24, 168)
    values = 1000 + np.sin(2 * np.pi * hours / 24) * (10 + hours / 24)
    context = Context(window(values[:-3], seasons=seasons), seasons, LEADS)
    assert context.unscaled(np.zeros(3))[0, 0] == pytest.approx(values[-3:], abs=0.02)


def test_a_new_series_takes_its_season_from_the_others():
    season = np.tile(10 + 5 * (np.arange(12) == 1), 4)
    inputs = named_inputs(Context(window(season, 2 * season, season[-3:]), MONTHS, LEADS))
    assert inputs["long profile"][0, 2].tolist() == [0, 0, 0]
    assert np.sign(inputs["all others' long profile"][0, 2]).tolist() == [-1, 1, -1]
