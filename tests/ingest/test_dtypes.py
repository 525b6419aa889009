"""Cells that have a type, as in workbooks, Parquet files and DataFrames, keep their value."""

import io
from datetime import date, datetime, time
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from ridecast.ingest.cells import Cells
from ridecast.ingest.read import read_table
from ridecast.series.rows import TARGET, times_of
from ridecast.settings.data import DataSettings
from ridecast.settings.errors import RidecastError

DAYS = pd.date_range("2024-03-30", periods=3)
HOURS = pd.date_range("2024-03-31", periods=3, freq="h", tz="UTC")
LONG = 2**53


def workbook(*sheets, formats=(), states=(), is_1904=False):
    book = openpyxl.Workbook()
    if is_1904:
        book.epoch = CALENDAR_MAC_1904
    for number, rows in enumerate(sheets):
        page = book.create_sheet(f"page{number}")
        for row in rows:
            page.append(row)
        for column, layout in dict(formats).items():
            for cell in page[column]:
                cell.number_format = layout
        page.sheet_state = dict(states).get(number, "visible")
    book.save(file := io.BytesIO())
    return file.getvalue()


def by_day(values, days=DAYS):
    return [["day", "rides"], *zip(days, values, strict=True)]


def parquet(**columns):
    pyarrow.parquet.write_table(pa.table(columns), file := io.BytesIO())
    return file.getvalue()


def arrow(values, kind=None):
    return pd.arrays.ArrowExtensionArray(pa.array(values, kind))


def from_frame(frame, **settings):
    data = DataSettings(**{"path": "", "time": ("t",), "target": ("y",)} | settings)
    return read_table(Cells.of_frame(pd.DataFrame(frame), data, "the table"), data).rows


@pytest.mark.parametrize(
    ("cells", "decimal", "values"),
    [
        ([1.234, 2.5, 3], "comma", [1.234, 2.5, 3]),
        ([1.234, "2,5", "1.234"], "comma", [1.234, 2.5, 1234]),
        ([1.234, "2,5", "n/a"], "", [1.234, 2.5, np.nan]),
        ([1.5, "1,234", 2], "", [1.5, 1.234, 2]),
        ([987, "1,234", 2], "", [987, 1234, 2]),
    ],
)
def test_the_decimal_mark_is_for_text_cells_only(read, cells, decimal, values):
    table = read(workbook(by_day(cells)), decimal=decimal).table
    np.testing.assert_array_equal(table[TARGET], values)


def test_a_typed_file_beside_a_text_file(read):
    typed = parquet(day=DAYS[:2], rides=[Decimal("1.234"), Decimal("2.500")], note=["12,5", "1,5"])
    for decimal in ("", "comma"):
        table = read(typed, "day;rides\n2024-04-01;3,5\n", decimal=decimal).table
        assert table[TARGET].tolist() == [1.234, 2.5, 3.5]


@pytest.mark.parametrize(
    "values",
    [
        [Decimal("1.234"), None, Decimal(1)],
        pd.array([1.234, None, True], object),
        pd.array([np.float64(1.234), "NA", "1,0"], object),
        pd.Categorical([1.234, None, 1]),
        pd.array([1.234, None, 1], "Float64"),
        pd.arrays.SparseArray([1.234, np.nan, 1]),
        arrow([Decimal("1.234"), None, Decimal(1)]),
        arrow(pa.array([1.234, None, 1]).dictionary_encode()),
        arrow(["1,234", None, "1"], pa.string_view()),
    ],
)
def test_numbers_of_any_type(values):
    table = from_frame({"t": DAYS, "y": values}, decimal="comma")
    np.testing.assert_array_equal(table[TARGET], [1.234, np.nan, 1])


@pytest.mark.parametrize("flags", [[True, None, False], arrow([True, None, False])])
def test_flags_with_a_gap_are_numbers_or_categories(flags):
    rows = {"t": DAYS, "y": 1, "a": flags, "b": flags}
    table = from_frame(rows, numbers=("a",), categories=("b",))
    np.testing.assert_array_equal(table["a"], [1, np.nan, 0])
    assert table["b"].dropna().tolist() == ["true", "false"]


@pytest.mark.parametrize("is_1904", [False, True])
@pytest.mark.parametrize("layout", ["h:mm", "[h]:mm", "General"])
@pytest.mark.parametrize("drift", [0, -1e-7, 1e-7])
def test_time_cells_up_to_midnight(read, drift, layout, is_1904):
    rows = [[date(2024, 1, 1), hour / 24 + drift, hour] for hour in range(1, 25)]
    file = workbook([["date", "time", "rides"], *rows], formats={"B": layout}, is_1904=is_1904)
    assert times_of(read(file).table).equals(pd.date_range("2024-01-01 01:00", None, 24, "h"))


def test_a_number_too_large_for_its_time_format_is_refused(read):
    with pytest.raises(RidecastError, match="cannot be read as a workbook"):
        read(workbook(by_day([1, 2, 1e16]), formats={"B": "[h]:mm"}))


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_left_out_and_named(read, state):
    old = by_day([9] * 5, pd.date_range("2024-04-02", periods=5))
    reading = read(workbook(old, by_day([1, 2, 3]), states={0: state}))
    assert reading.target_sum == 6
    assert "sheet 'page0'\", for being hidden" in reading.findings[0].text


def test_a_hidden_sheet_is_read_if_no_other_has_the_target(read):
    assert read(workbook([["Summary"], [6]], by_day([1, 2, 3]), states={1: "hidden"})).series == 1


@pytest.mark.parametrize(("is_1904", "first"), [(False, 45381), (True, 43919)])
def test_day_numbers_follow_the_workbooks_date_system(read, is_1904, first):
    file = workbook(by_day([1, 2, 3], range(first, first + 3)), is_1904=is_1904)
    assert times_of(read(file).table).equals(DAYS)


@pytest.mark.parametrize(("kind", "first"), [(pa.int64(), LONG), (pa.uint64(), 2**63)])
def test_long_ids_beside_a_null_stay_apart(read, kind, first):
    ids, names = pa.array([first, first + 1, None], kind), {str(first), str(first + 1), "(blank)"}
    table = read(parquet(t=DAYS, s=ids), count_rows=True, series="s").table
    assert set(table.index.unique("series")) == names
    for column in (arrow(ids), arrow(ids.dictionary_encode()), pd.array(ids.to_pylist(), object)):
        table = from_frame({"t": DAYS, "s": column}, series=("s",), count_rows=True, step="1d")
        assert set(table.index.unique("series")) == names


def test_a_long_id_is_spelled_alike_in_every_type(read):
    code = 123456789012345000
    files = (
        workbook([["day", "s", "rides"], [DAYS[0], code, 1]]),
        f"day,s,rides\n2024-03-31,{code},2",
    )
    assert list(read(*files, series="s").table.index.unique("series")) == [str(code)]
    table = from_frame({"t": DAYS, "y": 1, "s": float(code)}, series=("s",))
    assert list(table.index.unique("series")) == [str(code)]


@pytest.mark.parametrize(
    "days",
    [
        arrow(DAYS.date, pa.date32()),
        arrow(DAYS.date, pa.date64()),
        arrow(DAYS, pa.timestamp("s")),
        arrow(pa.array(DAYS.date).dictionary_encode()),
        DAYS.date,
        DAYS.to_period("D"),
        pd.Categorical(DAYS),
        pd.Categorical(DAYS.date),
        DAYS.tz_localize("UTC"),
    ],
)
def test_dates_of_any_type_in_a_column_or_the_index(days):
    zone = "America/New_York"
    assert times_of(from_frame({"t": days, "y": 1}, timezone=zone)).equals(DAYS)
    assert times_of(from_frame(pd.DataFrame({"y": 1}, days), time=("index",))).equals(DAYS)


def test_a_week_is_named_by_its_first_day():
    weeks = pd.period_range("2024-01-01", periods=3, freq="W")
    assert times_of(from_frame({"t": weeks, "y": 1}))[0] == datetime(2024, 1, 1)


@pytest.mark.parametrize(
    "times",
    [
        arrow(HOURS, pa.timestamp("ns", "UTC")),
        arrow(HOURS, pa.timestamp("s", "Asia/Seoul")),
        arrow(HOURS, pa.timestamp("ms", "+05:30")),
        pd.Categorical(HOURS),
        [one.tz_convert(zone) for one, zone in zip(HOURS, ["UTC", "Japan", "CET"], strict=True)],
        *(HOURS.as_unit(unit).astype("int64") for unit in ("s", "ms", "us", "ns")),
        HOURS.as_unit("ns").astype("int64").astype(float),
    ],
)
def test_zoned_times_of_any_type(times):
    table = from_frame({"t": times, "y": 1}, timezone="Europe/Berlin")
    assert times_of(table).hour.tolist() == [1, 3, 4]


@pytest.mark.parametrize(
    "hours",
    [
        clocks := [time(4), time(4, 59, 59, 991000), time(6, 0, 0, 9000)],
        arrow(clocks, pa.time32("ms")),
        arrow(clocks, pa.time64("ns")),
        pd.Categorical(clocks),
        spans := pd.to_timedelta([4, 5 - 1e-6, 6], "h"),
        arrow(spans),
        arrow([4, 5, 6], pa.int8()),
        pd.Categorical([4, 5, 6]),
    ],
)
def test_hours_of_any_type(hours):
    day = pd.Timestamp("2024-03-31", tz="Europe/Berlin")  # whose offset changes at 02:00
    table = from_frame({"t": day, "h": hours, "y": 1}, time=("t", "h"), timezone="Europe/Berlin")
    assert times_of(table).equals(pd.date_range("2024-03-31 04:00", periods=3, freq="h"))
