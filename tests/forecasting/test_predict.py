from functools import cache

import numpy as np
import pandas as pd
import pytest

import ridecast
from ridecast import RidecastError
from ridecast.report.deliver import deliver_forecast
from tests.support import configured, demand, notes_of

IN_ORDER = ["lower_95", "lower_80", "forecast", "upper_80", "upper_95"]
DRY = pd.DataFrame({"when": pd.date_range("2024-03-01", periods=24, freq="h"), "rain": 0.0})


@cache
def model():
    return ridecast.fit(demand(stations=3), configured("features.draws=20"))


def daily(forecast):
    return forecast.table.groupby("series")["forecast"].mean().to_dict()


def assert_in_order(table):
    assert (np.diff(table[IN_ORDER]) >= 0).all()


def test_series_of_different_scales_and_their_total():
    forecast = ridecast.predict(model(), demand(stations=3), DRY, total=True)
    assert daily(forecast) == pytest.approx(
        {"s0": 120, "s1": 480, "s2": 1920, "total": 2520}, rel=0.1
    )
    by_time = forecast.table.pivot(index="time", columns="series", values="mean")
    np.testing.assert_allclose(by_time[["s0", "s1", "s2"]].sum(axis=1), by_time["total"])
    assert by_time.index.equals(pd.DatetimeIndex(DRY["when"]))
    assert_in_order(forecast.table)
    assert (notes_of(forecast), forecast.facts["share_without_future"]) == ([], 0)


def test_without_future_covariates_it_says_so_and_owns_a_larger_error():
    informed, blind = (ridecast.predict(model(), demand(stations=3), rows) for rows in (DRY, None))
    assert "without future values of rain" in blind.notes[0]
    assert blind.facts["expected_error"]["mae"] > 2 * informed.facts["expected_error"]["mae"]
    widths = [(one.table["upper_95"] - one.table["lower_95"]).sum() for one in (informed, blind)]
    assert widths[1] > 2 * widths[0]

    half = ridecast.predict(model(), demand(stations=3), DRY[:12])
    errors = [one.facts["expected_error"]["mae"] for one in (informed, blind)]
    assert "rain (36 of 72 rows)" in half.notes[0]
    assert half.facts["expected_error"]["mae"] == pytest.approx(np.mean(errors))


def test_a_covariate_that_began_lately_is_missed_too():
    rows = demand()
    rows.loc[:1000, "rain"] = np.nan
    assert (
        ridecast.predict(ridecast.fit(rows, configured()), rows).facts["share_without_future"] == 1
    )


def test_intervals_are_never_calibrated_on_the_one_row_after_a_gap():
    rows = demand(150)
    fitted = ridecast.fit(pd.concat([rows[:2400], rows[-1:]]), configured())
    assert pd.Timestamp(fitted.calibration(with_future=True).first_time) < rows["when"][2400 - 100]


def test_ended_series_are_left_out_and_new_ones_get_a_sensible_forecast():
    rows = demand(stations=4)
    is_cut = (rows["station"] == "s0") & (rows["when"] >= "2024-02-10")
    rows = rows[~is_cut & ((rows["station"] != "s3") | (rows["when"] >= "2024-02-27"))]
    idle = demand(20).assign(station="idle", rides=0.0)
    forecast = ridecast.predict(
        model(), pd.concat([rows, idle, DRY.assign(station="opening")]), DRY
    )
    means = daily(forecast)
    assert set(means) == {"s1", "s2", "s3", "opening", "idle"}
    assert means["idle"] < 1
    assert means["s3"] == pytest.approx(120 * 4**3, rel=0.25)
    assert means["opening"] == pytest.approx(demand(stations=3)["rides"].median(), rel=0.6)
    assert forecast.facts["ended"] == {"s0": "2024-02-09T23:00:00"}
    assert ["s0 (2024-02-09)" in forecast.notes[0], "opening" in forecast.notes[1]] == [True, True]


def test_new_history_needs_no_retraining_and_any_time_of_day_will_do():
    later = demand(stations=3, seed=1, end="2024-03-20 14:00")
    later["rides"] *= 1.5
    future = DRY.assign(when=pd.date_range("2024-03-20 14:00", periods=24, freq="h"))
    forecast = ridecast.predict(model(), later, future)
    truth = 1.5 * 1600 * (1.2 - np.cos(2 * np.pi * future["when"].dt.hour / 24))
    found = forecast.table.query("series == 's2'")["forecast"].to_numpy()
    assert np.abs(found - truth).mean() < 0.1 * truth.mean()
    assert forecast.facts["data_hash"] != forecast.facts["model_data_hash"]


def test_inputs_far_outside_training_and_a_seen_horizon_are_noted():
    (note,) = notes_of(ridecast.predict(model(), demand(stations=3), DRY.assign(rain=500)))
    assert "'rain' is 500" in note
    rows = demand(stations=3)
    rows.loc[1679, "rides"] = 2000  # nothing for the largest station
    assert "The target of s0 is 2000" in ridecast.predict(model(), rows, DRY).notes[0]
    assert (
        "has seen this horizon" in notes_of(ridecast.predict(model(), demand(end="2024-02-01")))[-1]
    )


@pytest.mark.parametrize(("end", "hours"), [("2024-03-31", 23), ("2024-10-27", 25)])
def test_a_day_on_which_the_clocks_change(end, hours):
    zone, rows = "Europe/Zurich", demand(40, end=end)
    in_utc = rows.assign(when=rows["when"].dt.tz_localize(zone).dt.tz_convert("UTC"))
    fitted = ridecast.fit(in_utc, configured(timezone=zone))
    table = ridecast.predict(fitted, in_utc).table
    assert table["time"].tolist() == list(pd.date_range(end, periods=hours, freq="h", tz=zone))
    assert table.equals(ridecast.predict(fitted, rows).table)


@pytest.mark.parametrize(
    ("make", "expected", "tolerance"),
    [
        (lambda rides: rides * 0, 0, 0.01),
        (lambda rides: rides * 0 + 14.62, 14.62, 0.01),
        (lambda rides: rides - 1000, -880, 25),
        (lambda rides: rides * 1e-6, 120e-6, 25e-6),
        (lambda rides: rides.mask(rides.index == 1000, 1e9), 120, 25),
        (lambda rides: rides.where(rides.index < 1200, rides * 10), 1200, 300),
        (lambda rides: (rides > 225) * 1.0, 0, 0.1),
    ],
    ids=["zeros", "constant", "negative", "tiny", "spike", "jump", "mostly zeros"],
)
def test_awkward_targets(make, expected, tolerance):
    rows = demand()
    rows["rides"] = make(rows["rides"])
    table = ridecast.predict(ridecast.fit(rows, configured("features.draws=12")), rows, DRY).table
    assert table["forecast"].mean() == pytest.approx(expected, abs=tolerance)
    assert_in_order(table)
    assert (table["lower_95"].min() < 0) == (expected < 0)


def test_early_stopping_chooses_the_epochs_of_the_refit():
    fitted = ridecast.fit(
        demand(20), configured("train.epochs=200 train.patience=2 train.schedule=constant")
    )
    assert fitted.models[0].curves.kept_epochs == [len(fitted.models[0].curves.train_loss)]
    assert len(fitted.models[0].curves.train_loss) < 100


def test_a_callers_frame_is_taken_as_it_comes_and_left_alone():
    rows = demand(stations=3)
    indexed = rows.sample(frac=1, random_state=0).astype({"station": "category"}).set_index("when")
    copy = indexed.copy()
    assert ridecast.predict(model(), indexed).table.equals(ridecast.predict(model(), rows).table)
    assert indexed.equals(copy)


def test_names_stay_text():
    rows = demand(20).rename(columns={"rides": "${x}", "rain": "forecast", "queue": "time"})
    settings = configured(
        "backtest.folds=1", target="${x}", known="forecast", past="time", series=""
    )
    table = ridecast.backtest(rows, settings).table
    assert set(table["series"]) == {"${x}"}
    assert table["forecast (input)"].tolist() == rows["forecast"].tail(len(table)).tolist()


@pytest.mark.parametrize(
    ("history", "future", "cause"),
    [
        (demand().drop(columns="queue"), None, "no column 'queue'"),
        (demand(step="1D"), None, "steps of 1h, but the history has 1d"),
        (demand().assign(rides=np.nan), None, "has no value of 'rides'"),
        (demand(), DRY.rename(columns={"rain": "wet"}), "none of the known covariates: rain"),
        (demand(end="2024-04-01"), DRY, "none is a step of the horizon"),
        (demand(), DRY.assign(station="S9"), "a series that the history lacks, 'S9'"),
        (
            demand(),
            DRY.assign(when=DRY["when"] + pd.Timedelta("1min")),
            "between the model's steps",
        ),
        (demand(), DRY.assign(when=DRY["when"].dt.tz_localize("UTC")), "have offsets"),
        (demand(), DRY.assign(rain="wet"), "the future rows, row 0, column 'rain'"),
    ],
)
def test_bad_input_is_named(history, future, cause):
    with pytest.raises(RidecastError, match=cause):
        ridecast.predict(model(), history, future)


def test_a_switch_that_always_meant_zero_closes_and_leaves_no_slump():
    rows = demand()
    is_closed = rows["when"].dt.strftime("%m-%d").isin(["01-10", "02-23", "02-29"])
    rows = rows.assign(open=np.where(is_closed, "no", "yes"), rides=rows["rides"] * ~is_closed)
    fitted = ridecast.fit(
        rows, configured("features.draws=20", known=("rain", "open"), categories="open")
    )
    table = ridecast.predict(fitted, rows, DRY.assign(open=["no"] * 6 + ["yes"] * 18)).table
    assert not table[IN_ORDER][:6].any(axis=None)
    assert table["forecast"][6:].mean() == pytest.approx(144, rel=0.15)
    assert ridecast.predict(fitted, rows).table["forecast"].min() > 0

    rows.loc[is_closed.idxmax(), "rides"] = 1
    assert not ridecast.fit(rows, fitted.settings).models[0].encoding.closures


def test_times_that_the_table_never_has_are_not_forecast():
    rows = demand()
    forecast = ridecast.predict(model(), rows[rows["when"].dt.hour.between(8, 17)])
    assert forecast.table["time"].dt.hour.tolist() == list(range(8, 18))
    assert any(note.startswith("Left out 14 rows") for note in forecast.notes)


def test_nor_are_times_that_one_series_or_all_have_given_up():
    rows = demand(stations=2, end="2024-03-02")
    is_given_up = (rows["when"].dt.day_of_week > 4) & (rows["when"] > "2024-01-25")
    is_given_up &= (rows["when"].dt.hour > 11) | (rows["station"] == "s0")
    table = ridecast.predict(model(), rows[~is_given_up]).table
    assert set(table["series"]) == {"s1"}
    assert table["time"].dt.hour.tolist() == list(range(12))


@pytest.mark.parametrize("share", [0.9, 0.5])
def test_random_gaps_close_nothing(share):
    rows = demand(stations=3)
    rows = pd.concat([rows.sample(frac=share, random_state=0), rows[-1:]])
    assert len(ridecast.predict(model(), rows).table) == 72


@pytest.mark.parametrize(("end", "hours"), [("2024-03-31", 1), ("2024-10-27", 3)])
def test_steps_of_two_hours_on_a_day_on_which_the_clocks_change(end, hours):
    rows = demand(40, "2h", end=end)
    fitted = ridecast.fit(rows, configured(timezone="Europe/Berlin"))
    lengths = ridecast.predict(fitted, rows).table["time"].diff()[1:] / pd.Timedelta(hours=1)
    assert sorted(lengths) == sorted([2] * 10 + [hours])


@pytest.mark.parametrize(("step", "written"), [("1h", "2024-03-01 00:00:00"), ("1D", "2024-03-01")])
def test_the_step_decides_how_times_are_written(tmp_path, step, written):
    rows = demand(40, step)
    fitted = ridecast.fit(rows, configured(horizon=step.lower()))
    deliver_forecast(ridecast.predict(fitted, rows), tmp_path)
    assert pd.read_csv(tmp_path / "forecast.csv")[["origin", "time"]].eq(written).all(axis=None)
