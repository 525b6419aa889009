"""A time zone that a title line or a column of its own names."""

import pandas as pd
import pytest

import ridecast
from ridecast.ingest.cells import Cells
from ridecast.ingest.inspection import example_rows
from ridecast.ingest.read import cells_of, read_table
from ridecast.series.rows import times_of
from ridecast.settings.errors import RidecastError

BERLIN, NEW_YORK = "Europe/Berlin", "America/New_York"
SUMMER = pd.date_range("2024-07-01 10:00", periods=6, freq="h", tz="UTC")
AUTUMN = pd.date_range("2024-10-26 22:00", periods=6, freq="h", tz="UTC")  # Berlin's change
SETTLE = r".*'time \(UTC\)'.*'time \(local\)'"


def file(clock, title="", times=SUMMER, header="time", **columns):
    written = times.tz_convert(clock).strftime("%Y-%m-%d %H:%M")
    rows = pd.DataFrame({header: written, "rides": range(len(times)), **columns})
    return (title and f"{title}\n") + rows.to_csv(index=False)


def assert_in_berlin(reading, times=SUMMER):
    assert times_of(reading.table).equals(times.tz_convert(BERLIN).tz_localize(None))


@pytest.mark.parametrize(
    ("title", "zone"),
    [
        ("All times are in UTC", "UTC"),
        ("Hourly rides (GMT)\n", "UTC"),
        ("Exported 2024-08-01 09:00 CEST. Timestamps are UTC+3, rounded", "Etc/GMT-3"),
        ("# Time zone: America/New_York", NEW_YORK),
        ("Station,7\nTime zone,America/New_York", NEW_YORK),
        ("UTC offset: -5", "Etc/GMT+5"),
        ("All times are Eastern Time unless noted", NEW_YORK),
        ("1,utc_offset_seconds,timezone,timezone_abbreviation\n1,0,GMT,GMT\n", "UTC"),
        *[(title, BERLIN) for title in ("Generated 2024-08-01 09:00 UTC", "Hartford, CT")],
        *[(title, BERLIN) for title in ("Times are local (UTC+1)", "Times in CET")],
        ("Counter 7 Europe/Berlin", BERLIN),
    ],
)
def test_a_title_names_the_zone(read, title, zone):
    reading = read(file(zone, title), timezone=BERLIN)
    assert_in_berlin(reading)
    assert ("zone" in {finding.kind for finding in reading.findings}) == (zone != BERLIN)


def test_a_title_holds_for_its_own_file(read):
    files = file("UTC", "Times in UTC", SUMMER[:3]), file(BERLIN, times=SUMMER[3:])
    assert_in_berlin(read(*files, timezone=BERLIN))


@pytest.mark.parametrize(
    ("zone", "columns"),
    [
        ("UTC", {"timezone": "UTC"}),
        ("UTC", {"zone": "UTC"}),
        (NEW_YORK, {"Time Zone": NEW_YORK}),
        ("Etc/GMT-3", {"tz": "+03:00"}),
        ("Etc/GMT+5", {"utc_offset": -5}),
        (BERLIN, {"tz": AUTUMN.tz_convert(BERLIN).strftime("%Z")}),
        (BERLIN, {"offset": AUTUMN.tz_convert(BERLIN).strftime("%:z")}),
        (BERLIN, {"station_timezone": "Europe/Paris"}),
        (BERLIN, {"zone": "CT"}),
    ],
)
def test_a_column_names_the_zone(read, zone, columns):
    assert_in_berlin(read(file(zone, times=AUTUMN, **columns), timezone=BERLIN), AUTUMN)


@pytest.mark.parametrize(
    "text",
    [
        file("UTC", "All times are in UTC", timezone=NEW_YORK),
        file("UTC", "Time zone: Asia/Tokyo", header="time (UTC)", timezone=NEW_YORK),
        file(BERLIN, header="time (local)", timezone=[NEW_YORK, BERLIN] * 3),
    ],
    ids=["title", "header", "local"],
)
def test_the_header_comes_before_a_title_and_that_before_a_column(read, text):
    assert_in_berlin(read(text, timezone=BERLIN))


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"timezone": [NEW_YORK, BERLIN] * 3}, "line 2, column 'timezone': .* only where the row"),
        ({"station_tz": NEW_YORK}, "only where the row is from"),
        ({"timezone": "+01:00"}, r"at \+01:00 in summer too"),
        ({"timezone": ["UTC", ""] * 3}, "only some of the rows"),
        ({"timezone": "Mars"}, "'Mars' names no zone"),
        ({"title": "Time zone: CST"}, "names no zone"),
        ({"title": "From 2024-07-01 10:00 UTC"}, "may or may not be about the times"),
        ({"title": "Times in UTC\nTime zone: Asia/Tokyo"}, "several time zones"),
    ],
)
def test_a_doubtful_zone_is_refused_only_if_times_are_converted(read, given, cause):
    with pytest.raises(RidecastError, match=cause + ".*" + SETTLE):
        read(file("UTC", **given), timezone=BERLIN)
    assert read(file("UTC", **given)).observations == len(SUMMER)


def test_times_are_converted_once_and_an_example_keeps_its_zone(tmp_path):
    (path := tmp_path / "a.csv").write_text(file("UTC", timezone="UTC"))
    settings = ridecast.configure(time="time", target="rides", past="timezone", timezone=BERLIN)
    data = ridecast.configure(time="time", target="rides", timezone=BERLIN).data
    table = ridecast.read(path, settings)
    for rows in (table, example_rows(Cells.read([path], data), data)):
        assert times_of(read_table(cells_of(rows, data), data).rows).equals(times_of(table))
