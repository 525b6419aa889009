"""Months, quarters and years as steps and as spans."""

import io

import numpy as np
import pandas as pd
import pytest

import ridecast
from ridecast.ingest.read import cells_of, read_table
from ridecast.report.csv_files import to_csv
from ridecast.series.grid import DAY, Grid, Seasons
from ridecast.series.rows import TARGET, times_of
from ridecast.series.table import Table
from ridecast.settings.data import DataSettings
from ridecast.settings.errors import RidecastError
from ridecast.settings.spans import parse_span, spell
from tests.support import configured

STARTS = pd.date_range("2019", periods=36, freq="MS")


def at(times, rides=100):
    return pd.DataFrame({"when": times, "rides": rides})


def table_of(rows, **options):
    settings = DataSettings(path="", time=("when",), target=("rides",), **options)
    return read_table(cells_of(rows, settings), settings)


def summed(times, step="1mo", **options):
    return table_of(at(times, 1), step=step, duplicates="sum", **options).rows[TARGET]


@pytest.mark.parametrize("text", ["3mo", "18mo", "2y", "30d", "731h", "0.25s", "0d"])
def test_a_span_is_written_as_it_is_read(text):
    assert spell(parse_span(text)) == text


@pytest.mark.parametrize("text", ["1.5mo", "1.5h", "123456d", "3m", "mo"])
def test_only_seconds_have_fractions(text):
    with pytest.raises(RidecastError, match="3mo or 1y"):
        parse_span(text)


@pytest.mark.parametrize(
    ("step", "span", "steps"),
    [
        *[("3mo", "24mo", 8), ("3mo", "2y", 8), ("1mo", "0h", 0), ("1d", "1mo", 31)],
        *[("1d", "3mo", 92), ("1d", "1y", 366), ("1w", "1y", 53), ("1h", "2mo", 62 * 24)],
    ],
)
def test_a_span_of_months_is_covered_by_whole_steps(step, span, steps):
    assert Grid.of(step).whole_steps(span, "horizon") == steps


def test_days_are_no_span_for_months():
    with pytest.raises(RidecastError, match=r"horizon=24h .* in months or years, such as 3mo"):
        Grid.of("3mo").whole_steps("24h", "horizon")


@pytest.mark.parametrize(
    ("step", "season", "words"),
    [
        ("1mo", 12, "2 months"),
        ("3mo", 4, "2 quarters"),
        ("6mo", 2, "12 months"),
        ("1y", 1, "2 years"),
    ],
)
def test_a_grid_of_months_has_a_yearly_season(step, season, words):
    grid = Grid.of(step)
    assert (grid.seasons, grid.in_words(2), str(grid)) == (Seasons(1, season), words, step)
    assert grid.by_day() == grid
    assert round(grid.steps_per(364 * DAY)) == season


@pytest.mark.parametrize(
    ("frequency", "step"),
    [
        *[(name, "1mo") for name in ("MS", "ME", "BMS", "BME", "WOM-3FRI", "LWOM-SAT")],
        *[("QS-FEB", "3mo"), ("QE", "3mo"), ("BQE-NOV", "3mo"), ("6MS", "6mo"), ("YE-JUN", "1y")],
        (pd.DateOffset(months=1), "1mo"),
    ],
)
def test_later_steps_are_dated_as_the_table_dates_its_own(frequency, step):
    times = pd.date_range("1975-01-15", periods=60, freq=frequency)
    table = table_of(at(times[:40].delete([3, 9, 10])), timezone="Europe/Berlin")
    assert (str(table.grid), table.findings) == (step, [])
    assert table.grid.times(np.arange(60)).equals(times)
    assert table.grid.floor(times).tolist() == list(range(60))
    data = DataSettings(path="", time=("when",), target=("rides",))
    stored = io.BytesIO(table.to_parquet())
    stored.name = "table.parquet"
    assert Table.load(stored, data).grid == table.grid


def test_a_date_that_a_holiday_moved_goes_back_to_the_usual_day():
    usual = pd.date_range("2019", periods=36, freq="BME")
    table = table_of(at(usual.where(usual != "2021-05-31", pd.Timestamp("2021-05-28"))))
    assert times_of(table.rows).equals(usual)
    assert [(finding.kind, finding.count) for finding in table.findings] == [("moved_dates", 1)]


def test_series_may_start_apart_and_date_their_months_differently():
    ends = STARTS[20:] + pd.offsets.MonthEnd()
    rows = pd.concat([at(STARTS).assign(shop="a"), at(ends).assign(shop="b")])
    assert times_of(table_of(rows, series=("shop",)).rows.loc[["b"]]).equals(STARTS[20:])


@pytest.mark.parametrize(
    ("times", "options", "cause"),
    [
        (STARTS.insert(3, pd.Timestamp("2019-03-17")), {}, "03-17 00:00:00 lies between .* 1mo"),
        (STARTS.insert(3, pd.Timestamp("2019-03-02")), {}, "03-02 00:00:00 lies between .* 1mo"),
        (STARTS[::3].insert(2, STARTS[4]), {}, "05-01 00:00:00 lies between .* 3mo"),
        (STARTS, {"step": "30d", "duplicates": "sum"}, "set it to 1mo"),
        (STARTS[::3], {"step": "1mo"}, "are 3mo apart"),
        (pd.date_range("2020", periods=90), {"step": "1mo"}, "to sum or mean"),
    ],
)
def test_times_that_fit_no_months_are_refused(times, options, cause):
    with pytest.raises(RidecastError, match=cause):
        table_of(at(times), **options)


@pytest.mark.parametrize(("frequency", "step"), [("28D", "28d"), ("30D", "30d"), ("YS", "1y")])
def test_three_rows_show_their_step(frequency, step):
    assert str(table_of(at(pd.date_range("2021", periods=3, freq=frequency))).grid) == step


@pytest.mark.parametrize("frequency", ["D", "B", "h", "W"])
@pytest.mark.parametrize(("last", "is_cut"), [("02-28 23:00", False), ("03-27 23:00", True)])
def test_only_a_cut_month_is_unknown(frequency, last, is_cut):
    times = pd.date_range("2020", f"2021-{last}", freq=frequency)
    times = times[~times.strftime("%F %H").isin(["2020-03-29 02"])]  # the clocks skip it
    sums = summed(times)
    assert sums.isna().tolist() == [False] * 14 + [True] * is_cut
    assert sums.dropna().tolist() == times.to_period("M").value_counts().sort_index()[:14].tolist()


def test_a_month_that_lacks_a_day_is_unknown():
    sums = summed(pd.date_range("2020", "2021-06-30").delete(70))
    assert np.flatnonzero(sums.isna()).tolist() == [2]


@pytest.mark.parametrize(("days", "is_cut"), [(425, False), (445, True)])
def test_events_are_counted_by_month(days, is_cut):
    seconds = np.sort(np.random.default_rng(0).integers(days * 86400, size=5000))
    log = at(pd.Timestamp("2020") + pd.to_timedelta(seconds, "s"))
    counts = table_of(log, step="1mo", count_rows=True).rows[TARGET]
    assert counts.isna().tolist() == [False] * 14 + [True] * is_cut


@pytest.mark.parametrize("frequency", ["MS", "ME"])
def test_months_are_summed_into_quarters_or_keep_their_dates(frequency):
    times = pd.date_range("2019", periods=26, freq=frequency)
    assert summed(times, "3mo", absent="zero").dropna().tolist() == [3] * 8
    assert times_of(summed(times.repeat(2)).dropna()).equals(times)


def test_a_monthly_forecast_takes_future_rows_by_their_month():
    times = pd.date_range("2015", periods=75, freq="ME")
    rows = at(times, 100 + times.month).assign(price=np.random.default_rng(0).random(75))
    model = ridecast.fit(rows[:72], configured(horizon="3mo", series=(), known="price", past=()))
    future = rows[72:].drop(columns="rides")
    forecast = ridecast.predict(model, rows[:72], future)
    assert forecast.table["time"].tolist() == times[72:].tolist()
    assert b",2021-02-28," in to_csv(forecast.table, forecast.step)
    on_firsts = future.assign(when=times[72:] - pd.offsets.MonthBegin())
    assert ridecast.predict(model, rows[:72], on_firsts).table.equals(forecast.table)
