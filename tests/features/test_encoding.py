from dataclasses import replace

import numpy as np

import ridecast
from ridecast.features import encoding, sampling
from ridecast.features.dataset import Dataset, TrainingSet
from ridecast.series.queries import Queries
from ridecast.series.rows import TARGET
from tests.support import bikes, checked, configured, demand, panel_of, settings


def test_a_large_table_gives_the_same_rows_in_parts(monkeypatch):
    rows, chosen = demand(days=100, stations=5), configured()
    panel = panel_of(rows, chosen)
    fitted = TrainingSet.of(panel.known_at(2000), chosen).encoding
    late, every = (Queries.observed(panel, range(start, 2400)) for start in (2000, 8))
    from_the_start = fitted.encode(panel, every)[every.steps >= 2000]
    np.testing.assert_allclose(fitted.encode(panel, late).inputs, from_the_start.inputs, atol=1e-4)

    whole = fitted.encode(panel, late.without_future())
    monkeypatch.setattr(encoding, "VALUES_AT_ONCE", 5000)
    for name, values in vars(fitted.encode(panel, late.without_future())).items():
        np.testing.assert_array_equal(getattr(whole, name), values)


def test_a_sample_trains_but_every_series_calibrates_and_closes(monkeypatch):
    rows, chosen = (
        demand(days=100, stations=5),
        configured("forecast.models=network", known=("rain", "open")),
    )
    is_closed = (rows["station"] == "s0") & rows["when"].dt.day.isin([5, 29])
    rows = rows.assign(open=1 - is_closed, rides=rows["rides"].mask(is_closed, 0))
    whole = ridecast.fit(rows, chosen).calibration(with_future=True)
    for name, value in {
        "MOST_VALUES_TRAINED_ON": 5000,
        "FEWEST_SERIES": 1,
        "MOST_ROWS_SCORED": 500,
    }.items():
        monkeypatch.setattr(sampling, name, value)
    assert sampling.series_to_train_on(panel_of(rows, chosen)).tolist() == [1, 3]
    model = ridecast.fit(rows, chosen)
    assert 0.5 < model.calibration(with_future=True).mae / whole.mae < 3
    assert model.models[0].encoding.closures == {"open": (0.0,)}

    gap = rows["when"].between("2023-12-25", "2024-01-22")
    for part in Dataset.prepare(checked(rows[~gap], chosen), chosen).parts.values():
        assert (set(part.series), len(part) <= 600) == (set(range(5)), True)


def test_each_input_of_the_bike_table_has_its_own_name():
    encoding, examples, _ = TrainingSet.of(
        panel_of(bikes()[:2000], settings()), settings("features.draws=1")
    )
    columns = dict(encoding.inputs)
    assert len(columns) == examples.inputs.shape[1] == 187
    assert [columns[name] for name in ("last value", "Monday", "hum: value")] == [TARGET, "", "hum"]


def test_inputs_are_taken_by_their_stored_names():
    panel = panel_of(demand(), configured())
    fitted, queries = (
        TrainingSet.of(panel, configured()).encoding,
        Queries.observed(panel, range(900, 950)),
    )
    fewer = replace(fitted, inputs=fitted.inputs[::-3], means=fitted.means[::-3])
    found, whole = (one.encode(panel, queries).inputs for one in (fewer, fitted))
    np.testing.assert_array_equal(found, whole[:, ::-3])
