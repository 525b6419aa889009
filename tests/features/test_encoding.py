import numpy as np

import ridecast
from ridecast.data.ingest import tidy
from ridecast.data.panel import Panel
from ridecast.features import dataset, encoding
from ridecast.features.dataset import Dataset
from ridecast.features.rows import Queries
from tests.support import configured, demand


def test_a_large_table_gives_the_same_rows_in_parts_and_trains_on_a_sample(monkeypatch):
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

    monkeypatch.setattr(dataset, "MOST_VALUES", 5000)
    monkeypatch.setattr(dataset, "FEWEST_SERIES", 1)
    sample = Dataset.encode(panel, 2000, {"valid": range(2000, 2400)})
    assert set(sample.parts["valid"].series) == {1, 3}
    assert ridecast.predict(ridecast.fit(rows, chosen), rows).facts["series"] == 5
