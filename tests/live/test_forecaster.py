from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import ridecast
from ridecast import RidecastError
from tests.support import configured, demand

KEYS = ["station", "when"]
TABLES = {
    "hours": (lambda: demand(480, stations=2), "features.draws=0.1 train.epochs=1", {}),
    "days": (
        lambda: demand(1500, "1D", stations=3),
        "train.epochs=1",
        {"horizon": "7d", "country": "DE"},
    ),
    "sales": (
        lambda: sales(demand(1500, "1D", stations=3)),
        "data.absent=zero train.epochs=1",
        {"known": ()},
    ),
    "clock": (lambda: summer_time(), "experiment=fast", {"timezone": "Europe/Berlin"}),
}


def sales(rows):
    """An export without rows for zeros."""
    rows = rows.assign(rides=rows["rides"] // 12)
    return rows[rows["rides"] > 0]


def summer_time():
    rows = demand(60, stations=2, end="2023-11-01")
    return rows.assign(when=rows["when"].dt.tz_localize("UTC").dt.tz_convert("Europe/Berlin"))


@cache
def fitted(name):
    make, overrides, changes = TABLES[name]
    rows = make().drop(columns="queue")
    days = rows["when"].dt.normalize()
    is_new = days.isin(np.sort(days.unique())[-6:])
    model = ridecast.fit(rows[~is_new], configured(overrides, past=(), **changes))
    return model, rows[~is_new], [day for _, day in rows[is_new].groupby(days)]


def assert_same(live, model, history, future=None):
    ours, whole = live.predict(future, total=True), ridecast.predict(model, history, future, True)
    pd.testing.assert_frame_equal(ours.table, whole.table)
    pd.testing.assert_frame_equal(ours.totals, whole.totals)
    assert ours.notes == whole.notes


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", TABLES)
def test_it_gives_the_numbers_of_predict_with_gaps_late_rows_and_revisions(name, seed):
    (model, history, days), random = fitted(name), np.random.default_rng(seed)
    live, late = ridecast.Forecaster(model, history), history[:0]
    for today, tomorrow in pairwise(days):
        is_late = random.random(len(today)) < random.choice([0, 0.3, 1], p=[0.3, 0.55, 0.15])
        newest = history.nlargest(200, "when").sample(4, random_state=random)
        revised = pd.concat([newest, history.sample(2, random_state=random)]).drop_duplicates(KEYS)
        rows = pd.concat([today[~is_late], late, revised.assign(rides=revised["rides"] + 7)])
        rows, late = rows.sample(frac=1, random_state=random), today[is_late][::2]
        live.update(rows)
        history = pd.concat([history, rows]).drop_duplicates(KEYS, keep="last")
        is_next = history["when"].max() == today["when"].max() and model.settings.data.known
        assert_same(live, model, history, tomorrow.drop(columns="rides") if is_next else None)


def test_series_start_and_end():
    model, history, days = fitted("days")
    history = history[(history["station"] != "s1") | (history["when"] < "2020-06")]
    live = ridecast.Forecaster(model, history)
    for day in days[:3]:
        live.update(day := day.replace({"s1": "new"}))
        assert_same(live, model, history := pd.concat([history, day]))
    assert list(live.predict().facts["ended"]) == ["s1"]


def test_it_keeps_no_more_as_the_history_grows():
    model, history, days = fitted("hours")
    live = ridecast.Forecaster(model, history)
    for day in days:
        live.update(day)
        assert len(live._kept.rows) == 2 * model.steps_read < len(history)


def test_refused_rows_change_nothing():
    model, history, (day, *_) = fitted("hours")
    live = ridecast.Forecaster(model, history)
    for rows, cause in [
        (day.assign(rides="many"), "'many' is not a number"),
        (day.drop(columns="rain"), "no column 'rain'"),
        (pd.concat([day, day.assign(rides=1.0)]), "data.duplicates"),
    ]:
        with pytest.raises(RidecastError, match=cause):
            ridecast.predict(model, pd.concat([history[list(rows)], rows]))
        with pytest.raises(RidecastError, match=cause):
            live.update(rows)
    assert_same(live, model, history)
    with pytest.raises(RidecastError, match="too short"):
        ridecast.Forecaster(model, history.nlargest(200, "when"))


def test_rows_without_a_target_give_covariates_and_erase_no_actual():
    model, history, (today, tomorrow, *_) = fitted("hours")
    live = ridecast.Forecaster(model, history)
    live.update(today)
    live.update(pd.concat([today, tomorrow]).assign(rides=np.nan))
    assert_same(live, model, pd.concat([history, today, tomorrow.assign(rides=np.nan)]))
    assert live.predict().facts["share_without_future"] == 0


def shops(days=120, **columns):
    rows = demand(days, "1D", stations=2)[["when", "station", "rides"]]
    return rows.replace({"s0": "North", "s1": "South"}).assign(**columns)


def plain_model(rows, overrides="", **changes):
    changes = {"known": (), "past": (), "horizon": "2d"} | changes
    return ridecast.fit(rows, configured(f"experiment=fast train.epochs=1 {overrides}", **changes))


def test_new_rows_are_read_as_the_history_was():
    rows = demand(120, "1D", stations=2, end="2024-03-05")[["when", "station", "rides"]]
    is_new, rows["city"] = rows["when"] == "2024-03-04", "Bern"
    rows["rides"] = (
        (10 * rows["rides"] + 1000).map("{:,.1f}".format).str.translate({44: 46, 46: 44})
    )
    rows["when"] = rows["when"].dt.strftime("%d/%m/%Y")
    history, new = rows[~is_new], rows[is_new].assign(rides="1.430").replace({"s0": "S0"})
    model = plain_model(history, "forecast.groups=[city]")
    live = ridecast.Forecaster(model, history)
    with pytest.raises(RidecastError, match="stays in one group"):
        live.update(new.assign(city="Basel"))
    live.update(new)
    assert_same(live, model, pd.concat([history, new]))


@pytest.mark.parametrize("rule", ["data.count_rows=true", "data.duplicates=sum"])
def test_late_events_are_added(rule):
    rows = shops()
    log = rows.loc[rows.index.repeat(rows["rides"].astype(int) // 4)].assign(rides=1)
    model = plain_model(log, f"{rule} data.step=1d")
    live = ridecast.Forecaster(model, log)
    live.update(log[-1:])
    assert_same(live, model, pd.concat([log, log[-1:]]))


def test_raw_rows_are_not_added_to_a_history_that_was_summed(tmp_path):
    (rows := demand(90)).to_csv(tmp_path / "hours.csv", index=False)
    model = plain_model(rows, "data.duplicates=sum data.step=1d")
    live = ridecast.Forecaster(model, ridecast.read(tmp_path / "hours.csv", model.settings))
    with pytest.raises(RidecastError, match=r"both through ridecast\.read, or neither"):
        live.update(rows[-8:])


def test_an_emptied_column_stays_ended_and_an_ancient_revision_is_harmless():
    wide = shops(3000).pivot(index="when", columns="station", values="rides").reset_index()
    wide.loc[300:, "South"] = np.nan
    model = plain_model(wide[:-2], target=("North", "South"), series=())
    live = ridecast.Forecaster(model, wide[:-2])
    for rows in (wide[-2:-1], wide[5:6], wide[-1:]):
        live.update(rows)
    assert_same(live, model, wide)
