"""Patterns with a known right answer, under the default settings."""

import holidays
import numpy as np
import pandas as pd
import pytest
from dateutil.easter import easter
from scipy.stats import norm

import ridecast


def noise(count, deviation=0.03, seed=0):
    return np.random.default_rng(seed).normal(1, deviation, count)


def settings(horizon, **options):
    return ridecast.configure(time="t", target="y", horizon=horizon, **options)


def forecast(rows, horizon, future=None, **options):
    rows = pd.DataFrame(rows)
    return ridecast.predict(ridecast.fit(rows, settings(horizon, **options)), rows, future).table


def is_named(times, name):
    calendar = holidays.country_holidays("US", years=range(2018, 2026))
    return np.array([name == calendar.get(time) for time in times])


DATES = {  # the factor on each date, the last day of the table, and the country
    "the 15th": (lambda t: 1 + (t.day == 15), "2024-03-11", ""),
    "a month's last working day": (
        lambda t: 1 + t.isin(pd.date_range("2020", "2025", freq="BME")),
        "2024-03-25",
        "",
    ),
    "Valentine's Day": (lambda t: 1 + 2 * (t.strftime("%m-%d") == "02-14"), "2024-02-10", "US"),
    "the day before Easter": (
        lambda t: 1 + t.isin([pd.Timestamp(easter(y)) - pd.Timedelta(days=1) for y in set(t.year)]),
        "2024-03-26",
        "",
    ),
    "a holiday that closes, among one that fills": (
        lambda t: (1 + is_named(t, "Independence Day")) * ~is_named(t, "Thanksgiving Day"),
        "2024-11-24",
        "US",
    ),
    "a holiday that fills, among one that closes": (
        lambda t: (1 + is_named(t, "Memorial Day")) * ~is_named(t, "Labor Day"),
        "2024-05-23",
        "US",
    ),
}


@pytest.mark.parametrize("name", DATES)
def test_a_date_that_stood_out_in_earlier_years(name):
    factor, last, country = DATES[name]
    t = pd.date_range(end=pd.Timestamp(last) + pd.Timedelta(days=7), periods=3 * 365 + 60)
    level = 200.0 * np.asarray(factor(t))
    assert (level[-7:] != 200).sum() == 1
    y = np.append(-3, level[1:] * noise(len(t) - 1))  # the first day has only returned goods
    found = forecast({"t": t[:-7], "y": y[:-7]}, "7d", country=country)
    assert found["forecast"].tolist() == pytest.approx(level[-7:], rel=0.1, abs=5)


@pytest.mark.parametrize(("shops", "expected"), [(12, 2), (1, 1)])
def test_a_date_seen_once_counts_only_if_many_series_saw_it(shops, expected):
    t = pd.date_range("2023-01-01", "2024-06-18")
    level = 100 * (1 + (t == "2023-06-21"))
    rows = pd.concat(
        pd.DataFrame({"t": t, "y": level * noise(len(t), seed=n), "s": f"s{n}"})
        for n in range(shops)
    )
    found = forecast(rows, "7d", series="s").groupby("time")["forecast"].mean()
    assert found["2024-06-21"] == pytest.approx(100 * expected, rel=0.15)


def test_a_holiday_closes_one_shop_and_not_the_others():
    t = pd.date_range("2020-01-01", "2024-06-30")
    is_open = [~is_named(t, "Independence Day"), True, True, True]
    rows = pd.concat(
        pd.DataFrame({"t": t, "y": 100 * noise(len(t), seed=n) * one, "s": f"s{n}"})
        for n, one in enumerate(is_open)
    )
    found = forecast(rows, "7d", series="s", country="US").set_index("time").loc["2024-07-04"]
    assert found["forecast"].tolist() == pytest.approx([0, 100, 100, 100], abs=12)


@pytest.mark.parametrize(
    ("step", "per_year", "years", "horizon"), [("ME", 12, 5, "1y"), ("QS", 4, 8, "12mo")]
)
def test_a_trend_and_a_season(step, per_year, years, horizon):
    t = pd.date_range("2015-01-01", periods=per_year * (years + 1), freq=step)
    level = np.asarray(100 * 1.1 ** (np.arange(len(t)) / per_year) * (1 + 0.4 * (t.month == 7)))
    rows = pd.DataFrame({"t": t, "y": level * noise(len(t), 0.02)})[:-per_year]
    found = forecast(rows, horizon)
    assert found["time"].tolist() == t[-per_year:].tolist()
    assert np.abs(found["forecast"] / level[-per_year:] - 1).mean() < 0.03


def test_a_horizon_of_a_third_of_the_table_is_backtested():
    t = pd.date_range("2021-01-04", periods=156, freq="7D")
    y = (1000 + 400 * np.sin(2 * np.pi * t.day_of_year / 365.25)) * noise(156)
    scores = ridecast.backtest(pd.DataFrame({"t": t, "y": y}), settings("52w")).scores
    assert (scores["folds"], scores["rows"]) == (1, 52)
    assert scores["with_future"]["mae"] < scores["last_value"]["mae"] / 4


def test_a_dozen_values_give_a_sensible_forecast_and_honest_intervals():
    t, quick = (
        pd.date_range("2023-01-01", periods=12, freq="MS"),
        ["train.epochs=1", "model.members=1"],
    )
    found = pd.concat(
        forecast({"t": t, "y": 100 * noise(12, 0.1, seed)}, "3mo", overrides=quick)
        for seed in range(12)
    )
    assert (found["forecast"] - 100).abs().mean() < 6
    covered = norm.cdf(found["upper_80"], 100, 10) - norm.cdf(found["lower_80"], 100, 10)
    assert covered.mean() == pytest.approx(0.8, abs=0.1)


def test_a_random_walk_is_left_alone():
    y = 1000 + np.random.default_rng(1).normal(size=900).cumsum()
    rows = pd.DataFrame({"t": pd.date_range("2021", periods=900), "y": y})
    scores = ridecast.backtest(
        rows, settings("3d", overrides=["backtest.folds=1", "backtest.fold=150d"])
    ).scores
    assert scores["with_future"]["mae"] < 1.1 * scores["last_value"]["mae"]


@pytest.mark.parametrize(
    ("step", "count", "zeros", "horizon"), [("D", 500, 20, "7d"), ("7D", 150, 9, "4w")]
)
def test_demand_is_back_after_a_stock_out_that_training_never_saw(step, count, zeros, horizon):
    rows = pd.DataFrame(
        {"t": pd.date_range("2021", periods=count, freq=step), "y": 80 * noise(count, 0.1)}
    )
    model = ridecast.fit(rows[: -zeros - 2], settings(horizon))
    rows.loc[count - zeros - 2 : count - 3, "y"] = 0
    assert ridecast.predict(model, rows).table["forecast"].mean() == pytest.approx(80, rel=0.15)


def test_zeros_and_a_test_sale_before_a_shop_opened_do_not_lower_its_forecast():
    t, is_open = pd.date_range("2023", periods=400), np.arange(400) >= 380
    late = np.where(is_open, 90, np.arange(400) == 200)
    rows = pd.concat(
        pd.DataFrame({"t": t, "s": s, "y": y * noise(400, 0.1)})
        for s, y in [("new", late), ("old", 50)]
    )
    found = forecast(rows, "7d", series="s").groupby("series")["forecast"].mean()
    assert found.tolist() == pytest.approx([90, 50], rel=0.15)


def test_a_discount_counts_against_each_products_own_price():
    random, t = np.random.default_rng(0), pd.date_range("2021-01-04", periods=124, freq="7D")
    parts = []
    for price in np.geomspace(2, 500, 30):
        offer = random.random(len(t)) < 0.15
        columns = {"y": random.poisson(100 * (1 + offer)), "price": price * (1 - 0.3 * offer)}
        parts += [pd.DataFrame({"t": t, "s": f"{price:.2f}", "offer": offer, **columns})]
    rows = pd.concat(parts)
    past, future = rows[rows["t"] < t[-4]], rows[rows["t"] >= t[-4]].drop(columns="y")
    found = forecast(past, "4w", future, series="s", known="price")
    found = found.merge(future, left_on=["series", "time"], right_on=["s", "t"])
    assert found.groupby("offer")["forecast"].mean().tolist() == pytest.approx([100, 200], rel=0.1)


@pytest.mark.parametrize("beyond", [6, 34])
def test_a_covariate_a_little_outside_its_range(beyond):
    x = np.append(np.random.default_rng(0).uniform(10, 30, 500), beyond)
    rows = pd.DataFrame(
        {"t": pd.date_range("2021", periods=501), "x": x, "y": (500 - 8 * x) * noise(501, 0.01)}
    )
    found = forecast(rows[:-1], "1d", rows[-1:][["t", "x"]], known="x")
    assert found["forecast"].item() == pytest.approx(500 - 8 * beyond, rel=0.05)


def test_a_covariate_that_matters_to_one_series_of_many():
    random, t = np.random.default_rng(0), pd.date_range("2022", periods=500)
    event = np.append(random.random(499) < 0.15, True) * 1
    rows = pd.concat(
        pd.DataFrame(
            {
                "t": t,
                "s": f"s{n:02}",
                "event": event,
                "y": random.poisson(100 * (1 + 2 * event * (n == 7))),
            }
        )
        for n in range(60)
    )
    future = rows[rows["t"] == t[-1]].drop(columns="y")
    found = forecast(rows[rows["t"] < t[-1]], "1d", future, series="s", known="event")
    assert found["forecast"].tolist() == pytest.approx([100] * 7 + [300] + [100] * 52, rel=0.15)


@pytest.mark.parametrize("odd_price", [0, 0.01, 1e6])
def test_a_price_far_from_the_usual_has_a_bounded_effect(odd_price):
    random, t = np.random.default_rng(0), pd.date_range("2021-01-04", periods=101, freq="7D")
    parts = []
    for price in np.geomspace(2, 500, 10):
        offer = random.random(len(t)) < 0.15
        columns = {"y": random.poisson(100 * (1 + offer)), "price": price * (1 - 0.3 * offer)}
        parts += [pd.DataFrame({"t": t, "s": f"{price:.2f}", **columns})]
    rows = pd.concat(parts)
    future = rows[rows["t"] == t[-1]].drop(columns="y").assign(price=odd_price)
    found = forecast(rows[rows["t"] < t[-1]], "1w", future, series="s", known="price")
    assert found["forecast"].between(50, 400).all()


def test_series_that_leave_zero_do_not_blow_up_the_intervals_of_the_others():
    t = pd.date_range("2022", periods=300)
    rows = pd.concat(
        pd.DataFrame({"t": t, "s": f"s{n}", "y": 100 * noise(300, 0.1, n) * (t >= t[start])})
        for n, start in enumerate([0, 0, *range(252, 300, 7)])
    )
    found = forecast(rows, "14d", series="s").query("series == 's0'")
    assert (found["upper_95"] - found["lower_95"]).between(25, 150).all()


def test_a_series_with_one_value_gets_a_wide_interval():
    t = pd.date_range("2020", periods=40, freq="MS")
    old, new = {"t": t, "s": "old", "y": 100 * noise(40)}, {"t": t[-1:], "s": "new", "y": 50}
    found = forecast(pd.concat(map(pd.DataFrame, [old, new])), "2mo", series="s")
    found = found.query("series == 'new'")
    assert (found["upper_80"] - found["lower_80"] > 15).all()
