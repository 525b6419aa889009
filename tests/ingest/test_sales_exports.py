"""Exports without rows for days without a sale, with covariates on their rows or in other files."""

import numpy as np
import pandas as pd
import pytest

import ridecast
from ridecast.series.rows import TARGET
from tests.forecasting.test_quantities import random, settings, table

DAYS = pd.date_range("2022-01-03", periods=420)


def export(rate, lift, promotions):
    rows = table(random().poisson(rate * (1 + lift * promotions)))
    rows["promo"] = promotions.T.ravel() * 1
    return rows[rows["y"] > 0], rows.loc[rows["promo"] == 1, ["t", "s", "promo"]]


def chosen(*overrides, known="promo", **options):
    return settings("7d", "data.absent=zero", *overrides, known=known, **options)


def read(folder, options, *frames):
    for at, frame in enumerate(frames):
        frame.to_csv(folder / f"{at}.csv", index=False)
    return ridecast.read(sorted(folder.glob("*.csv")), options)


def lift_found(rows, options):
    model, coming = ridecast.fit(rows, options), DAYS[-1] + pd.to_timedelta(range(1, 8), "D")
    futures = (pd.DataFrame({"t": coming, "promo": flag}) for flag in (0, 1))
    without, with_it = (ridecast.predict(model, rows, one).table["mean"].mean() for one in futures)
    return with_it / without


@pytest.mark.parametrize("blank", [0, np.nan])
def test_a_promotion_that_is_recorded_only_with_a_sale_does_not_give_it_away(blank):
    sales, _ = export(0.5, 0, np.random.default_rng(1).random((30, 420)) < 0.3)
    sales = sales.assign(promo=sales["promo"].replace(0, blank))
    result = ridecast.backtest(sales, chosen("backtest.folds=1", "backtest.fold=140d"))
    assert result.scores["with_future"]["mae"] > 0.98 * result.scores["without_future"]["mae"]
    assert abs(result.table["mean"].corr(result.table["actual"])) < 0.05


@pytest.mark.parametrize(("rate", "days", "least"), [(8, 1, 2.7), (1, 21, 2)])
def test_a_promotion_on_the_rows_is_learned_if_sales_are_steady_or_it_lasts(rate, days, least):
    promotions = (np.random.default_rng(1).random((30, 420 // days)) < 0.2).repeat(days, axis=1)
    assert least < lift_found(export(rate, 2, promotions)[0], chosen()) < 3.3


def test_promotions_of_slow_movers_in_a_second_file(tmp_path):
    promotions = np.random.default_rng(1).random((30, 420)) < 0.2
    sales, plan = export(1, 2, promotions)
    rows = read(tmp_path, chosen(), sales.drop(columns="promo"), plan)
    last_year = rows.unstack().loc[:, (slice(None), DAYS[-365:])]
    assert (last_year["promo"] == promotions[:, -365:]).all(axis=None)
    assert rows[TARGET].sum() == sales["y"].sum()
    assert lift_found(rows, chosen()) == pytest.approx(3, rel=0.2)


def test_a_price_list_holds_until_its_next_row_for_every_store_and_reaches_the_horizon(tmp_path):
    sales = pd.DataFrame(
        {"t": DAYS[:60:2].repeat(2), "store": ["a", "b"] * 30, "item": "x", "y": 1}
    )
    prices = pd.DataFrame(
        {"t": ["2021-06-01", DAYS[10], DAYS[62]], "item": "X", "price": [5, 4, 6]}
    )
    prices["t"] = pd.to_datetime(prices["t"])
    events = pd.DataFrame({"t": DAYS[[3]], "event": "Fair"})
    options = chosen("data.step=1d", known=["price", "event"], series=["store", "item"])
    rows = read(tmp_path, options, sales, prices, events).loc["b / x"]
    assert rows["price"].tolist() == [5] * 10 + [4] * 52 + [6]
    assert rows["event"].tolist() == ["none"] * 3 + ["fair"] + ["none"] * 59
    assert rows[TARGET].fillna(-1).tolist() == [1, 0] * 29 + [1] + [-1] * 4


def test_a_column_that_all_series_share_comes_from_the_others_rows(tmp_path):
    sales, _ = export(0.5, 0, np.zeros((40, 420)))
    weather = pd.Series(np.random.default_rng(1).normal(size=420).round(2), DAYS)
    rows = read(tmp_path, chosen(known="temp"), sales.assign(temp=sales["t"].map(weather)))
    assert (rows["temp"] == weather[rows.index.get_level_values("time")].to_numpy()).all()


def test_a_slow_mover_has_not_ended():
    sales, _ = export(0.3, 0, np.zeros((5, 420)))
    sales = sales[(sales["s"] != "s000") | (sales["t"] < DAYS[-15])]
    options = settings("7d", known="promo")
    found = ridecast.predict(ridecast.fit(sales, options), sales)
    assert found.facts["ended"] == {}
    assert found.totals["mean"][0] > 0.5


def test_a_second_file_for_other_series_is_refused(tmp_path):
    sales, plan = export(1, 0, np.ones((2, 420)))
    with pytest.raises(ridecast.RidecastError, match=r"1\.csv has no row for a series"):
        read(tmp_path, chosen(), sales.drop(columns="promo"), plan.assign(s=plan["s"] + "x"))


def plain_sales(step="D"):
    times = pd.date_range(DAYS[0], periods=72, freq=step)
    return pd.DataFrame(
        {"t": times.repeat(2), "s": ["a", "b"] * 72, "brand": ["A", "B"] * 72, "y": 1}
    )


def test_a_row_for_a_brand_holds_for_its_series_alone(tmp_path):
    plan = pd.DataFrame({"t": DAYS[[3]], "brand": "A", "promo": 1})
    rows = read(tmp_path, chosen("forecast.groups=brand"), plain_sales(), plan)
    assert rows["promo"].groupby("series").sum().tolist() == [1, 0]


def test_a_date_covers_its_hours(tmp_path):
    rows = read(tmp_path, chosen(), plain_sales("h"), pd.DataFrame({"t": DAYS[[1, 3]], "promo": 1}))
    assert rows.loc["a", "promo"].tolist() == ([0] * 24 + [1] * 24) * 2


@pytest.mark.parametrize(("name", "steps"), [("discount", [1, 5]), ("offer_price", [69, 5])])
def test_an_occasion_lasts_only_in_a_series_that_lists_its_end(tmp_path, name, steps):
    plan = pd.DataFrame({"t": DAYS[[3, 5, 10]], "s": ["a", "b", "b"], name: [10, 20, 0]})
    rows = read(tmp_path, chosen(known=name), plain_sales(), plan)
    assert (rows[name] > 0).groupby("series").sum().tolist() == steps


@pytest.mark.parametrize(
    ("listed", "promoted"),
    [
        ({3: 1, 4: 1, 20: 1, 70: 0}, [3, 4, 20]),  # days, and a 0 to reach the horizon
        ({0: 0, 3: 1, 20: 1, 40: 1, 70: 0}, [3, 20, 40]),
        ({3: 1, 4: 1, 5: 1, 70: 0}, [3, 4, 5]),
        ({3: 1, 5: 0, 20: 1, 23: 0}, [3, 4, 20, 21, 22]),  # starts and ends
        ({3: 1, 5: 0, 70: 1}, [3, 4, 70, 71]),
        ({7: 1, 14: 1, 21: 1, 28: 0}, [*range(7, 28)]),  # a row for each week
    ],
)
@pytest.mark.parametrize("values", [(0, 1), ("no", "yes")])
def test_a_stray_0_does_not_turn_days_into_starts(tmp_path, listed, promoted, values):
    plan = pd.DataFrame({"t": DAYS[[*listed]], "promo": np.take(values, [*listed.values()])})
    rows = read(tmp_path, chosen(), plain_sales(), plan)
    assert np.flatnonzero(rows.loc["a", "promo"] == values[1]).tolist() == promoted


@pytest.mark.parametrize("values", [(0, 1), ("no", "yes")])
def test_a_plan_for_the_coming_days_keeps_the_promotions_of_the_sales(tmp_path, values):
    sales = plain_sales()
    sales["promo"] = np.take(values, sales["t"].isin(DAYS[[10, 30]]) * 1)
    plan = pd.DataFrame({"t": DAYS[[73, 75]], "promo": values[1]})
    rows = read(tmp_path, settings("7d", known="promo"), sales, plan)
    assert np.flatnonzero(rows.loc["a", "promo"] == values[1]).tolist() == [10, 30, 73, 75]


def test_a_list_of_first_and_last_days_is_told_what_a_schedule_needs(tmp_path):
    plan = pd.DataFrame({"s": "a", "first": DAYS[[3]], "last": DAYS[[5]]})
    with pytest.raises(ridecast.RidecastError, match="needs a time column named as in the sales"):
        read(tmp_path, settings("7d"), plain_sales(), plan)


def test_a_misnamed_key_is_refused(tmp_path):
    plan = pd.DataFrame({"t": DAYS[[3]], "sku": "a", "promo": 1})
    with pytest.raises(ridecast.RidecastError, match="'sku' holds the names of 's'"):
        read(tmp_path, chosen(), plain_sales(), plan)
