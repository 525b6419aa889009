"""A time zone that a header, a row of units or each cell names."""

import pandas as pd
import pytest

from ridecast.ingest.cells import Cells
from ridecast.ingest.row_times import on_local_clock, read_times
from ridecast.ingest.values.zones import stated_zone
from ridecast.series.rows import REPEAT, TARGET, times_of
from ridecast.settings.data import TableOptions
from ridecast.settings.errors import RidecastError

BERLIN, NEW_YORK = "Europe/Berlin", "America/New_York"
SPRING = pd.date_range("2024-03-10 05:00", periods=5, freq="h", tz="UTC")  # New York's change
AUTUMN = pd.date_range("2024-11-03 04:00", periods=5, freq="h", tz="UTC")
SUMMER = pd.date_range("2024-07-01 10:00", periods=5, freq="h", tz="UTC")


def written(times, zone="UTC", layout="%Y-%m-%d %H:%M"):
    return times.tz_convert(zone).strftime(layout)


def rows(columns):
    return pd.DataFrame(columns).assign(rides=lambda table: table.index**2)


def assert_on_clock(reading, times, zone):
    assert times_of(reading.table).equals(times.tz_convert(zone).tz_localize(None))
    assert reading.table[TARGET].is_monotonic_increasing


@pytest.mark.parametrize(
    ("hours", "titles"),
    [
        (0, "Time (UTC), GMT, utc_timestamp, datetime_utc, timeUTC, UTCTime, DATEUTC, Zulu, t (Z)"),
        (1, "Time (UTC+1), time GMT +01:00, Zeit (MEZ), time_cet, Time (+01:00)"),
        (-5, "UTC-05:00, Time (GMT\u22120500), Hour Ending EST"),
        (5.5, "Time (UTC+5:30), UTC+5.5"),
    ],
)
def test_names_of_an_offset(hours, titles):
    assert {stated_zone(title).offset for title in titles.split(", ")} == {3600 * hours}


@pytest.mark.parametrize(
    "title",
    ["outcome_time", "MGMT date", "Est. time", "DATE ET HEURE", "Date/Time", "t (UTC+1/+2)", "DT"],
)
def test_names_without_a_zone(title):
    assert stated_zone(title) is None


@pytest.mark.parametrize(
    ("title", "zone"),
    [
        ("Time (UTC)", "UTC"),
        ("Time (UTC-05:00)", "Etc/GMT+5"),
        ("Time (America/New_York)", NEW_YORK),
        ("Time (ET)", NEW_YORK),
        ("Time (EST/EDT)", NEW_YORK),
        ("Time (CET)", BERLIN),
    ],
)
def test_a_header_names_the_zone(read, title, zone):
    for times in (SPRING, AUTUMN):
        for local in (BERLIN, NEW_YORK):
            reading = read(rows({title: written(times, zone)}), timezone=local)
            assert_on_clock(reading, times, local)


def test_each_series_passes_a_repeated_hour_twice_in_either_order(read):
    one = rows({"Time (ET)": written(AUTUMN, NEW_YORK)})
    both = pd.concat([one.assign(s="a"), one.assign(s="b")])
    for table in (both, both[::-1]):
        found = read(table, series="s", timezone="UTC").table
        assert found[TARGET].tolist() == 2 * one["rides"].tolist()
        assert not found[REPEAT].any()


@pytest.mark.parametrize(
    "layouts",
    [
        {"Date (UTC)": "%Y-%m-%d", "Hour": "%H"},
        {"Date": "%d %b %Y", "Time GMT": "%H:%M"},
        {"Date": "%Y-%m-%d", "Time": "%H:%M %Z"},
        {"year": "%Y", "month": "%m", "day": "%d", "hour_utc": "%H"},
    ],
)
def test_the_date_or_the_hour_names_the_zone(read, layouts):
    table = rows({title: written(SUMMER, "UTC", layout) for title, layout in layouts.items()})
    assert_on_clock(read(table, timezone=BERLIN), SUMMER, BERLIN)


def test_a_row_of_units_names_the_zone(read):
    text = rows({"time": written(SUMMER)}).to_csv(index=False).replace("\n", "\nUTC,trips\n", 1)
    assert_on_clock(read(text, timezone=BERLIN), SUMMER, BERLIN)


def test_a_cells_own_offset_comes_before_the_header(read):
    table = rows({"Time (UTC)": written(SUMMER, "Asia/Seoul", "%Y-%m-%dT%H:%M%z")})
    assert_on_clock(read(table, timezone=BERLIN), SUMMER, BERLIN)


def test_without_a_time_zone_times_stay_as_written(read):
    for table in ({"Time (UTC)": written(SUMMER)}, {"time": written(SUMMER) + " CST"}):
        reading = read(rows(table))
        assert_on_clock(reading, SUMMER, "UTC")
        assert (reading.settings.timezone, reading.counts) == ("", {})


@pytest.mark.parametrize("layout", ["%Y-%m-%d", "%Y-%m-%d 00:00", "%Y-%m-%dT00:00Z"])
def test_dates_stay_on_their_day(read, layout):
    days = pd.date_range("2024-03-08", periods=5, tz="UTC")
    reading = read(rows({"Date (UTC)": written(days, "UTC", layout)}), timezone=NEW_YORK)
    assert_on_clock(reading, days, "UTC")


@pytest.mark.parametrize(("step", "time"), [("1d", "2024-01-01"), ("1h", "2024-01-01 01:00")])
def test_the_step_tells_whether_a_lone_midnight_is_a_date(step, time):
    options = TableOptions(timezone=BERLIN, step=step)
    cells = Cells.of_frame(pd.DataFrame({"t (UTC)": [pd.Timestamp("2024")]}), options, "rows")
    clock, _ = on_local_clock(read_times(cells, ["t (UTC)"], []), pd.Series([0]), BERLIN, "rows")
    assert clock.item() == pd.Timestamp(time)


@pytest.mark.parametrize("zone", [BERLIN, NEW_YORK])
def test_utc_beside_the_local_clock(read, zone):
    table = rows({"time_utc": written(SUMMER), "time_local": written(SUMMER, zone)})
    assert_on_clock(read(table), SUMMER, zone)
    for given in (zone, "UTC"):
        assert_on_clock(read(table, timezone=given), SUMMER, given)


def test_a_date_goes_with_the_hour_of_its_own_zone(read):
    times = SUMMER + pd.Timedelta(hours=10)
    columns = {
        f"{part}{label}": written(times, zone, layout)
        for part, layout in {"Date": "%Y-%m-%d", "Time": "%H:%M"}.items()
        for label, zone in {" GMT": "UTC", " Local": BERLIN}.items()
    }
    for given in ("", BERLIN):
        assert_on_clock(read(rows(columns), timezone=given), times, BERLIN)


@pytest.mark.parametrize(
    ("times", "zone", "local"),
    [
        (AUTUMN, NEW_YORK, NEW_YORK),
        (AUTUMN, NEW_YORK, BERLIN),
        (SUMMER, "America/Los_Angeles", "UTC"),
        (SPRING, "EST", NEW_YORK),  # standard time all year, as 02:00 shows
        (SPRING, "America/Chicago", NEW_YORK),
        (SUMMER, "Asia/Shanghai", "Asia/Shanghai"),  # which also says CST
    ],
)
def test_each_cell_names_its_zone(read, times, zone, local):
    table = rows({"time": written(times, zone, "%Y-%m-%d %H:%M %Z")})
    assert_on_clock(read(table, timezone=local), times, local)


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"time": written(SUMMER) + " CST"}, "line 2, column 'time': 'CST' does not name one"),
        ({"time": written(SUMMER) + " CET"}, "line 2, .* not on CET then"),
        ({"Time (IST)": written(SUMMER)}, "'IST' is the name of several zones"),
        ({"Time (EST)": written(SPRING, "EST")}, "line 4: .* skip 2024-03-10 02:00"),
    ],
)
def test_a_doubtful_zone_is_refused(read, columns, cause):
    with pytest.raises(RidecastError, match=f"{cause}.*--timezone"):
        read(rows(columns), timezone=BERLIN)


@pytest.mark.parametrize(
    "title",
    ["Local time (UTC+1)", "(UTC+01:00) Amsterdam", "Time (not UTC)", "time_est", "ARRIVAL_EST"],
)
def test_a_header_that_only_mentions_a_zone_shifts_nothing(title):
    assert stated_zone(title, BERLIN) is None


def test_utc_and_londons_clock_in_other_words():
    titles = ["Greenwich Mean Time", "Coordinated Universal Time", "U.T.C.", "utcstart", "UTC/GMT"]
    assert {stated_zone(title).offset for title in titles} == {0}
    titles = ["Time (GMT/BST)", "Time (BST/GMT)"]
    assert {stated_zone(title)[1:] for title in titles} == {(None, "Europe/London")}
    assert stated_zone("time_cest").place == BERLIN
