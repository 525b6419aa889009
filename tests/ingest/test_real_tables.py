import pandas as pd
import pytest

import ridecast
from ridecast.ingest.read import ingest
from ridecast.series.rows import TARGET, times_of
from ridecast.settings.errors import RidecastError
from tests.reading import inspect
from tests.support import BIKES, PUBLIC, ROOT, UCI, bikes, needs_public, settings


def test_the_shipped_table():
    assert (len(bikes()), bikes()[TARGET].sum()) == (17_379, 3_292_679)
    assert times_of(bikes())[[0, -1]].astype(str).tolist() == [
        "2011-01-01 00:00:00",
        "2012-12-31 23:00:00",
    ]
    pd.testing.assert_frame_equal(ridecast.read(ROOT / BIKES, settings()), bikes())


@needs_public
def test_ucis_own_file():
    pd.testing.assert_frame_equal(ingest(settings(f"data.path={UCI}").data, ROOT).rows, bikes())
    assert inspect(UCI, target="cnt").unused["instant"] == "a row counter"
    with pytest.raises(RidecastError, match="follows from 'casual', 'registered'"):
        inspect(UCI, target="cnt", known=("temp", "casual", "hum", "registered"))


@needs_public
@pytest.mark.parametrize(
    ("file", "target", "expected", "counts"),
    [
        ("uci/hour.csv", "cnt", (17_379, 1, "2011-01-01T00", 3_292_679), {"gaps": 165}),
        ("uci/day.csv", "cnt", (731, 1, "2011-01-01T00", 3_292_679), {"giveaway": 2}),
        ("seoul/*", "Rented Bike Count", (8_760, 1, "2017-12-01T00", 6_172_314), {}),
        ("metro/*", "traffic_volume", (40_575, 1, "2012-10-02T09", 133_518_143), {"outliers": 11}),
        (
            "melb*/*",
            "hourly_counts",
            (32_588, 4, "2016-01-01T00", 22_856_694),
            {"duplicates": 2564},
        ),
        ("zurich*/*", "count", (12_748, 20, "2020-01-01T00", 20_565_436), {}),
        ("air*/*", "T", (8_991, 1, "2004-03-10T18", 164_695.6), {"no_target": 366}),
    ],
)
def test_public_tables_as_published(file, target, expected, counts):
    found = inspect(*PUBLIC.glob(file), target=target, missing=["-200"] * (target == "T"))
    assert (found.observations, found.series, found.first[:13], found.target_sum) == expected
    assert counts.items() <= found.counts.items()
