"""Single cells and lines: what each means, or why it is refused."""

import gzip
import io
import zipfile
from compression import zstd

import numpy as np
import pandas as pd
import pytest

from ridecast.series.rows import TARGET, times_of
from ridecast.settings.errors import RidecastError

CLEAN = (
    "day,hr,sky,temp,rides\n2024-01-01,0,sun,1.5,10\n2024-01-01,1,fog,,20\n2024-01-01,2,sun,-3,30\n"
)
NAMED = {"time": ("day", "hr"), "known": ("temp", "sky")}


def daily(values, separator=";"):
    lines = (f"2024-01-{day:02}{separator}{value}" for day, value in enumerate(values, 1))
    return "\n".join([f"day{separator}rides", *lines])


def timed(times):
    return "time;rides\n" + "".join(f"{time};{rides}\n" for rides, time in enumerate(times))


def test_values_and_types(read):
    table = read(CLEAN, **NAMED).table
    assert times_of(table).strftime("%d %H").tolist() == ["01 00", "01 01", "01 02"]
    assert table["sky"].tolist() == ["sun", "fog", "sun"]
    np.testing.assert_array_equal(table[[TARGET, "temp"]], [[10, 1.5], [20, np.nan], [30, -3]])
    assert read(CLEAN.replace("30", "31"), **NAMED).hash != read(CLEAN, **NAMED).hash


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        (CLEAN.replace(",", " , "), {}),
        (CLEAN.replace(",sun,", ', "sun",'), {}),
        (CLEAN.replace("sun", "sun\0", 1), {}),
        (CLEAN.replace("\n", "\r"), {}),
        ("sep=,\n" + CLEAN, {"title": 1}),
        (",,weather,,\n" + CLEAN, {"title": 1}),
        (CLEAN.replace("\n", "\n\n") + ",,,,\n", {"blank_rows": 5}),
        (CLEAN.replace("rides\n", "rides\n,h,,°C,trips\n"), {"no_time": 1}),
        (CLEAN + "Total,,,,60\n", {"no_time": 1}),
        (CLEAN + "Exported on 2024-01-02\n", {"no_time": 1, "short_rows": 1}),
        (CLEAN + CLEAN, {"repeated_header": 1, "duplicates": 3}),
    ],
)
def test_what_is_no_part_of_the_table_is_counted(read, text, counts):
    reading, clean = read(text, **NAMED), read(CLEAN, **NAMED)
    assert reading.hash == clean.hash
    assert reading.counts == clean.counts | counts


@pytest.mark.parametrize(
    ("text", "options", "values"),
    [
        (daily(["1.234", "2.5"]), {}, [1.234, 2.5]),
        (daily(["\uff11\uff12", "2"]), {}, [12, 2]),
        (daily(["1.234", "2,5"]), {}, [1234, 2.5]),
        (daily(["1.234", "1.234.567"]), {}, [1234, 1234567]),
        (daily(["1.230", "987", "654", "321"]), {}, [1230, 987, 654, 321]),
        (daily(["1.230", "0", "4.567"], ","), {}, [1.23, 0, 4.567]),
        (daily(['"1,234"', "5"], ","), {}, [1234, 5]),
        (daily(["1.234", "5"]), {"decimal": "comma"}, [1234, 5]),
        (daily(["1,234", "5"]), {"decimal": "comma"}, [1.234, 5]),
        (daily(["1.234;0,5", "5;1"]).replace("rides", "rides;rain"), {}, [1234, 5]),
        (
            daily(["$1,200.50", "(3)", "\u22124", "5-", "6 %", "1e3"]),
            {},
            [1200.5, -3, -4, -5, 6, 1e3],
        ),
        (daily(["-200,0", "-200", "x", "1"]), {"missing": ("-200", "X")}, [np.nan] * 3 + [1]),
    ],
)
def test_numbers(read, text, options, values):
    np.testing.assert_array_equal(read(text, **options).table[TARGET], values)


@pytest.mark.parametrize(
    ("times", "options", "first"),
    [
        (["12/02/2024", "13/02/2024"], {}, "2024-02-12T00:00:00"),
        (["02/12/2024", "02/13/2024"], {}, "2024-02-12T00:00:00"),
        (["30/01/24", "31/01/24"], {}, "2024-01-30T00:00:00"),
        (["01/02/2024", "02/02/2024"], {"dates": "day-first"}, "2024-02-01T00:00:00"),
        (["24-01-30", "24-01-31"], {"dates": "year-first"}, "2024-01-30T00:00:00"),
        (["1/1/2024 12:00 AM", "1/1/2024 12:00 PM"], {}, "2024-01-01T00:00:00"),
        (["2024-01-01 24:00", "2024-01-02 01:00"], {}, "2024-01-02T00:00:00"),
        (
            ["31.01.2023 00:00 - 31.01.2023 01:00", "31.01.2023 01:00 CET"],
            {},
            "2023-01-31T00:00:00",
        ),
        (["1st Sept. 2024", "2nd Sept. 2024"], {}, "2024-09-01T00:00:00"),
        (["2024年1月31日", "2024年2月1日"], {}, "2024-01-31T00:00:00"),
        (["45292,5", "45292,541667"], {}, "2024-01-01T12:00:00"),
        ([1704067200, 1704070800], {"timezone": "Asia/Seoul"}, "2024-01-01T09:00:00"),
        ([1704067200000, 1704070800000], {}, "2024-01-01T00:00:00"),
        ([1924992000, 1924995600], {}, "2031-01-01T00:00:00"),
        ([2051222400000, 2051226000000], {}, "2035-01-01T00:00:00"),
        ([4070908800 * 10**9, 4070912400 * 10**9], {}, "2099-01-01T00:00:00"),
        ([2024006400, 2024010000], {}, "2034-02-20T00:00:00"),
        ([2024013123, 2024020100], {}, "2024-01-31T23:00:00"),
        (
            ["2024-01-01 00:00 UTC", "2024-01-01 02:00 +0100"],
            {"timezone": "UTC"},
            "2024-01-01T00:00:00",
        ),
    ],
)
def test_times(read, times, options, first):
    reading = read(timed(times), **options)
    assert (reading.first, reading.observations) == (first, 2)
    assert reading.step_seconds in (3600, 43200, 86400)


def test_one_file_settles_the_order_of_dates_for_all(read):
    reading = read(
        timed(["11/02/2024", "12/02/2024"]), timed(["13/02/2024"]), timed(["2024-02-14"])
    )
    assert times_of(reading.table).equals(pd.date_range("2024-02-11", periods=4))
    assert reading.settings.dates == "day-first"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (daily(["1.234", "5"]), "'1.234' may have a decimal mark .* --decimal"),
        (daily(["1,5", "2,5", "3.5"]), "line 4, column 'rides': '3.5' is not a number"),
        (daily(["1", "-", "3"]), "line 3, .* '-' is not a number.*--missing"),
        (
            timed(["01/02/2024", "02/02/2024"]),
            "'01/02/2024' may be day-first or month-first.*--dates",
        ),
        (timed(["24-01-30", "24-01-31"]), "may be day-first or year-first"),
        (timed(["13/02/2024", "14/02/2024", "2024-02-12"]), "line 4, .* written like the others"),
        (timed(["2024-01-01 00:00Z", "2024-01-01 09:00+08:00"]), "several zones.*--timezone"),
        (timed(["2024-01-01", "", "", "", "2024-01-02"]), "line 3, column 'time' .3 such cells"),
        ("a,rides\n1,2\n3,4\n", "no column of dates or times .*--time"),
    ],
)
def test_doubt_is_named(read, text, cause):
    with pytest.raises(RidecastError, match=cause):
        read(text)


def damaged_zip(method):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        archive.writestr(zipfile.ZipInfo("t.csv"), CLEAN, method)
    content = file.getvalue()
    return content[:39] + b"\xff" * 8 + content[47:]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.replace("-3", "cold"), "a.csv, line 4, column 'temp': 'cold' is not a number"),
        ("Title\n" + CLEAN.replace("\n", "\n\n").replace("-3", "inf"), "line 8, .* 'inf'"),
        (CLEAN.replace("rides", "trips"), "no column 'rides'; it has 'day', 'hr'"),
        (CLEAN.replace("rides", "rides,rides"), "more than one column named 'rides'"),
        (CLEAN.replace("01-01,2", "02-30,2"), "line 4, column 'day'"),
        (CLEAN.replace("01,2,", "01,25,"), "'25' is not an hour"),
        (CLEAN.replace("1.5", "1,5"), "line 2 has more cells than the header's 5"),
        (CLEAN.replace(",20", ',"20'), "line 3: a quote is left open"),
        (CLEAN.replace(",fog", ',"fog'), "line 3: a quote is left open"),
        (CLEAN.splitlines()[0], "no rows"),
        (CLEAN[: CLEAN.index("2024-01-01,1")], "too few rows"),
        ("", "is empty"),
        (bytes(range(256)) * 9, "is not text"),
        (gzip.compress(CLEAN.encode())[:-9], "damaged or cut short"),
        (zstd.compress(CLEAN.encode())[:-9], "damaged or cut short"),
        (damaged_zip(zipfile.ZIP_ZSTANDARD), "damaged or cut short"),
        (damaged_zip(zipfile.ZIP_LZMA), "damaged or cut short"),
        (damaged_zip(zipfile.ZIP_BZIP2), "damaged or cut short"),
        (b"PK\3\4 and no more", "damaged or cut short"),
        (b"PAR1 and no more", "damaged or cut short"),
    ],
)
def test_bad_input_is_named(read, content, cause):
    with pytest.raises(RidecastError, match=cause):
        read(content, **NAMED)


def test_a_fault_is_named_by_its_own_file(read):
    with pytest.raises(RidecastError, match=r"b\.csv, line 4, column 'rides'"):
        read(CLEAN, CLEAN.replace("30", "many"), **NAMED)
    with pytest.raises(RidecastError, match=r"b\.csv has no column 'rides'"):
        read(CLEAN, CLEAN.replace("rides", "trips"), **NAMED)
