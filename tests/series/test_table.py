"""Long and wide tables, logs of events, and rows that share a time."""

import numpy as np
import pandas as pd
import pytest

import ridecast
from ridecast.series.rows import REPEAT, TARGET, times_of
from ridecast.series.table import Table
from ridecast.settings.errors import RidecastError
from tests.support import checked, configured, demand

LONG = demand(days=5, stations=3)[["when", "station", "rides"]]


def targets(reading):
    return reading.table[TARGET].unstack("series").rename_axis(index=None, columns=None)


@pytest.mark.parametrize("target", [("s0", "s1", "s2"), "*", "S*"])
def test_wide_equals_long(read, target):
    wide = LONG.pivot(index="when", columns="station", values="rides").reset_index()
    pd.testing.assert_frame_equal(read(wide.reset_index(), target=target).table, read(LONG).table)


def test_series_with_several_targets(read):
    sums = targets(read(LONG.assign(back=1), target=("rides", "back"))).sum()
    assert (len(sums), sums["s1: back"]) == (6, 120)
    assert sums["s2: rides"] == LONG["rides"][LONG["station"] == "s2"].sum()


def test_a_log_is_counted_and_empty_steps_are_zero(read):
    counts = LONG.assign(rides=LONG["rides"] // 150).set_index(["when", "station"])["rides"]
    counts.iloc[[0, -1]] = 1
    trips = (
        counts.index.repeat(counts.astype(int)).to_frame(index=False).sample(frac=1, random_state=0)
    )
    trips["when"] += pd.to_timedelta(np.random.default_rng(0).integers(3600, size=len(trips)), "s")
    trips.insert(0, "ended", trips["when"] + pd.Timedelta("50min"))
    reading = read(trips, count_rows=True, series="station")
    np.testing.assert_array_equal(targets(reading), counts.unstack())
    assert reading.counts["zeros"] == (counts == 0).sum() > 100
    assert read(trips, count_rows=True, step="1d").observations == 5

    early, late = trips[trips["when"] < "2024-02-28"], trips[trips["when"] >= "2024-02-27"]
    overlapping = read(early, late, count_rows=True)
    assert overlapping.target_sum == len(trips)
    assert overlapping.counts["duplicates"] == len(early) + len(late) - len(trips)


def test_a_log_keeps_events_without_a_station_and_invents_no_skipped_hour(read):
    log = "at,dock\n2024-03-31 01:10,A\n2024-03-31 01:10,A\n2024-03-31 04:00,\n"
    table = targets(read(log, count_rows=True, series="dock", timezone="Europe/Zurich"))
    assert table.index.hour.tolist() == [1, 3, 4]
    assert table.to_dict("list") == {"(blank)": [0, 0, 1], "A": [2, 0, 0]}


def test_an_absent_row_is_unknown_unless_told(read):
    rows = LONG.drop([5, 6, 200])
    assert (read(rows).observations, read(rows).counts["gaps"]) == (357, 3)
    filled = read(rows, absent="zero")
    assert (filled.observations, filled.target_sum) == (360, rows["rides"].sum())
    assert read(rows.assign(price=rows.index % 7), absent="zero", known="price").observations == 360


def test_rows_that_agree_collapse_and_others_need_a_choice(read):
    text = "at,rides,temp\n2024-01-01,1,4\n2024-01-02,5,1\n2024-01-02,5,3\n2024-01-02,,9\n"
    assert read(text).table[[TARGET, "temp"]].to_numpy().tolist() == [[1, 4], [5, 2]]
    text += "2024-01-02,8,2\n"
    with pytest.raises(RidecastError, match=r"line 3 and line 6 .*--series.* sum or mean"):
        read(text)
    assert [read(text, duplicates=rule).target_sum for rule in ("sum", "mean")] == [19, 7]


def test_uneven_times_are_gathered_only_when_asked(read):
    text = "at,rides\n" + "".join(f"2024-01-01 {at},2\n" for at in ("0:00", "1:00", "2:00", "2:07"))
    with pytest.raises(RidecastError, match=r"line 5: .* between .*--step"):
        read(text)
    assert read(text, step="1h", duplicates="sum").table[TARGET].tolist() == [2, 2, 4]
    with pytest.raises(RidecastError, match=r"is 30min, but the rows of a\.csv are 1h apart"):
        read(LONG, step="30min")


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize(
    ("times", "timezone"),
    [
        (["2024-10-27 01:00", "2024-10-27 02:00", "2024-10-27 02:00"], "Europe/Zurich"),
        (["2024-10-27 01:00", "2024-10-27 02:00", "2024-10-27 02:00"], ""),
        (["2024-10-27T01:00+02:00", "2024-10-27T02:00+02:00", "2024-10-27T02:00+01:00"], ""),
        (["2024-10-26T23:00Z", "2024-10-27T00:00Z", "2024-10-27T01:00Z"], "Europe/Zurich"),
    ],
)
def test_the_hour_that_clocks_repeat(read, times, timezone, backwards):
    rows = pd.DataFrame({"at": times, "rides": range(3)})
    table = read(rows[::-1] if backwards else rows, timezone=timezone).table
    found = zip(times_of(table).hour, table[REPEAT], table[TARGET], strict=True)
    assert list(found) == [(1, False, 0), (2, False, 1), (2, True, 2)]


@pytest.mark.parametrize(
    ("times", "timezone"),
    [
        (["2024-10-27 01:00", "2024-10-27 02:00", "2024-10-27 02:00"], "America/New_York"),
        (["2024-10-20 01:00", "2024-10-20 02:00", "2024-10-20 02:00"], ""),
        (["2024-10-27 01:00", *["2024-10-27 02:00"] * 3], "Europe/Zurich"),
        (["2024-11-02", "2024-11-03", "2024-11-03"], ""),  # Havana repeats that midnight
    ],
)
def test_no_other_conflict_passes_for_that_hour(read, times, timezone):
    with pytest.raises(RidecastError, match="same time"):
        read(pd.DataFrame({"at": times, "rides": range(len(times))}), timezone=timezone)


def test_a_sum_is_whole_or_unknown_and_takes_an_overlap_once(read):
    rows = pd.DataFrame({"at": pd.date_range("2024", periods=97, freq="15min"), "rides": 10.0})
    rows.loc[5, "rides"] = np.nan
    for files in ([rows], [rows[:60], rows[40:]]):
        reading = read(*files, step="1h", duplicates="sum")
        assert (reading.observations, reading.target_sum) == (23, 23 * 40)
        assert (reading.counts["partial_steps"], reading.counts["cut_step"]) == (1, 1)
    gates = [LONG[LONG["station"] == name][["when", "rides"]] for name in ("s0", "s1")]
    gates[1].iloc[:20, 1] = gates[0].iloc[:20, 1]
    assert read(*gates, duplicates="sum").target_sum == pd.concat(gates)["rides"].sum()


def test_a_few_stray_events_add_no_months_of_zeros(read):
    log = pd.DataFrame({"at": pd.date_range("2023", periods=3000, freq="10min")})
    log.loc[[7, 9], "at"] = pd.to_datetime(["2008-12-31", "2023-09-10"])
    reading = read(log, count_rows=True)
    assert (reading.observations, reading.target_sum) == (500, 2998)
    assert reading.counts["stray_events"] == 2


def shop_log(seed):
    """Four weeks of sales from 9 to 18, but until 13 on Sundays, which the last day is."""
    random = np.random.default_rng(seed)
    days = pd.date_range("2024-01-01", periods=28).repeat(random.poisson(300, 28))
    hours = 9 + random.random(len(days)) * np.where(days.day_of_week == 6, 4, 9)
    return pd.DataFrame({"at": (days + pd.to_timedelta(hours, "h")).round("s"), "rides": 1})


@pytest.mark.parametrize("options", [{"count_rows": True}, {"duplicates": "sum"}])
@pytest.mark.parametrize(
    ("step", "end", "last"),
    [
        ("1h", "2024-01-28 11:30", "2024-01-28T10:00:00"),
        ("1d", "2024-01-28 11:30", "2024-01-27T00:00:00"),
        ("7d", "2024-01-26 00:00", "2024-01-15T00:00:00"),
    ],
)
def test_a_last_step_that_is_cut_short_is_left_out(read, options, step, end, last):
    for log in map(shop_log, range(3)):
        assert read(log, step=step, **options).target_sum == len(log)
        reading = read(cut := log[log["at"] < end], step=step, **options)
        assert reading.last == last
        assert reading.target_sum + reading.counts["cut_step"] == len(cut)


def test_a_week_of_dates_alone_is_cut_without_its_last_working_day(read):
    log = pd.DataFrame({"at": pd.bdate_range("2024-01-01", periods=50).repeat(3)})
    weekly = {"step": "7d", "count_rows": True}
    assert (read(log, **weekly).target_sum, read(log[:-3], **weekly).target_sum) == (150, 135)


def test_the_lines_of_an_order_do_not_make_a_step_look_cut(read):
    for seed in range(20):
        orders = shop_log(seed).sample(frac=0.05, random_state=seed)
        lines = orders.loc[orders.index.repeat(10)]
        assert read(lines, step="1d", count_rows=True).target_sum == len(lines)


def test_a_forecast_starts_at_a_cut_step_and_says_so():
    log = shop_log(0)
    log = log[log["at"] < "2024-01-28 11:30"]
    columns = {"time": "at", "series": (), "known": (), "past": ()}
    model = ridecast.fit(log, configured("data.step=1h data.count_rows=true", **columns))
    forecast = ridecast.predict(model, log)
    assert forecast.facts["origin"] == "2024-01-28T11:00:00"
    assert "Took the last step as unknown" in forecast.notes[0]


def test_a_stored_table_loads_though_merging_left_few_rows_at_one_end(tmp_path):
    times = pd.date_range("2024-01-01", periods=40).union([pd.Timestamp("2020-01-01")])
    rows = pd.DataFrame({"when": times.append(times[[0] * 9]), "rides": 1.0, "rain": 0, "queue": 0})
    chosen = configured("data.duplicates=sum data.absent=unknown data.series=[]")
    table = checked(rows, chosen)
    (path := tmp_path / "table.parquet").write_bytes(table.to_parquet())
    assert Table.load(path, chosen.data).hash == table.hash


@pytest.mark.parametrize("step", ["500ms", "100001s", "90s", "30s"])
def test_a_stored_table_keeps_any_step(tmp_path, step):
    rows = pd.DataFrame({"when": pd.date_range("2024-01-01", periods=40, freq=step)})
    chosen = configured("data.series=[]")
    table = checked(rows.assign(rides=1.0, rain=0, queue=0), chosen)
    (path := tmp_path / "table.parquet").write_bytes(table.to_parquet())
    assert Table.load(path, chosen.data).grid.step == pd.Timedelta(step)
