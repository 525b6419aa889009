import numpy as np

import ridecast
from ridecast.data.ingest import tidy
from ridecast.data.panel import Panel
from ridecast.features import encoding, thinning
from ridecast.features.dataset import Dataset
from ridecast.features.rows import Queries
from tests.support import configured, demand


def test_a_large_table_gives_the_same_rows_in_parts(monkeypatch):
    rows, chosen = demand(days=100, stations=5), configured()
    panel = Panel(tidy(rows, chosen.data), chosen)
    whole = Dataset.encode(panel, 2000, {"valid": range(2000, 2400)})
    every = Queries.observed(panel, range(8, 2400))
    from_the_start = encoding.encode(whole.encoding, panel, every)[every.steps >= 2000]
    np.testing.assert_allclose(whole.parts["valid"].inputs, from_the_start.inputs, atol=1e-4)

    monkeypatch.setattr(encoding, "VALUES_AT_ONCE", 5000)
    parts = Dataset.encode(panel, 2000, {"valid": range(2000, 2400)})
    for name, values in vars(whole.without_future).items():
        np.testing.assert_array_equal(getattr(parts.without_future, name), values)


def test_a_sample_trains_but_every_series_calibrates_and_closes(monkeypatch):
    rows, chosen = demand(days=100, stations=5), configured(known=("rain", "open"))
    is_closed = (rows["station"] == "s0") & rows["when"].dt.day.isin([5, 29])
    rows = rows.assign(open=1 - is_closed, rides=rows["rides"].mask(is_closed, 0))
    whole = ridecast.fit(rows, chosen).calibration["with_future"]
    for name, value in {
        "MOST_VALUES_TRAINED_ON": 5000,
        "FEWEST_SERIES": 1,
        "MOST_ROWS_SCORED": 500,
    }.items():
        monkeypatch.setattr(thinning, name, value)
    assert thinning.series_to_train_on(Panel(tidy(rows, chosen.data), chosen)).tolist() == [1, 3]
    model = ridecast.fit(rows, chosen)
    assert 0.5 < model.calibration["with_future"].mae / whole.mae < 3
    assert model.encoding.closures == {"open": (0.0,)}

    gap = rows["when"].between("2023-12-25", "2024-01-22")
    for part in Dataset.prepare(tidy(rows[~gap], chosen.data), chosen).parts.values():
        assert (set(part.series), len(part) <= 600) == (set(range(5)), True)
