import numpy as np
import pandas as pd
import pytest

from ridecast.base.errors import RidecastError
from ridecast.base.settings import DataSettings
from ridecast.data.ingest import REPEAT, TARGET, ingest, table_hash, times_of
from tests.support import ROOT, UCI, bikes, needs_uci, settings

CLEAN = "day,hr,sky,temp,rides\n2024-01-01,0,1,1.5,10\n2024-01-01,1,2,,20\n2024-01-02,0,1,-3,30\n"


@pytest.fixture
def read(tmp_path):
    def read(text, time=("day", "hr"), **changes):
        (tmp_path / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        columns = {"target": ("rides",), "numbers": ("temp",), "categories": ("sky",)}
        plain = dict.fromkeys(["series", "unit", "timezone", "country"], "") | {"known": ()}
        return ingest(DataSettings(path="t.csv", time=time, **plain | columns | changes), tmp_path)

    return read


def test_the_shipped_table():
    assert (len(bikes()), bikes()[TARGET].sum()) == (17_379, 3_292_679)
    assert times_of(bikes())[[0, -1]].astype(str).tolist() == [
        "2011-01-01 00:00:00",
        "2012-12-31 23:00:00",
    ]


@needs_uci
def test_ucis_own_file_gives_the_same_table():
    pd.testing.assert_frame_equal(ingest(settings(f"data.path={UCI}").data, ROOT), bikes())


def test_values_and_types(read):
    table = read(CLEAN)
    assert times_of(table).strftime("%d %H").tolist() == ["01 00", "01 01", "02 00"]
    assert table["sky"].tolist() == ["1", "2", "1"]
    np.testing.assert_array_equal(table[[TARGET, "temp"]], [[10, 1.5], [20, np.nan], [30, -3]])


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\n\n") + ",,,,\n",
        CLEAN.replace(",,", ",NA,").replace(",2,", ",2.0,"),
        CLEAN + CLEAN.splitlines()[1] + "\n2024-01-02,0,,,\n",
        "\n".join(CLEAN.splitlines()[line] for line in (0, 3, 1, 2)),
    ],
)
def test_other_spellings_give_the_same_table(read, text):
    assert table_hash(read(text)) == table_hash(read(CLEAN))


def test_the_hash_follows_the_values(read):
    assert table_hash(read(CLEAN.replace("30", "31"))) != table_hash(read(CLEAN))


def test_series_and_several_targets(read):
    table = read(CLEAN, series="sky", categories=(), numbers=(), target=("rides", "temp"))
    sums = table.groupby("series")[TARGET].sum().to_dict()
    assert sums == {"1: rides": 40, "1: temp": -1.5, "2: rides": 20, "2: temp": 0}


@pytest.mark.parametrize(
    "times",
    [
        ["2024-10-27 01:00", "2024-10-27 02:00", "2024-10-27 02:00"],
        ["2024-10-27T01:00+02:00", "2024-10-27T02:00+02:00", "2024-10-27T02:00+01:00"],
        ["2024-10-26T23:00Z", "2024-10-27T00:00Z", "2024-10-27T01:00Z"],
    ],
)
def test_the_hour_that_clocks_repeat(read, times):
    text = "at,sky,temp,rides\n" + "".join(f"{time},1,1,{n}\n" for n, time in enumerate(times))
    table = read(text, time=("at",), timezone="Europe/Zurich")
    assert list(zip(times_of(table).hour, table[REPEAT], table[TARGET], strict=True)) == [
        (1, False, 0),
        (2, False, 1),
        (2, True, 2),
    ]
    with pytest.raises(RidecastError, match=r"set data\.timezone"):
        read(text, time=("at",))


def test_a_single_time_column(read):
    table = read("at,sky,temp,rides\n2024-01-01T10:30,None,1,2\n", time=("at",))
    assert table.loc[("rides", "2024-01-01 10:30"), "sky"] == "None"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("-3", "cold"), "line 4, column 'temp': 'cold' is not a number"),
        (CLEAN.replace("\n", "\n\n").replace("-3", "inf"), "line 7, column 'temp': 'inf'"),
        (CLEAN.replace("rides", "trips"), "no column 'rides'"),
        (CLEAN.replace("rides", "rides,rides"), "more than one column named 'rides'"),
        (CLEAN.replace("2024-01-02", "02/01/2024"), "line 4, column 'day'"),
        (CLEAN.replace("2024-01-02", "2024-02-30"), "line 4, column 'day'"),
        (CLEAN.replace("02,0", "02,24"), "'24' is not an hour"),
        (CLEAN.replace("01,1,", "01,0,"), "lines 2 and 3 have the same time"),
        (CLEAN.replace("1.5", "1,5"), "Expected 5 fields in line 2, saw 6"),
        (CLEAN.splitlines()[0], "no rows"),
        ("", "header"),
        (CLEAN.replace(",", ";"), "not comma-separated"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_bad_input_is_named(read, text, cause):
    with pytest.raises(RidecastError, match=cause):
        read(text)
