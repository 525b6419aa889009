"""`ridecast.forecast`, and the examples of docs/python.md."""

import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import ridecast
from ridecast import RidecastError
from tests.support import BIKES, ROOT, demand

NAIVE = ["forecast.models=seasonal_naive"]


def quick(rows, horizon=None, **keywords):
    return ridecast.forecast(rows, horizon, **{"overrides": NAIVE} | keywords)


def days(stations=1):
    return demand(120, "1D", stations)


def without_last(rows, count):
    return rows.assign(rides=rows["rides"].mask(rows["when"] >= rows["when"].unique()[-count]))


def test_it_gives_the_numbers_of_fit_and_predict_and_tells_its_guesses():
    rows, linear = without_last(days(2), 10), ["forecast.models=linear"]
    forecast = quick(rows, overrides=linear)
    columns = {"time": "when", "target": "rides", "series": "station", "known": "rain"}
    settings = ridecast.configure(**columns, past="queue", horizon="10d", overrides=linear)
    assert forecast.table.equals(ridecast.predict(ridecast.fit(rows, settings), rows).table)
    assert forecast.facts["share_without_future"] == 0
    told = "time='when', target='rides', series='station', known='rain', past='queue'"
    assert told in forecast.notes[0]
    assert "Chose horizon='10d', for steps of 1d." in forecast.notes


def test_future_rows_may_come_apart():
    rows = days()
    forecast = quick(rows[:-9], future=rows[-9:][["when", "rain"]])
    assert (forecast.model.settings.data.known, len(forecast.table)) == (("rain",), 9)


def test_a_column_is_past_only_if_it_has_no_future_or_gives_the_target_away():
    rows, random = days(), np.random.default_rng(1)
    assert quick(rows).model.settings.data.known == ()
    rows["price"] = random.uniform(1, 3, len(rows))
    rows["takings"] = rows["rides"] * rows["price"]
    rows["school_trips"] = random.integers(0, 300, len(rows))
    rows["others"] = rows["rides"] - rows["school_trips"]
    rows["queue"] += random.normal(0, 3, len(rows))
    forecast = quick(without_last(rows, 7))
    assert forecast.model.settings.data.known == ("rain", "price")
    assert "future values of 'queue', 'takings', 'school_trips', 'others'" in forecast.notes[1]


def test_a_planned_name_does_not_excuse_an_echo_and_a_category_may_be_known():
    rows, random = days().drop(columns="queue"), np.random.default_rng(1)
    rows["promo_units"] = random.binomial(rows["rides"].astype(int), 0.9)
    rows["shift"] = random.integers(0, 3, len(rows))
    options = {"categories": "shift", "past": [], "overrides": NAIVE[0]}
    for horizon in ("7D", pd.Timedelta(days=7)):
        forecast = quick(without_last(rows, 7), horizon, **options)
        assert forecast.model.settings.data.known == ("rain", "shift")
        assert len(forecast.table) == 7


def test_keywords_and_overrides_overrule_the_guesses():
    rows = without_last(days(), 3)
    data = quick(rows, known=[], past="rain", country="CH").model.settings.data
    assert (data.covariates, data.known, data.country) == (("rain",), (), "CH")
    forecast = quick(days(), overrides=[*NAIVE, "data.target=queue", "forecast.horizon=2d"])
    assert list(forecast.table["series"]) == ["queue"] * 2


@pytest.mark.parametrize(("step", "count"), [("h", 24), ("D", 7), ("W", 4), ("MS", 12), ("QE", 4)])
def test_a_series_with_a_time_index_gets_a_horizon_that_suits_its_step(step, count):
    times = pd.date_range("1950", periods=300 + count, freq=step)
    values = pd.Series(np.random.default_rng(0).poisson(50, 300), times[:300])
    assert list(quick(values).table["time"]) == list(times[300:])


def test_nixtlas_columns_and_a_number_of_steps():
    rows = days().rename(columns={"station": "unique_id", "when": "ds", "rides": "y"})
    assert list(quick(rows.assign(sales=rows["queue"]), 3).table["series"]) == ["s0"] * 3


def test_a_numbered_store_is_no_target_and_datetimes_keep_their_zone():
    rows = demand(20, stations=2)[["when", "station", "rides"]].rename(columns={"rides": "kwh"})
    rows["station"] = rows["station"].map({"s0": 7, "s1": 12})
    table = quick(rows.assign(when=rows["when"].dt.tz_localize("Asia/Seoul")), "1h").table
    assert set(table["series"]) == {"7", "12"}
    assert table["time"][0].isoformat() == "2024-03-01T00:00:00+09:00"


def test_doubt_gets_the_candidates_and_the_keyword():
    rows = days()
    with pytest.raises(RidecastError, match=r"'rides', 'rain', 'sales': name one with target="):
        quick(rows.rename(columns={"queue": "sales"}))
    with pytest.raises(RidecastError, match=r"'when', 'paid': name one with time="):
        quick(rows.assign(paid=rows["when"] + pd.Timedelta(days=9)))
    with pytest.raises(RidecastError, match="horizon takes a span"):
        quick(rows, 0)
    with pytest.raises(RidecastError, match="takes a DataFrame"):
        quick(BIKES)


def test_the_pages_examples(tmp_path):
    (tmp_path / BIKES).parent.mkdir(parents=True)
    pd.read_csv(ROOT / BIKES)[-1000:].to_csv(tmp_path / BIKES, index=False)
    page = (ROOT / "docs/python.md").read_text()
    first, *following, parallel = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert len(list(filter(None, first.splitlines()))) == 3
    unloaded = "import sys; repr(forecast); assert 'matplotlib' not in sys.modules\n"
    printed = []
    for code in ("".join([first, unloaded, *following]), parallel):
        code = code.replace('"experiment=fast"', '"experiment=fast", "backtest.folds=1"')
        (tmp_path / "example.py").write_text(code)
        command = [sys.executable, "example.py"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        printed += [done.stdout]
    assert "[48 rows x 9 columns]" in printed[0]
    assert "Against 'WithTemperature': " in printed[0]
    assert 10 < float(printed[1]) < 150
    assert {path.name for path in tmp_path.glob("*.png")} == {"forecast.png", "backtest.png"}
