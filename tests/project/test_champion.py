from dataclasses import replace
from functools import cache

import pytest

import ridecast
from ridecast import RidecastError
from ridecast.project.challenge import BacktestSummary, decide
from ridecast.tracking.versions import Versions
from tests.support import Project, configured, demand, run_stages

ROWS = demand(days=45)
BACKTEST = BacktestSummary("the same", mae=10, quantile_loss=3, coverage_80=0.8, baseline_mae=20)


@cache
def model(overrides="", without_last=0, **changes):
    settings = configured(f"experiment=fast train.epochs=1 {overrides}", **changes)
    return ridecast.fit(ROWS[: len(ROWS) - without_last], settings)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"mae": 14}, "the newest data and a sound backtest"),
        ({"mae": 21}, "broken, as its MAE is 21.00, and a baseline's 20.00"),
        ({"mae": 40, "baseline_mae": 80}, "the newest data and a sound backtest"),
        ({"mae": 31, "baseline_mae": 35}, "broken, as its MAE is 31.00, where the champion's was"),
        ({"coverage_80": 0.3}, "broken, as its 80% interval held only 30%"),
    ],
)
def test_the_same_settings_on_newer_data_need_only_a_sound_backtest(changes, reason):
    new = model("data.path=elsewhere.csv backtest.folds=2")
    decision = decide(
        new, replace(BACKTEST, **changes), model(without_last=24), BACKTEST, backtest=None
    )
    assert (decision.is_promoted, reason in decision.reason) == ("sound" in reason, True)


@pytest.mark.parametrize(
    ("changes", "is_promoted"),
    [
        ({}, True),
        ({"mae": 9, "quantile_loss": 2}, True),
        ({"mae": 9, "quantile_loss": 3.1}, False),
        ({"mae": 10.1, "quantile_loss": 2}, False),
        ({"mae": 9, "quantile_loss": 2, "scored_rows": "others"}, False),
    ],
)
def test_other_settings_must_be_no_worse_by_both_measures(changes, is_promoted):
    def backtest(settings):
        assert (settings.seed, settings.backtest.folds, settings.forecast.horizon) == (0, 2, "12h")
        return BACKTEST

    new = model("seed=1 backtest.folds=2", horizon="12h")
    assert decide(new, replace(BACKTEST, **changes), model(), None, backtest)[0] == is_promoted


def test_what_cannot_be_compared_is_turned_down():
    def fail(settings):
        raise RidecastError("no column 'rain'")

    for new, reason in [
        (model(without_last=24), "earlier than the champion's"),
        (model(target="queue", past=()), "it forecasts queue by 1h, and the champion rides by 1h"),
        (model("seed=1"), "no column 'rain'"),
    ]:
        decision = decide(new, BACKTEST, model(), BACKTEST, fail)
        assert (decision.is_promoted, reason in decision.reason) == (False, True)


@pytest.mark.slow
def test_a_bad_model_never_takes_the_champions_place_but_by_hand(tmp_path, capsys):
    good = {"train.epochs": 20, "train.lr": 0.02, "features.draws": 4, "backtest.folds": 1}
    project = Project(run_stages(tmp_path / "own", ROWS[:-48], good, known=("rain",)))

    def aliases():
        return Versions(project.store()).aliases()

    def forecast(options=""):
        printed = project.run(f"ridecast forecast {options}").stdout
        return "turned down" in printed, project.read("outputs/forecast.csv")

    assert aliases() == {"champion": "1", "challenger": "1"}
    ROWS.to_csv(project.root / "data/raw/own.csv", index=False)
    project.run_stages()
    assert aliases() == {"champion": "2", "challenger": "2", "previous": "1"}
    sound = forecast()

    project.commit()
    archive = sorted(project.root.glob("archive/*"))
    printed = project.run("dvc exp run -S train.lr=0.00001 -S train.epochs=1").stdout
    assert aliases() == {"champion": "2", "challenger": "2", "previous": "1"}
    assert len(Versions(project.store()).newest_first()) == 2
    assert sorted(project.root.glob("archive/*")) == archive

    advice = printed.partition("in the workspace: ")[2].splitlines()[0]
    printed = project.run(advice, DVC_ROOT=str(tmp_path), DVC_EXP_NAME="inherited").stdout
    assert "backtest worse than the champion's" in printed
    assert "ridecast champion challenger" in printed
    assert aliases() == {"champion": "2", "challenger": "3", "previous": "1"}
    assert (forecast()[0], forecast("--model @champion")) == (True, sound)
    assert "Turned down, as its settings" in project.run("ridecast champion").stdout

    project.run("ridecast champion challenger")
    assert (aliases()["champion"], forecast()[0]) == ("3", False)
    project.run("ridecast champion previous")
    assert aliases() == {"champion": "2", "challenger": "3", "previous": "3"}
    assert forecast()[0]
    assert "no version '9'" in project.run("ridecast champion 9", succeeds=False).stderr

    ROWS.assign(rides=ROWS["rides"][::-1].to_numpy())[24:].to_csv(project.root / "data/raw/own.csv")
    capsys.readouterr()
    project.run_stages()
    assert "Backtesting the champion's settings on the same folds" in capsys.readouterr().out
