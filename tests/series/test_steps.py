"""The step of a table, and steps that its rows cover only in part."""

import numpy as np
import pandas as pd
import pytest

import ridecast
from ridecast.forecasting.opening_hours import is_open
from ridecast.series.rows import TARGET
from ridecast.settings.errors import RidecastError
from tests.support import configured, panel_of

BARE = {"series": (), "known": (), "past": ()}


def at(times, rides=None):
    rides = np.random.default_rng(0).poisson(100, len(times)) if rides is None else rides
    return pd.DataFrame({"when": times, "rides": rides})


@pytest.mark.parametrize("weekdays", [[1, 3, 5], [2, 5], [1, 3], [0, 2, 4], [4, 6], [5, 6]])
def test_market_days_are_steps_of_a_day(read, weekdays):
    days = pd.date_range("2024-01-01", periods=20 * 7)
    rows = at(days[days.day_of_week.isin(weekdays)])
    assert read(rows).step_seconds == read(rows, step="1d").step_seconds == 86400
    model = ridecast.fit(rows, configured(horizon="7d", **BARE))
    table = ridecast.predict(model, rows).table
    assert sorted(table["time"].dt.day_of_week) == weekdays
    assert table["forecast"].mean() == pytest.approx(100, rel=0.1)
    assert len(ridecast.predict(model, rows[-8 * len(weekdays) :]).table)
    with pytest.raises(RidecastError, match=r"too short for this model: it covers 8 steps of 1d"):
        ridecast.predict(model, rows[-len(weekdays) - 1 :])


def test_meal_times_are_steps_of_what_they_share(read):
    times = pd.date_range("2024-01-01", periods=48 * 9, freq="30min")
    assert (
        read(at(times[times.strftime("%H%M").isin(["0730", "1200", "1800"])])).step_seconds == 5400
    )


@pytest.mark.parametrize("moved", [[9], [9, 10], [9, 61]])
def test_a_week_with_a_shifted_date_is_refused_without_advice_to_add_it_up(read, moved):
    weeks = pd.Series(pd.date_range("2022-01-03", periods=80, freq="7D"))
    weeks[moved] -= pd.Timedelta(days=1)
    with pytest.raises(RidecastError, match=r"line 11: .* correct such times$"):
        read(at(weeks))


def test_four_weeks_are_no_month(read):
    assert read(at(pd.date_range("2024-01-01", periods=3, freq="28D"))).step_seconds == 28 * 86400


@pytest.mark.parametrize("days", [8, 15, 29, 34, 71])
@pytest.mark.parametrize("options", [{"count_rows": True}, {"duplicates": "sum"}])
def test_a_cut_week_of_dates_is_unknown_however_short_the_table(read, days, options):
    log = at(pd.date_range("2024-01-01", periods=days).repeat(100), 1)
    assert read(log, step="1w", **options).table[TARGET].dropna().tolist() == [700] * (days // 7)


def test_so_are_a_cut_first_week_a_cut_day_in_the_first_week_and_a_cut_mean(read):
    log = at(pd.date_range("2024-01-04", "2024-01-28").repeat(100), 1)
    assert read(log, step="1w", count_rows=True).table[TARGET].dropna().tolist() == [700] * 3
    hours = pd.date_range("2024-01-01", "2024-01-04 05:00", freq="h")
    assert read(at(hours, 1), step="1d", count_rows=True).target_sum == 72
    assert read(at(hours, hours.hour), step="1d", duplicates="mean").target_sum == 3 * 11.5


@pytest.mark.parametrize("timezone", ["America/Chicago", ""])
@pytest.mark.parametrize("step", ["1d", "1w", "6h"])
@pytest.mark.parametrize("start", ["2024-02-12", "2024-10-07"])
def test_a_step_in_which_the_clocks_change_is_whole(read, start, step, timezone):
    end = pd.Timestamp(start) + pd.Timedelta(weeks=8)
    times = pd.date_range(start, end, freq="15min", tz="America/Chicago", inclusive="left")
    rows = at(times.tz_localize(None), 1)
    assert read(rows, step=step, duplicates="sum", timezone=timezone).target_sum == len(rows)


def test_an_hour_that_is_lost_on_another_day_leaves_its_sum_unknown(read):
    rows = at(pd.date_range("2024-01-01", periods=24 * 40, freq="h"), 1).drop(24 * 20 + 2)
    assert read(rows, step="1d", duplicates="sum").target_sum == 24 * 39


def test_short_sundays_and_a_coarser_meter_have_whole_sums(read):
    times = pd.date_range("2024-01-01", periods=24 * 70, freq="h")
    rows = at(times[(times.hour >= 8) & (times.hour < np.where(times.day_of_week == 6, 12, 18))], 1)
    assert read(rows, step="1d", duplicates="sum").target_sum == len(rows)
    meters = pd.concat(at(times[:: 1 + (n == 0)], 1).assign(meter=f"m{n}") for n in range(9))
    assert read(meters, step="1d", duplicates="sum", series="meter").target_sum == len(meters)


def test_few_market_days_and_markets_on_days_of_their_own_are_daily(read):
    days = pd.date_range("2024-01-01", periods=70)
    assert read(at(days[days.day_of_week.isin([1, 3, 5])][:7])).step_seconds == 86400
    markets = pd.concat(at(days[first::7]).assign(market=f"m{first}") for first in (1, 5))
    assert read(markets, series="market").step_seconds == 86400


def test_a_small_log_that_ends_in_the_morning_has_a_cut_day(read):
    hours = np.sort(np.random.default_rng(0).uniform(0, 24 * 59 + 6, 24 * 59))
    log = at((pd.Timestamp("2024") + pd.to_timedelta(hours, "h")).round("s"))
    assert read(log, count_rows=True, step="1d").last == "2024-02-28T00:00:00"


def test_closed_hours_show_in_under_four_weeks():
    hours = pd.date_range("2024-01-01", periods=24 * 20, freq="h")
    panel = panel_of(at(hours[(hours.hour >= 9) & (hours.hour < 18)]), configured(**BARE))
    assert is_open(panel, np.zeros(24, int), panel.end + np.arange(24), panel.end, "").sum() == 9


@pytest.mark.parametrize(("opening", "days"), [("2024-01-19 22:00", 1), ("2024-01-19 00:00", 2)])
def test_the_day_in_which_a_station_opens_is_unknown(read, opening, days):
    times = pd.date_range("2024-01-01", "2024-01-21", freq="6min", inclusive="left")
    log = pd.concat(
        [at(times, 1).assign(dock="a"), at(times[times >= opening], 1).assign(dock="b")]
    )
    table = read(log, step="1d", count_rows=True, series="dock").table
    assert table[TARGET]["b"].dropna().tolist() == [240] * days
