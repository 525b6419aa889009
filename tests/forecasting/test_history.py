"""Broken days, short histories and horizons that are over."""

from dataclasses import replace
from functools import cache

import holidays
import numpy as np
import pandas as pd
import pytest

import ridecast
from ridecast import RidecastError
from ridecast.ingest.cells import Cells
from ridecast.ingest.inspection import example_rows
from tests.support import configured, demand, one_series

BROKEN = "all 0 or stuck"


@cache
def model(step="1h"):
    return ridecast.fit(table(step), configured(horizon="1d"))


def table(step="1h"):
    return demand(90 if step == "1h" else 300, step, stations=2)


def with_last(rows, value, since="2024-02-29", station="s1"):
    is_hit = (rows["when"] >= since) & (rows["station"] == station)
    return rows.assign(rides=rows["rides"].mask(is_hit, value))


def is_named(forecast):
    return any(BROKEN in note for note in forecast.notes)


@pytest.mark.parametrize(
    ("step", "value", "since"),
    [
        ("1h", 0, "2024-02-29"),
        ("1h", 137, "2024-02-29"),
        ("1h", 0, "2024-02-27 14:00"),
        ("1h", 0, "2024-02-29 01:00"),
        ("1h", 0, "2024-02-29 12:00"),
        ("1D", 0, "2024-02-29"),
        ("1D", 0, "2024-02-27"),
        ("1D", 55, "2024-02-25"),
    ],
)
def test_zeros_and_stuck_values_count_as_missing(step, value, since):
    broken, missing = (
        ridecast.predict(model(step), with_last(table(step), one, since)) for one in (value, np.nan)
    )
    pd.testing.assert_frame_equal(broken.table, missing.table)
    assert f"s1 ({value} from {pd.Timestamp(since)} to 2024-02-29" in " ".join(broken.notes)
    assert not is_named(missing)


def test_a_dead_feed_of_every_series_keeps_the_origin_and_the_level():
    rows = table()
    sound = ridecast.predict(model(), rows).table
    dead = ridecast.predict(model(), with_last(with_last(rows, 0), 0, station="s0")).table
    assert dead["time"].equals(sound["time"])
    assert dead["forecast"].sum() == pytest.approx(sound["forecast"].sum(), rel=0.05)


def quick(rows, overrides="", **columns):
    columns = {"time": "t", "target": "y", "horizon": "1d"} | columns
    settings = ridecast.configure(**columns, overrides=["experiment=fast", *overrides.split()])
    return ridecast.fit(rows, settings)


def counts(step="1D", end="2024-06-12", periods=600, mean=200, seed=0):
    times = pd.date_range(end=end, periods=periods, freq=step)
    return pd.DataFrame({"t": times, "y": np.random.default_rng(seed).poisson(mean, periods)})


def ending_in(rows, value, steps):
    return rows.assign(y=rows["y"].mask(rows["t"].isin(np.unique(rows["t"])[-steps:]), value))


def test_a_shop_that_closes_on_holidays_is_guarded_on_other_days():
    rows = counts()
    is_holiday = rows["t"].map(holidays.country_holidays("DE").__contains__)
    rows["y"] *= ~is_holiday & (rows["t"].dt.day_of_week < 6)
    fitted = quick(rows[:-60], country="DE")
    assert is_named(ridecast.predict(fitted, ending_in(rows, 0, 1)))
    assert not any(is_named(ridecast.predict(fitted, rows[:-cut])) for cut in range(10, 45, 4))


def test_a_dead_feed_of_many_slow_movers_is_named():
    rows = pd.concat(counts(periods=200, mean=2, seed=n).assign(s=f"s{n}") for n in range(30))
    fitted = quick(rows, series="s")
    sound, dead = (ridecast.predict(fitted, one) for one in (rows, ending_in(rows, 0, 2)))
    assert (is_named(sound), is_named(dead)) == (False, True)
    assert dead.table["mean"].sum() == pytest.approx(sound.table["mean"].sum(), rel=0.1)


@pytest.mark.parametrize(("step", "horizon"), [("W-MON", "7d"), ("MS", "1mo")])
def test_weeks_and_months_are_guarded(step, horizon):
    fitted = quick(rows := counts(step, periods=150, mean=2000), horizon=horizon)
    cases = {(0, 1): True, (0, 2): True, (0, 4): False, (1500, 5): True}
    assert {c: is_named(ridecast.predict(fitted, ending_in(rows, *c))) for c in cases} == cases


def test_a_week_that_is_closed_every_year_and_a_ceiling_are_no_faults():
    rows = counts("W-MON", end="2023-12-25", periods=200)
    rows["y"] *= rows["t"].dt.strftime("%m-%d") < "12-25"
    assert not is_named(ridecast.predict(quick(rows[:-1], horizon="7d"), rows))
    fitted = quick(counts(), "data.ceiling=300")
    assert not is_named(ridecast.predict(fitted, ending_in(counts(), 300, 5)))


def test_future_rows_may_name_a_series_that_ended_long_ago():
    rows = pd.concat([counts().assign(s="a"), counts()[:100].assign(s="b")])
    rows["x"] = rows.index % 5
    future = pd.DataFrame({"t": "2024-06-13", "s": ["a", "b"], "x": 1})
    forecast = ridecast.predict(quick(rows, series="s", known="x"), rows, future)
    assert (list(forecast.table["series"]), list(forecast.facts["ended"])) == (["a"], ["b"])


def test_zeros_that_go_on_are_taken_as_real():
    assert not is_named(ridecast.predict(model(), with_last(table(), 0, "2024-02-15")))


@pytest.mark.parametrize("cause", ["weekday", "covariate", "holiday", "slow mover"])
def test_zeros_that_the_past_explains_stay(cause):
    random, times = np.random.default_rng(0), pd.date_range(end="2023-12-25", periods=1100)
    is_closed = {
        "weekday": times.day_of_week == 0,
        "covariate": np.arange(len(times))[::-1] % 150 == 0,
        "holiday": times.strftime("%m-%d") == "12-25",
        "slow mover": (random.random(len(times)) < 0.4) | (times == times[-1]),
    }[cause]
    rows = pd.DataFrame({"t": times, "y": random.poisson(80, len(times)) * ~is_closed})
    rows["open"] = np.where(is_closed & (cause == "covariate"), "no", "yes")
    known = ["open"] * (cause == "covariate")
    settings = ridecast.configure(time="t", target="y", known=known, horizon="1d", country="DE")
    assert not is_named(ridecast.predict(ridecast.fit(rows[:-1], settings), rows))


def test_a_sound_history_is_never_named():
    rows = table()
    for end in pd.date_range("2024-02-20", periods=12, freq="19h"):
        assert not is_named(ridecast.predict(model(), rows[rows["when"] < end]))


def test_a_history_that_was_cut_short_is_refused_with_the_length_needed():
    rows = table()
    with pytest.raises(RidecastError, match=r"covers 200 steps of 1h.* last 672 steps \(4 weeks\)"):
        ridecast.predict(model(), rows.groupby("station").tail(200))
    with pytest.raises(RidecastError, match="the history of s0 is too short"):
        ridecast.predict(model(), rows[(rows["station"] == "s1") | (rows["when"] >= "2024-02-25")])
    assert len(ridecast.predict(model(), rows.groupby("station").tail(672)).table) == 48
    weekend_first = rows[rows["when"] >= "2024-02-04 08:00"]
    assert len(ridecast.predict(model(), weekend_first).table) == 48


@pytest.mark.parametrize("layout", ["wide, with a gap", "long, with series that end early"])
def test_the_serving_example_is_long_enough_for_its_model(layout):
    if layout.startswith("wide"):
        rows = counts().assign(z=counts(seed=1)["y"].mask(lambda y: y.index.isin(range(520, 556))))
        fitted = quick(rows, target=["y", "z"])
    else:
        parts = {"a": counts()[:-12], "b": counts(seed=1)[:-12], "c": counts(seed=2)[1::2]}
        rows = pd.concat([part.assign(s=name) for name, part in parts.items()], ignore_index=True)
        fitted = quick(rows, series="s")
    data = fitted.settings.data
    example = example_rows(Cells.of_frame(rows, data, "the table"), data)
    assert len(example) < len(rows) / 5
    assert ridecast.predict(fitted, example).table["series"].nunique() == 2


def test_a_new_series_is_forecast_with_wider_intervals():
    rows = table()
    new = rows[rows["station"] == "s1"].tail(72).assign(station="new")
    forecast = ridecast.predict(model(), pd.concat([rows, new])).table
    widths = (forecast["upper_80"] - forecast["lower_80"]).groupby(forecast["series"]).sum()
    assert widths["new"] > 1.1 * widths["s1"]


def test_a_series_that_was_as_short_in_training_is_forecast():
    rows, settings = one_series("1D", np.arange(30.0) % 7 + 3, "2d")
    short = ridecast.fit(rows, settings)
    assert len(ridecast.predict(short, rows).table) == 2
    with pytest.raises(RidecastError, match="too short"):
        ridecast.predict(short, rows[-8:])


def test_a_horizon_that_is_over_is_named_or_refused():
    rows, settings = table(), model().settings
    strict = replace(settings, forecast=replace(settings.forecast, refuse_past=True))
    strict = replace(model(), settings=strict)
    assert "already past" in ridecast.predict(model(), rows).notes[-1]
    with pytest.raises(RidecastError, match="already past: the history ends at 2024-02-29 23"):
        ridecast.predict(strict, rows)
    current = demand(90, stations=2, end=pd.Timestamp.now().floor("h"))
    assert "already past" not in " ".join(ridecast.predict(strict, current).notes)
