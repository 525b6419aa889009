"""Where a step without a row is 0, and where it stays unknown."""

import numpy as np
import pandas as pd
import pytest

import ridecast
from ridecast.series.rows import TARGET
from ridecast.settings.errors import RidecastError
from tests.reading import inspect
from tests.support import PUBLIC, checked, configured, demand, needs_public

BARE = {"known": (), "past": ()}
DAYS = pd.date_range("2023-01-02", periods=500)


def sales(rates, seed=0, times=DAYS):
    """A row for each product and time with a sale."""
    random = np.random.default_rng(seed)
    rows = pd.concat(
        pd.DataFrame(
            {"when": times, "station": f"p{at}", "rides": random.poisson(rate, len(times))}
        )
        for at, rate in enumerate(rates)
    )
    return rows[rows["rides"] > 0].reset_index(drop=True)


@pytest.mark.parametrize("step", ["1h", "1D"])
@pytest.mark.parametrize("as_log", [True, False])
def test_a_series_has_no_zeros_before_it_opened(read, step, as_log):
    rows = demand(30, step, stations=2)[["when", "station", "rides"]]
    rows = rows.assign(rides=rows["rides"] // 50 + (rows["when"].dt.hour == 0))
    rows = rows[(rows["rides"] > 0) & ((rows["station"] == "s0") | (rows["when"] >= "2024-02-26"))]
    log = rows.loc[rows.index.repeat(rows["rides"])].drop(columns="rides")
    reading = read(log, count_rows=True, series="station") if as_log else read(rows, absent="zero")
    assert reading.table.loc["s1"].index[0] == pd.Timestamp("2024-02-26")
    assert reading.table.loc["s1"].index.equals(reading.table.loc["s0"].loc["2024-02-26":].index)


def test_a_new_station_is_forecast_at_its_level_and_flatters_no_backtest():
    old = demand(40, stations=2)[["when", "station", "rides"]]
    new = old.query("station == 's0' and when >= '2024-02-26'").assign(station="new")
    chosen = configured("data.absent=zero backtest.folds=1", **BARE)
    table = ridecast.predict(ridecast.fit(old, chosen), pd.concat([old, new])).table
    sums = table.groupby("series")["forecast"].sum()
    assert sums["new"] == pytest.approx(sums["s0"], rel=0.25)
    rows = [
        ridecast.backtest(one, chosen).scores["rows"] for one in (old, pd.concat([old, new[-3:]]))
    ]
    assert rows[1] == rows[0] + 3


@pytest.mark.parametrize(
    ("rates", "times"),
    [
        (np.linspace(0.03, 0.35, 10), DAYS),
        ([0.1], DAYS),
        ([50, 80, 20, 1.5], DAYS),
        ([0.3, 0.8], pd.date_range("2024", periods=500, freq="h")),
        ([0.3, 0.8], pd.date_range("2020", periods=150, freq="W")),
    ],
)
def test_sales_without_rows_for_no_sale_get_zeros(read, rates, times):
    for seed in range(3):
        rows = sales(rates, seed, times)
        reading = read(rows, series="station")
        assert reading.step_seconds == (times[1] - times[0]).total_seconds()
        assert (reading.absent, reading.target_sum) == ("sparse", rows["rides"].sum())
        last = reading.table[TARGET].reset_index().groupby("series")["time"].max()
        assert set(last) == {rows["when"].max()}
        assert "gaps" not in reading.counts


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: rows.assign(rides=rows["rides"] + 30),
        lambda rows: rows.assign(rides=rows["rides"].mask(rows.index == 9, 0)),
        lambda rows: rows.assign(rides=rows["rides"].mask(rows.index % 2 == 0, 1.5)),
    ],
    ids=["large values", "a written 0", "fractions"],
)
def test_other_gaps_stay_unknown(read, change):
    rows = change(sales([0.9, 1.2]))
    assert read(rows).observations == len(rows)


def test_the_user_has_the_last_word(read):
    assert read(rows := sales([0.9, 1.2]), absent="unknown").observations == len(rows)


def test_two_like_sales_on_one_day_are_not_taken_for_one(read):
    rows = pd.concat([sales([0.3, 0.5]), sales([0.3])[:20]])
    with pytest.raises(RidecastError, match=r"--duplicates .* to sum if each is a sale"):
        read(rows, series="station")
    assert read(rows, duplicates="sum", series="station").target_sum == rows["rides"].sum()


def test_slow_products_are_forecast_low_and_none_has_ended():
    rows = sales(np.linspace(0.03, 0.35, 10))
    model = ridecast.fit(rows, configured(horizon="7d", **BARE))
    assert model.settings.data.absent == "sparse"
    forecast = ridecast.predict(model, rows)
    weekly = forecast.table.groupby("series")["forecast"].sum()
    assert (len(weekly), forecast.facts["ended"]) == (10, {})
    assert weekly.max() < 2.5


@needs_public
@pytest.mark.parametrize("name", ["pasta_daily", "pasta_weekly", "rohlik_daily", "rohlik_weekly"])
def test_no_public_table_gains_zeros_or_loses_a_series(name):
    reading = inspect(path := PUBLIC / f"suite/{name}.csv.gz", target="y")
    assert reading.observations == pd.read_csv(path)["y"].count()


@pytest.mark.parametrize("absent", ["", "sparse"])
def test_a_busy_series_beside_sparse_ones_gets_no_zeros(read, absent):
    busy = sales([500], times=DAYS[:-4]).assign(station="busy").drop([3, 100, 101])
    table = read(pd.concat([sales([0.5] * 3), busy]), absent=absent, series="station").table
    assert len(table.loc["busy"]) == len(busy)
    assert table.loc["p0", TARGET].min() == 0


def test_closed_days_are_no_sign_of_sparse_counts(read):
    rows = pd.DataFrame({"when": pd.bdate_range("2024", periods=90), "rides": [1, 2, 3] * 30})
    assert read(rows).observations == 90


@pytest.mark.parametrize(
    "change",
    [
        lambda rides: rides.mask(rides.index == 9, 0),
        lambda rides: rides * 6,
        lambda rides: rides + rides.index % 8 + 1,
    ],
    ids=["a net 0", "packs", "orders"],
)
def test_sales_on_few_days_get_zeros(read, change):
    rows = sales([0.2, 0.2])
    assert read(rows.assign(rides=change(rows["rides"])), series="station").observations > 950


@pytest.mark.parametrize(("rule", "days"), [("sum", 1), ("mean", 7)])
def test_sparse_days_count_as_zero_in_their_week(read, rule, days):
    rows = sales([0.4] * 8, times=DAYS[:364])
    reading = read(rows, series="station", step="1w", duplicates=rule)
    assert reading.target_sum == pytest.approx(rows["rides"].sum() / days, rel=0.03)


def test_a_table_that_was_read_gains_zeros_only_if_it_was_read_without(tmp_path):
    sales([50]).to_csv(path := tmp_path / "sales.csv", index=False)
    zero = configured("data.absent=zero", horizon="7d", **BARE)
    for chosen, rows in [(zero, 490), (configured(horizon="7d", **BARE), 500)]:
        table = ridecast.read(path, chosen)
        assert len(checked(pd.concat([table[:100], table[110:]]), zero).rows) == rows
