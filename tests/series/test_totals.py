"""A total among the series is never counted twice."""

import numpy as np
import pandas as pd
import pytest

import ridecast
from ridecast.settings.errors import RidecastError
from tests.support import configured, demand

WIDE = demand(30, "1D", stations=3).pivot(index="when", columns="station", values="rides")
WIDE.columns = ["North A", "North B", "South A"]
SUM = WIDE.sum(axis=1)


def long(wide):
    return wide.rename_axis(columns="station").stack().dropna().rename("rides").reset_index()


@pytest.mark.parametrize(
    "totals",
    [
        {"Total": SUM},
        {"Gesamt": (SUM * 1.03).round()},
        {"All stations": SUM},
        {"Grand Total": SUM, "North total": WIDE["North A"] + WIDE["North B"]},
        {"TOTAL": pd.Series(SUM.sum(), SUM.index[-1:])},
    ],
    ids=str,
)
def test_rows_of_a_named_total_are_left_out(read, totals):
    reading = read(long(WIDE.assign(**totals)), series="station")
    assert (reading.series, reading.target_sum) == (3, SUM.sum())
    assert reading.counts["totals"] == len(totals)


def test_so_are_the_totals_of_each_of_two_keys(read):
    rows = long(WIDE).assign(item="tea")
    rows = pd.concat([rows, rows.assign(item="jam", rides=rows["rides"] // 3)])
    sums = rows.groupby(["when", "station"], as_index=False)["rides"].sum().assign(item="Total")
    reading = read(pd.concat([rows, sums]), series=("station", "item"))
    assert (reading.series, reading.target_sum) == (6, rows["rides"].sum())


@pytest.mark.parametrize("name", ["All Saints", "Total"])
def test_a_station_that_only_has_such_a_name_stays(read, name):
    noise = np.random.default_rng(0).uniform(0.7, 1.3, len(SUM))
    assert read(long(WIDE.assign(**{name: (SUM * noise).round()}))).series == 4
    assert read(long(WIDE[["North A"]].assign(**{name: WIDE["North A"] + 1}))).series == 2


@pytest.mark.parametrize(
    ("rows", "columns"),
    [
        (long(WIDE.assign(City=SUM)), {}),
        (WIDE.assign(Total=SUM).reset_index(), {"target": (*WIDE, "Total"), "series": ()}),
    ],
)
def test_any_other_total_is_forecast_but_is_in_no_sum(read, rows, columns):
    reading = read(rows, **columns)
    assert (reading.series, reading.target_sum) == (4, SUM.sum())
    chosen = configured("forecast.total=true", horizon="1d", known=(), past=(), **columns)
    forecast = ridecast.predict(ridecast.fit(rows, chosen), rows).table
    for table in (forecast, ridecast.backtest(rows, chosen).table):
        sums = table.groupby("series")["mean"].sum()
        assert (len(sums), sums["total"]) == (5, pytest.approx(sums[list(WIDE)].sum()))


def test_no_total_is_added_beside_a_series_of_that_name_which_holds_more():
    rows = long(WIDE.assign(Total=2 * SUM))
    model = ridecast.fit(rows, configured(horizon="1d", known=(), past=()))
    with pytest.raises(RidecastError, match="a series is named 'Total'"):
        ridecast.predict(model, rows, total=True)


@pytest.mark.parametrize("name", ["Total", "Summe", "City"])
def test_a_pattern_leaves_out_the_total_column(read, name):
    reading = read(WIDE.assign(**{name: SUM}).reset_index(), target="*")
    assert (reading.settings.target, reading.settings.numbers) == (tuple(WIDE), ())
    assert reading.unused == {name: "the total of other columns"}


def counts(*rates):
    values = np.random.default_rng(0).poisson(rates, (100, len(rates)))
    days = pd.date_range("2024", periods=100, name="when")
    return pd.DataFrame(values, days, list("abcde")[: len(rates)])


@pytest.mark.parametrize(
    "sums",
    ["x = a + b \n y = c + d", "x = a + b \n y = x + c + d", "x = a + b + c + d \n y = x / 4"],
)
def test_subtotals_and_means_of_any_name_are_in_no_sum(read, sums):
    wide = (parts := counts(100, 80, 120, 60)).eval(sums)
    assert read(wide.reset_index(), target="*").settings.target == tuple(parts)
    assert read(long(wide), series="station").target_sum == parts.sum().sum()


def test_a_total_may_hold_a_blank_or_unlisted_part(read):
    wide = counts(600, 400, 30).eval("Total = a + b + c")
    for rows in (wide.drop(columns="c"), wide.assign(a=wide["a"][30:])):
        assert read(long(rows), series="station").counts["totals"] == 1


def test_a_series_as_large_as_the_sum_is_no_total(read):
    assert read(long(counts(600, 400, 1050).rename(columns={"c": "All other"}))).series == 3


def test_total_rows_are_not_summed_into_one_series(read):
    assert read(long(WIDE.assign(Total=SUM)), duplicates="sum").target_sum == SUM.sum()


def test_a_series_that_the_model_knows_is_always_forecast():
    model = ridecast.fit(
        long(WIDE.assign(All=SUM // 2)), configured(horizon="1d", known=(), past=())
    )
    assert len(ridecast.predict(model, long(WIDE.assign(All=SUM))).table) == 4
