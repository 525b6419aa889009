"""A file without a header keeps its first row, and a header is never taken for data."""

import io

import pandas as pd
import pytest

from ridecast.settings.errors import RidecastError

TIMES = pd.date_range("2024-01-13", periods=30, freq="25min")
LOG = pd.DataFrame({"time": TIMES, "cups": range(30), "drink": "tea"})


def bare(table, **layout):
    return table.to_csv(index=False, header=False, **layout)


def as_workbook(table):
    table.to_excel(file := io.BytesIO(), index=False, header=False)
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        bare(LOG),
        bare(LOG).encode("utf-8-sig"),
        bare(LOG[["time"]], date_format="%Y-%m-%dT%H:%M:%SZ"),
        bare(LOG[["drink", "time"]], sep=";", date_format="%d.%m.%Y %H:%M"),
        bare(LOG.assign(time=TIMES.date, clock=TIMES.time)),
        bare(LOG.assign(time=TIMES.as_unit("s").astype("int64"))),
        bare(LOG.assign(cups=LOG["cups"].where(LOG.index != 7)), na_rep="NA"),
        bare(LOG) + "Total,435,all\n",
        "Till 4\n\n" + bare(LOG),
        as_workbook(LOG),
    ],
    ids=range(10),
)
def test_every_row_of_a_log_without_a_header_counts(read, content):
    reading = read(content, count_rows=True)
    assert (reading.target_sum, reading.step_seconds) == (30, 3600)
    assert reading.counts["no_header"] == 1


def test_columns_without_a_header_are_named_by_their_place(read):
    text = bare(LOG.assign(cups=LOG["cups"] + 5))
    with pytest.raises(RidecastError, match=r"'column 1', 'column 2', 'column 3' .* no header"):
        read(text)
    assert read(text, target="column 2").observations == 30
    assert read(text, time="2024-01-13 00:00:00", target="5").observations == 30


@pytest.mark.parametrize("above", ["0,1,2", ",101,102", "2024-03-01\ntime,101,102"])
def test_a_header_of_numbers_is_a_header(read, above):
    reading = read(f"{above}\n{bare(LOG.assign(drink=LOG['cups'] % 7))}", count_rows=True)
    assert reading.target_sum == 30
    assert reading.counts.keys().isdisjoint({"no_header", "no_time"})
