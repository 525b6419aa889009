"""Means, quantiles, totals and paths of demand whose true distribution is known."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import ridecast
from ridecast.forecasting.quantities.dependence import Components
from ridecast.forecasting.quantities.quantity import Quantity
from ridecast.models.distribution import BOUNDS

QUICK = ["model.members=1", "model.hidden=16", "features.draws=4"]
DECILES = f"forecast.quantiles={[n / 10 for n in range(1, 10)]}"


def table(values, step="D"):
    """From a (series, steps) array."""
    times, names = pd.date_range("2022-01-03", periods=values.shape[1], freq=step), "s{:03}".format
    wide = pd.DataFrame(values.T, times, list(map(names, range(len(values)))))
    return wide.rename_axis(index="t", columns="s").stack().rename("y").reset_index()


def settings(horizon, *overrides, **options):
    columns = {"time": "t", "target": "y", "series": "s"} | options
    return ridecast.configure(**columns, horizon=horizon, overrides=[*QUICK, *overrides])


def forecast(rows, horizon, *overrides, total=False, **options):
    model = ridecast.fit(rows, settings(horizon, *overrides, **options))
    return ridecast.predict(model, rows, total=total)


def random():
    return np.random.default_rng(0)


@pytest.mark.parametrize(
    ("chance", "size", "count"), [(0.02, 1, 300), (0.25, 1, 80), (0.1, 12, 150), (0.15, 2.5, 100)]
)
def test_the_means_of_sparse_series_add_up_to_what_they_sell(chance, size, count):
    found = forecast(table(size * (random().random((count, 400)) < chance)), "14d", total=True)
    items, total = found.table[:-14], found.table[-14:]
    assert (items["forecast"] == 0).all()
    assert items["mean"].mean() == pytest.approx(chance * size, rel=0.1)
    assert total["forecast"].mean() == pytest.approx(count * chance * size, rel=0.15)
    assert total["mean"].sum() == pytest.approx(items["mean"].sum())
    assert found.paths(200).iloc[:-14].mean(axis=None) == pytest.approx(items["mean"].mean(), 0.05)


@pytest.mark.parametrize("rate", [0.3, 3, 50])
def test_quantiles_of_counts_are_whole_ordered_and_near_the_true_ones(rate):
    found = forecast(table(random().poisson(rate, (30, 300))), "7d", DECILES)
    for rows, steps in ((found.table, 1), (found.totals, 7)):
        deciles = rows.filter(like="quantile_")
        assert (deciles % 1 == 0).all(axis=None)
        assert (deciles.diff(axis=1).fillna(0) >= 0).all(axis=None)
        same = rows[["quantile_0.1", "quantile_0.5", "quantile_0.9"]].to_numpy()
        assert (same == rows[["lower_80", "forecast", "upper_80"]]).all(axis=None)
        right = stats.poisson(rate * steps)
        assert deciles.mean().to_numpy() == pytest.approx(
            right.ppf(np.arange(1, 10) / 10), abs=0.5 + right.std() / 2
        )


def test_a_ceiling_holds_for_every_value_total_and_path():
    shares = random().normal(0.9, 0.1, (3, 200)).clip(0, 1)
    found = forecast(table(shares), "7d", "data.ceiling=1", "forecast.quantiles=0.999")
    assert found.table[["mean", *BOUNDS, "quantile_0.999"]].max(axis=None) == 1
    assert found.table["mean"].mean() == pytest.approx(shares.mean(), abs=0.02)
    assert found.paths(100).max(axis=None) == 1
    assert found.totals["quantile_0.999"].max() <= 7


@pytest.mark.parametrize("common", [0, 0.8])
def test_a_total_is_as_uncertain_as_its_parts_errors_are_alike(common):
    own, shared = random().normal(size=(2, 25, 400))
    rows = table(100 + 10 * (np.sqrt(1 - common) * own + np.sqrt(common) * shared[0]))
    found = forecast(rows, "7d", total=True)
    total, paths = found.table.query("series == 'total'"), found.paths(2000).loc["total"]
    right = 2 * 1.28 * 10 * np.sqrt(25 * (1 - common) + 25**2 * common)
    assert (total["upper_80"] - total["lower_80"]).mean() == pytest.approx(right, rel=0.3)
    assert paths.quantile(0.9, axis=1).to_numpy() == pytest.approx(total["upper_80"], rel=0.01)


@pytest.mark.parametrize("is_walk", [False, True])
def test_totals_over_the_horizon_are_covered_whether_errors_last_or_not(is_walk):
    noise = random().normal(size=(40, 500))
    rows = table(1000 + (noise.cumsum(axis=1) if is_walk else noise))
    result = ridecast.backtest(rows, settings("14d", "backtest.folds=1", "backtest.fold=140d"))
    totals = result.scores["with_future"]["levels"]["series"]["totals"]
    assert (totals["rows"], totals["coverage_80"]) == (400, pytest.approx(0.8, abs=0.08))
    assert result.totals["actual"].sum() == pytest.approx(result.table["actual"].sum())


def test_totals_by_week_and_the_order_of_columns():
    rows = table(random().poisson(20, (2, 200)))
    found = forecast(rows, "17d", "forecast.totals=7d", "forecast.quantiles=[0.9,0.05]", total=True)
    values = ["forecast", *BOUNDS, "mean", "quantile_0.9", "quantile_0.05"]
    assert list(found.table) == ["series", "origin", "time", *values]
    assert list(found.totals) == ["series", "origin", "start", "end", *values]
    assert found.totals["series"].tolist() == ["s000"] * 3 + ["s001"] * 3 + ["total"] * 3
    assert (found.totals["end"] - found.totals["start"]).dt.days.tolist() == [6, 6, 2] * 3
    assert found.totals["mean"][1] == pytest.approx(found.table["mean"][7:14].sum())


def test_a_total_of_one_step_is_that_step():
    found = forecast(table(random().exponential(5, (2, 100))), "1d")
    pd.testing.assert_frame_equal(*(one.loc[:, "forecast":] for one in (found.table, found.totals)))


@pytest.mark.parametrize(("last", "hours"), [("2024-10-26 23:00", 25), ("2024-03-30 23:00", 23)])
def test_a_total_has_the_real_hours_of_a_day_on_which_clocks_change(last, hours):
    rows = pd.DataFrame({"t": pd.date_range(end=last, periods=600, freq="h"), "y": 10, "s": "a"})
    found = forecast(rows, "24h", "forecast.models=network", timezone="Europe/Berlin")
    assert found.totals["mean"].item() == pytest.approx(10 * hours)
    assert found.paths(3).shape == (hours, 3)


def test_paths_follow_their_seed_and_add_up():
    found = forecast(table(random().poisson(5, (3, 100))), "7d", total=True)
    paths = found.paths(50)
    assert paths.equals(found.paths(50))
    assert not paths.equals(found.paths(50, seed=1))
    assert paths.drop("total").groupby("time").sum().equals(paths.loc["total"])
    with pytest.raises(ridecast.RidecastError, match="the limit is"):
        found.paths(10**9)


def coverage(rows):
    return rows["actual"].between(rows["lower_80"], rows["upper_80"]).mean()


def test_intervals_hold_for_small_and_large_series_and_for_near_and_far_steps():
    """The last value alone has Poisson-like intervals, which are wrong for each of these parts."""
    walks = random().normal(size=(40, 600)).cumsum(axis=1)
    rows = table(walks * np.repeat([1, 2], 20)[:, None] + np.repeat([200, 20_000], 20)[:, None])
    chosen = settings("14d", "forecast.models=last_value", "backtest.folds=1", "backtest.fold=196d")
    found = ridecast.backtest(rows, chosen).table
    is_small, is_near = found["series"] < "s020", (found["time"] - found["origin"]).dt.days < 2
    for part in (is_small, ~is_small, is_near, ~is_near):
        assert coverage(found[part]) == pytest.approx(0.8, abs=0.1)


def test_closed_hours_and_discontinued_products_flatter_no_interval():
    hours = np.arange(24 * 140)
    is_open = (hours % 24 >= 9) & (hours % 24 < 17)
    is_sold = (np.arange(6)[:, None] < 3) | (hours < 24 * 30)
    rows = table(random().poisson(40, is_sold.shape) * is_open * is_sold, "h")
    result = ridecast.backtest(rows, settings("24h", "experiment=fast", "backtest.fold=14d"))
    assert coverage(result.table.query("actual > 0")) == pytest.approx(0.8, abs=0.05)
    assert result.scores["with_future"]["coverage_80"] == pytest.approx(0.8, abs=0.05)


@pytest.mark.parametrize(
    ("count", "step", "horizon", "last"),
    [(28, "D", "7d", 0), (14, "MS", "3mo", 30), (60, "h", "12h", 0), (20, "D", "3d", 4000)],
)
def test_one_odd_last_value_upsets_neither_forecast_nor_bound(count, step, horizon, last):
    values = np.append(random().poisson(1000, count - 1), last)
    found = forecast(table(values[None], step), horizon).table
    assert found["forecast"].mean() == pytest.approx(1000, rel=0.25)
    assert found["upper_95"].max() <= 2.5 * values.max() + 1


def test_the_shares_of_error_components_are_recovered():
    series, origins, leads = np.indices((30, 200, 8)).reshape(3, -1)
    groups, normal = np.arange(30)[None] % 3, random().normal(size=(3, 30, 200, 8))
    parts = normal[0].ravel(), normal[1, series, origins, 0], normal[2, series % 3, origins, leads]
    errors = np.sqrt([0.5, 0.3, 0.2]) @ parts
    components = Components(series, 8 * origins, 8 * origins + leads, groups)
    own, group, every = components.fit_shares(errors, np.ones(len(errors)), 1).reshape(3, -1)
    found = [own[0], own[2:].sum(), group[0], every.sum()]
    assert found == pytest.approx([0.5, 0.3, 0.2, 0], abs=0.04)


@pytest.mark.parametrize(("mean", "variance"), [(0.1, 0.1), (0.5, 4), (30, 90), (1e7, 1)])
@pytest.mark.parametrize("is_count", [False, True])
def test_a_sums_distribution_has_the_moments_that_it_was_given(mean, variance, is_count):
    one = Quantity.with_moments(*(np.array([x]) for x in (mean, variance, 0.0, np.inf, is_count)))
    draws = one.at_scores(random().standard_normal((200_000, 1)))
    assert (draws.mean(), draws.var()) == (pytest.approx(mean, 0.04), pytest.approx(variance, 0.15))


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("forecast.quantiles=90", "between 0 and 1"),
        ("forecast.quantiles=[0.5,0.5]", "each one once"),
        ("forecast.totals=8d", "longer than the horizon"),
        ("forecast.totals=36h", "whole number"),
        ("forecast.groups=brand", "no column 'brand'"),
        ("data.ceiling=0", "above 0"),
    ],
)
def test_a_bad_setting_is_refused_before_any_training(override, cause):
    with pytest.raises(ridecast.RidecastError, match=cause):
        ridecast.fit(table(np.ones((2, 60))), settings("7d", override))


@pytest.mark.parametrize("closing", [slice(None), slice(5)])
def test_slow_movers_sell_nothing_while_their_shop_is_closed(closing):
    values = random().poisson(0.2, (30, 420))
    values[closing, 6::7] = 0  # on Sundays
    means = forecast(table(values), "7d").table["mean"].to_numpy().reshape(30, 7)
    assert means[closing, 6].mean() < 0.03
    assert means[:, :6].mean() == pytest.approx(0.2, rel=0.15)


def test_slow_movers_follow_opening_hours():
    is_open = np.isin(np.arange(24), range(9, 17))
    rows = table(random().poisson(0.15 * np.tile(is_open, 70), (10, 24 * 70)), "h")
    means = forecast(rows, "24h", "experiment=fast").table["mean"].to_numpy().reshape(10, 24)
    assert means.mean(axis=0) == pytest.approx(0.15 * is_open, rel=0.35, abs=0.005)


def test_slow_movers_follow_a_known_promotion():
    promotions = np.random.default_rng(1).random((40, 500)) < 0.15
    rows = table(random().poisson(0.03 + 0.27 * promotions)).assign(promo=promotions.T.ravel() * 1)
    model = ridecast.fit(rows, settings("7d", known="promo"))
    for flag, right in enumerate([0.03, 0.3]):
        future = pd.DataFrame({"t": pd.date_range("2023-05-18", periods=7), "promo": flag})
        found = ridecast.predict(model, rows, future).table
        assert found["mean"].mean() == pytest.approx(right, rel=0.25)


@pytest.mark.parametrize("days_ago", [[2], [3, 20]])
def test_recent_returns_do_not_silence_a_very_slow_mover(days_ago):
    values = random().poisson(0.06, (60, 400))
    values[:30, np.negative(days_ago)] = -1
    totals = forecast(table(values), "14d", "forecast.quantiles=[0.9]").totals
    returned, others = totals["mean"].to_numpy().reshape(2, 30).mean(axis=1)
    assert returned == pytest.approx(others, rel=0.25)
    assert totals["quantile_0.9"][:30].min() >= 1


def test_a_slow_mover_that_has_stopped_fades_and_one_return_changes_nothing():
    values = random().poisson(0.25, (60, 400))
    values[:20, -90:], values[20:40, 120] = 0, -1
    totals = forecast(table(values), "14d").totals
    stopped, returned, others = totals["mean"].to_numpy().reshape(3, 20).mean(axis=1)
    assert stopped < 0.5
    assert (returned, others) == pytest.approx((3.5, 3.5), rel=0.15)
    assert totals["lower_95"][20:40].median() >= 0
