from functools import cache

import numpy as np
import pandas as pd
import pytest
lazy from mlflow.pyfunc import load_model

import ridecast
from tests.forecasting.test_quantities import forecast, random, settings, table
from tests.support import Project, run_stages

KEYS = {"series": ["store", "item"]}
GROUPS = "forecast.groups=[store,brand,store+brand]", "forecast.total=true"


def shops():
    rows = table(random().poisson(np.tile([2, 4, 40, 60], 3)[:, None], (12, 200)))
    number = rows.pop("s").str[1:].astype(int)
    brands = np.where(number % 4 < 2, "=Cheap", "Dear")
    return rows.assign(store=(number // 4).map("00{}".format), item=number % 4, brand=brands)


@cache
def model():
    return ridecast.fit(shops(), settings("7d", *GROUPS, **KEYS))


def test_crossed_and_nested_groups_add_up_exactly():
    found = ridecast.predict(model(), shops())
    assert list(found.table)[-4:] == ["mean", "store", "item", "brand"]
    for rows, time in ((found.table, "time"), (found.totals, "start")):
        items, means = rows.dropna(subset="item"), rows.set_index(["series", time])["mean"]
        assert rows["series"].nunique() == 12 + 3 + 2 + 6 + 1
        for name, members in {
            "total": items,
            "store=001": items.query("store == '001'"),
            "brand=Dear": items.query("brand == 'Dear'"),
            "store=002, brand==Cheap": items.query("store == '002' and brand == '=Cheap'"),
        }.items():
            assert means[name].tolist() == pytest.approx(
                members.groupby(time)["mean"].sum().tolist()
            )
    assert found.totals.set_index("series")["mean"]["brand=Dear"] == pytest.approx(2100, rel=0.05)


def test_a_file_and_a_saved_model_give_the_same(tmp_path):
    expected = ridecast.predict(model(), shops())
    shops().to_csv(tmp_path / "shops.csv", index=False)
    ridecast.save(model(), tmp_path / "model")
    rows = ridecast.read(tmp_path / "shops.csv", model().settings)
    found = ridecast.predict(ridecast.load(tmp_path / "model"), pd.concat([rows[:99], rows[99:]]))
    pd.testing.assert_frame_equal(found.totals, expected.totals)


def test_groups_through_the_stages_and_the_served_model(tmp_path):
    params = {"forecast.groups": ["brand"], "forecast.quantiles": [0.9], "backtest.folds": 1}
    params["forecast.models"] = ["network", "pretrained"]
    root = run_stages(tmp_path / "p", shops(), params, target=("y",), series=("store", "item"))
    served = load_model(root / "models/final").predict(shops(), {"totals": True})
    written = pd.read_csv(root / "reports/totals.csv")
    assert written["quantile_0.9"].tolist() == served["quantile_0.9"].tolist()
    assert written["brand"].tolist()[-2:] == ["'=Cheap", "Dear"]
    assert b"by brand, totals" in Project(root).read("reports/report.html")
    assert len(pd.read_csv(root / "reports/backtest_totals.csv")) == 14 * 6


def test_a_backtest_scores_every_level():
    result = ridecast.backtest(shops(), settings("7d", *GROUPS, "backtest.folds=1", **KEYS))
    levels = result.scores["with_future"]["levels"]
    assert list(levels) == ["series", "by store", "by brand", "by store+brand", "total"]
    brands = result.totals[result.totals["series"].str.startswith("brand=")]
    assert brands["actual"].sum() == result.table.dropna(subset="item")["actual"].sum()
    scores, misses = levels["by brand"]["totals"], brands["mean"] - brands["actual"]
    assert (scores["rows"], scores["mean_bias"]) == (4, pytest.approx(misses.mean()))


def test_a_new_item_starts_from_its_group():
    rows = shops()
    new = {"t": rows["t"].max(), "store": "000", "item": [8, 9], "brand": ["=Cheap", "Dear"]}
    found = ridecast.predict(model(), pd.concat([rows, pd.DataFrame(new)])).table
    means = found.groupby("item")["mean"].mean()
    assert means[["8", "9"]].tolist() == pytest.approx([3, 50], rel=0.15)
    total = ridecast.predict(model(), pd.concat([rows, pd.DataFrame(new)])).totals.query(
        "item == '9'"
    )
    assert total["lower_80"].item() < 7 * 40 < 7 * 60 < total["upper_80"].item()


@pytest.mark.parametrize("missing", [slice(-10, None), slice(-3)])
def test_a_large_member_that_has_just_ended_or_begun_does_not_move_the_others(missing):
    values = random().poisson([[50], [50], [300]], (3, 300)).astype(float)
    values[2, missing] = np.nan
    found = forecast(table(values).dropna(), "7d", "forecast.total=true").totals
    assert found["mean"][:2].tolist() == pytest.approx([350, 350], rel=0.08)


def test_members_that_nearly_cancel_are_not_scaled_by_their_small_sum():
    values = random().normal([[100], [-97], [2]], [[5], [5], [0.01]], (3, 300))
    found = forecast(table(values), "7d", "forecast.total=true").totals
    assert found["mean"][:3].tolist() == pytest.approx([700, -679, 14], rel=0.03)


def test_a_season_that_noise_hides_in_each_member_shows_in_their_sum():
    rates = 0.4 * (1 + 0.8 * np.sin(2 * np.pi * np.arange(48 + 6) / 12))
    rows = table(random().poisson(rates[:48], (200, 48)), "MS")

    def error(*overrides):
        found = forecast(rows, "6mo", *overrides, total=True).table.query("series == 'total'")
        return np.abs(found["mean"] - 200 * rates[48:]).mean()

    assert error("forecast.total=true") < 0.8 * error()


def test_a_label_whose_name_is_taken_gets_a_prefix():
    rows = table(np.ones((2, 60))).assign(origin="Italy")
    found = forecast(rows, "1d", "forecast.groups=origin").table
    assert found[["series", "key_origin"]].to_numpy().tolist()[-1] == ["origin=Italy", "Italy"]


def test_a_series_in_two_groups_is_refused():
    rows = shops()
    rows.loc[600, "brand"] = "Other"
    with pytest.raises(ridecast.RidecastError, match="row 600, column 'brand': 'Other' is not"):
        ridecast.fit(rows, model().settings)
