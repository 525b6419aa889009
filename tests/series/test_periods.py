import re

import numpy as np
import pandas as pd
import pytest

import ridecast
from ridecast.series.periods import backtest_folds, holdout_period, split_periods, to_panel
from ridecast.settings.errors import RidecastError
from tests.support import bike_table, configured, demand, panel_of, settings


def split_of(rows, overrides=""):
    """The arguments of the functions under test."""
    return panel_of(rows, configured(overrides)), configured(overrides)


def test_by_default_three_folds_of_28_days_test_and_the_56_before_validate():
    panel = to_panel(bike_table(), chosen := settings())
    starts = [
        panel.grid.time(part.start)
        for part in (split_periods(panel, chosen)["valid"], *backtest_folds(panel, chosen))
    ]
    assert [f"{start:%m-%d %H}" for start in starts] == [
        "08-14 00",
        "10-09 00",
        "11-06 00",
        "12-04 00",
    ]
    assert split_periods(panel, chosen)["test"].start == backtest_folds(panel, chosen)[0].start


@pytest.mark.parametrize("seed", range(20))
def test_times_are_counted_exactly_and_keep_their_order(seed):
    random = np.random.default_rng(seed)
    valid, test = int(random.integers(0, 3)) * 20, int(random.integers(1, 40))
    panel, chosen = split_of(
        demand(10).sample(150, random_state=seed), f"split.valid={valid} split.test={test}"
    )
    found = {
        name: np.intersect1d(panel.observed, steps)
        for name, steps in split_periods(panel, chosen).items()
    }
    assert (len(found.get("valid", [])), len(found["test"])) == (valid, test)
    assert np.array_equal(np.concatenate(list(found.values())), panel.observed)


@pytest.mark.parametrize("seed", range(30))
def test_the_periods_that_choose_settings_never_overlap_the_scored_ones(seed):
    random = np.random.default_rng(seed)
    choices = {
        "split.valid": ["auto", "5d", 100],
        "split.test": ["auto", "1d", "20d", 7, 300],
        "backtest.folds": [1, 3, 5],
        "backtest.fold": ["auto", "30h", "7d"],
        "forecast.horizon": ["1h", "24h", "3d"],
        "forecast.delay": ["0h", "5h"],
    }
    panel, chosen = split_of(
        demand(90), " ".join(f"{key}={random.choice(v)}" for key, v in choices.items())
    )
    split, folds = split_periods(panel, chosen), backtest_folds(panel, chosen)
    assert split["train"].stop <= split["valid"].start < split["valid"].stop
    assert split["valid"].stop <= min(split["test"].start, folds[0].start)
    assert [step for fold in folds for step in fold] == list(range(folds[0].start, panel.end))
    for fold in folds:
        assert holdout_period(panel.known_at(fold.start), chosen).stop <= fold.start - panel.delay


@pytest.mark.parametrize(("valid", "test"), [("60d", "21d"), (0, 99), (500, 1), (0, "99999w")])
def test_too_few_rows(valid, test):
    with pytest.raises(RidecastError, match="too few rows for the split: the 100 times"):
        split_periods(*split_of(demand()[:100], f"split.valid={valid} split.test={test}"))


def test_a_validation_period_that_falls_in_a_gap():
    rows = demand(101, "1D").iloc[[0, 1, 2, 100]]
    with pytest.raises(RidecastError, match=r"split\.valid=5d holds no rows"):
        split_periods(*split_of(rows, "split.valid=5d split.test=5d"))


@pytest.mark.parametrize(
    ("change", "overrides", "cause"),
    [
        ({5: "2024-02-20 05:07"}, "", "row 5: .*05:07:00 lies between .* steps of 1h"),
        ({5: "9024-02-20 05:00"}, "", "row 5: 9024.* correct its year"),
        ({}, "forecast.horizon=90min", "forecast.horizon=90min is not a whole number"),
        ({}, "forecast.horizon=999d", "over 10,000 steps"),
    ],
)
def test_a_table_that_fits_no_grid_is_refused(change, overrides, cause):
    rows = demand(10)
    for row, time in change.items():
        rows.loc[row, "when"] = pd.Timestamp(time)
    with pytest.raises(RidecastError, match=cause):
        split_of(rows, overrides)


@pytest.mark.parametrize("end", ["2023-04-05", "2023-05-20", "2023-06-20"])
def test_a_seasonal_table_validates_on_the_season_before(end):
    rows = demand(500, "6h", end=end)
    rows, chosen = rows[rows["when"].dt.month.between(4, 10)], configured("forecast.models=network")
    panel = panel_of(rows, chosen)
    assert np.isin(panel.observed, split_periods(panel, chosen)["valid"]).sum() >= 40
    assert ridecast.backtest(rows, chosen).scores["rows"] > 0


@pytest.mark.parametrize("work", [ridecast.fit, ridecast.backtest])
@pytest.mark.parametrize(("horizon", "delay"), [("1d", "0d"), ("7d", "0d"), ("2d", "3d")])
def test_a_short_table_is_told_how_many_rows_are_enough(work, horizon, delay):
    chosen = configured(horizon=horizon, delay=delay)
    with pytest.raises(RidecastError, match=r"the 3 times .* fewer than the") as refusal:
        work(demand(3, "1D"), chosen)
    needed = int(re.search(r"the (\d+) needed", str(refusal.value))[1])
    assert work(demand(needed, "1D"), chosen)
    with pytest.raises(RidecastError, match=f"fewer than the {needed} needed"):
        work(demand(needed - 1, "1D"), chosen)
