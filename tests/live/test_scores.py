"""The archive and its scores, without the command line."""

from datetime import date
from functools import cache

import numpy as np
import pandas as pd
import pytest

import ridecast
from ridecast import RidecastError
from ridecast.forecasting.backtest import backtest_trained
from ridecast.live.archive import PIPELINE, add_to_archive
from ridecast.live.scores import score_archive
from ridecast.live.status import judge
from ridecast.live.turned_down import record_turned_down
from tests.support import checked, configured, demand, panel_of

ROWS = demand(60, stations=2)
MORNINGS = pd.date_range("2024-02-26", periods=4)


@cache
def model():
    return ridecast.fit(ROWS[ROWS["when"] < MORNINGS[0]], configured("experiment=fast"))


def issue(root, history, fitted=None):
    forecast = ridecast.predict(fitted := fitted or model(), history, total=True)
    add_to_archive(root, fitted, forecast)
    return forecast.table


def score(root, rows, fitted=None, **options):
    settings = (fitted or model()).settings
    return score_archive(root, panel_of(rows, settings), settings, **options)


def joined(tables, rows):
    both = pd.concat(tables).merge(rows, left_on=["series", "time"], right_on=["station", "when"])
    return both.dropna(subset="rides").eval("error = forecast - rides")


def test_the_scores_are_those_of_a_join_with_late_and_revised_actuals(tmp_path):
    tables = [issue(tmp_path, ROWS[ROWS["when"] < morning]) for morning in MORNINGS]
    late = ROWS[(ROWS["when"] < MORNINGS[2]) | (ROWS["station"] == "s0")]
    for rows in (late, ROWS, ROWS.assign(rides=ROWS["rides"] + 9)):
        scores, both = score(tmp_path, rows), joined(tables, rows)
        is_within = both["rides"].between(both["lower_80"], both["upper_80"])
        expected = {"origins": 4, "rows": len(both), "coverage_80": is_within.mean()}
        expected |= {"mae": both["error"].abs().mean(), "bias": both["error"].mean()}
        assert {key: scores.overall[key] for key in expected} == pytest.approx(expected)
        for table, groups in ((scores.by_day, both["origin"]), (scores.by_series, both["series"])):
            np.testing.assert_allclose(table["mae"], both["error"].abs().groupby(groups).mean())

    weekly = ROWS.groupby("station")["rides"].diff(168).abs()[ROWS["when"] >= MORNINGS[0]]
    naive = score(tmp_path, ROWS).overall["baselines"]["seasonal_naive"]
    assert (naive["title"], naive["mae"]) == ("last week's value", pytest.approx(weekly.mean()))
    assert score(tmp_path, ROWS, since=date(2024, 2, 28)).overall["rows"] == 96
    assert score(tmp_path, ROWS[ROWS["when"] >= MORNINGS[0]]).overall["rows"] == 192


def test_for_one_origin_the_last_forecast_counts_and_all_are_kept(tmp_path):
    history = ROWS[ROWS["when"] < MORNINGS[0]]
    issue(tmp_path, history.assign(rides=history["rides"] * 3))
    last = issue(tmp_path, history)
    assert score(tmp_path, ROWS).overall["mae"] == joined([last], ROWS)["error"].abs().mean()
    kept = pd.read_parquet(tmp_path / "archive")
    assert (len(kept), kept["issued_at"].nunique()) == (2 * len(last), 2)
    assert set(kept["model_id"]) == {model().stored.id}


def test_the_pipelines_forecast_with_a_model_that_was_turned_down_replaces_none(tmp_path):
    history = ROWS[ROWS["when"] < MORNINGS[0]]
    issue(tmp_path, history)
    before = score(tmp_path, ROWS).overall
    bad = ridecast.fit(history, configured("experiment=fast train.epochs=1 train.lr=1e-5"))
    add_to_archive(tmp_path, bad, ridecast.predict(bad, history), PIPELINE)
    assert score(tmp_path, ROWS).overall != before
    record_turned_down(tmp_path, bad.stored.id, "it is worse")
    assert score(tmp_path, ROWS).overall == before
    assert pd.read_parquet(tmp_path / "archive")["model_id"].nunique() == 2


def test_nothing_to_score_yet_and_a_damaged_file(tmp_path):
    assert score(tmp_path, ROWS) is None
    issue(tmp_path, ROWS)
    overall = score(tmp_path, ROWS).overall
    assert (overall["rows"], overall["mae"], overall["status"]) == (0, None, "unknown")
    (file,) = tmp_path.glob("archive/*.parquet")
    file.write_bytes(file.read_bytes()[:-20])
    with pytest.raises(RidecastError, match=file.name):
        score(tmp_path, ROWS)


def test_forecasts_of_another_target_or_in_hindsight_are_named(tmp_path):
    issue(tmp_path, ROWS[ROWS["when"] < "2024-02-20"])
    other = ridecast.fit(ROWS, configured("experiment=fast", target="queue", past=()))
    issue(tmp_path, ROWS[ROWS["when"] < MORNINGS[0]], other)
    scores = score(tmp_path, ROWS)
    assert scores.overall["rows"] == 48
    assert "48 scored rows came from a model that had been trained on them" in scores.notes[0]
    assert "1 forecast of another target" in scores.notes[1]


def test_both_passes_of_the_repeated_hour_are_scored(tmp_path):
    rows = demand(50, end="2023-10-31")
    rows["when"] = rows["when"].dt.tz_localize("UTC").dt.tz_convert("Europe/Berlin")
    history = rows[rows["when"] < "2023-10-29"]
    fitted = ridecast.fit(history, configured("experiment=fast", timezone="Europe/Berlin"))
    both = joined([issue(tmp_path, history, fitted)], rows)
    overall = score(tmp_path, rows, fitted).overall
    assert (overall["rows"], overall["bias"]) == (25, pytest.approx(both["error"].mean()))


def promotions(effect_from_july):
    random, times = np.random.default_rng(0), pd.date_range("2022", "2024", inclusive="left")
    is_on = random.random(len(times)) < 0.3
    effect = np.where(times >= "2023-07", effect_from_july, 0.45) * is_on
    usual = 200 * np.where(times.day_of_week < 5, 1, 0.6) * random.lognormal(0, 0.05, len(times))
    return pd.DataFrame(
        {"t": times, "promo": is_on * 1, "y": random.poisson(usual * np.exp(effect))}
    )


def test_a_changed_effect_turns_the_status_within_two_weeks_and_a_steady_year_does_not():
    settings = ridecast.configure(time="t", target="y", known="promo", horizon="1d")
    fitted = ridecast.fit(promotions(0.45)[:365], settings)
    issues = pd.DataFrame(
        {
            "model_id": ["old", "new"],
            "trained_through": pd.to_datetime(["2022-12-31", "2023-07-14"]),
        }
    ).assign(is_turned_down=False, expected_mae=fitted.calibration(with_future=True).mae)

    def statuses(effect, days, issues=issues[:1]):
        panel = panel_of(promotions(effect), settings)
        rows = backtest_trained(fitted, panel.table).table.assign(issue=0)
        return [judge(rows[rows["time"] <= day], issues, panel).status for day in days]

    assert statuses(0.45, pd.date_range("2023", periods=365)).count("retrain") <= 2
    assert statuses(0, ["2023-06-30", "2023-07-14"]) == ["ok", "retrain"]
    assert statuses(0, ["2023-07-14"], issues) == ["unknown"]
    assert statuses(0, ["2023-07-14"], issues.assign(is_turned_down=[False, True])) == ["retrain"]


def test_a_saved_model_is_backtested_on_the_rows_that_it_has_not_seen(tmp_path):
    table = backtest_trained(model(), checked(ROWS, model().settings)).table
    assert list(table["origin"].unique()) == list(MORNINGS)
    day = ROWS[ROWS["when"].dt.normalize() == MORNINGS[2]].drop(columns=["rides", "queue"])
    live = ridecast.predict(model(), ROWS[ROWS["when"] < MORNINGS[2]], day).table
    np.testing.assert_allclose(table[table["origin"] == MORNINGS[2]]["mean"], live["mean"], 1e-4)
    with pytest.raises(RidecastError, match="no row is left to test the model on"):
        backtest_trained(model(), checked(ROWS[ROWS["when"] < MORNINGS[0]], model().settings))
