"""The plots and summaries of models, forecasts and backtests."""

import io
from functools import cache

import numpy as np
import pandas as pd
import pytest

import ridecast
from ridecast.forecasting.result_files import load_result, result_files
from ridecast.system.files import write_files
from tests.support import configured, demand

ODD = r"<i>$\frac{$"
NAIVE = "forecast.models=seasonal_naive forecast.total=true backtest.folds=1 backtest.fold=20d"
ROWS = demand(50, stations=5).replace({"s4": ODD}).rename(columns={"rides": f"{ODD} rides"})
ROWS = ROWS[(ROWS["station"] != "s1") | (ROWS["when"].dt.date.astype(str) != "2024-02-27")]
SETTINGS = configured(NAIVE, target=f"{ODD} rides")


@cache
def forecast():
    return ridecast.predict(ridecast.fit(ROWS, SETTINGS), ROWS)


@cache
def backtest():
    return ridecast.backtest(ROWS, SETTINGS, compare={f"_{ODD}": lambda _, future: future["rain"]})


def drawn(figure):
    figure.savefig(io.BytesIO())  # which fails on a broken formula
    return {axes.get_title("left"): axes for axes in figure.axes}


def lines(axes):
    return [pd.Series(line.get_ydata(), line.get_xdata()) for line in axes.lines]


def test_a_forecasts_plot_has_its_numbers_after_the_history():
    panels = drawn(figure := forecast().plot())
    assert list(panels) == ["total", ODD, "s3", "s2"]
    assert "4 of 6" in figure.get_supxlabel()
    rows = forecast().table.query("series == 's3'")
    actual, median = (line.dropna() for line in lines(panels["s3"]))
    assert list(actual) == list(ROWS.query("station == 's3'")[f"{ODD} rides"][-168:])
    assert median.to_dict() == rows.set_index("time")["forecast"].to_dict()
    for band, level in zip(panels["s3"].collections, (95, 80), strict=True):
        edges = set(band.get_paths()[0].vertices[:, 1])
        assert edges == {*rows[f"lower_{level}"], *rows[f"upper_{level}"]}
    assert panels["s3"].get_ylabel() == f"{ODD} rides"


def test_a_gap_breaks_the_line_of_its_series_and_of_their_total():
    panels = drawn(forecast().plot(["s1", "total"]))
    for axes in panels.values():
        assert lines(axes)[0]["2024-02-26 23:00":"2024-02-28 00:00"].isna().tolist() == [0, 1, 0]
    last = ROWS.groupby("when")[f"{ODD} rides"].sum().iloc[-1]
    assert lines(panels["total"])[0].dropna().iloc[-1] == last


def test_one_step_is_a_dot_with_bars_on_the_local_clock():
    rows = demand(30)[["when", "rides"]]
    options = {"timezone": "Asia/Seoul", "overrides": ["forecast.models=last_value"]}
    (axes,) = drawn(ridecast.forecast(rows, 1, **options).plot()).values()
    assert list(lines(axes)[1].dropna().index) == [pd.Timestamp("2024-03-01")]
    assert (axes.lines[1].get_marker(), len(axes.collections)) == ("o", 4)
    assert axes.get_xlabel() == "time in Asia/Seoul"


def test_a_backtests_plot_shows_a_period_and_the_users_model():
    (axes,) = drawn(figure := backtest().plot("s0")).values()
    assert [len(line.dropna()) for line in lines(axes)] == [336] * 3
    assert figure.legends[0].texts[-1].get_text() == f"_{ODD}"
    (axes,) = backtest().plot("s0", start="2024-02-09", end="2024-02-11").axes
    assert [len(line.dropna()) for line in lines(axes)] == [72, 48, 48]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"series": "Total"}, "did you mean 'total'"),
        ({"series": "north"}, "there are .*'s0', 's1'"),
        ({"series": []}, "1 to 24"),
        ({"start": "2025"}, "they run from 2024-02-10"),
        ({"start": "soon"}, "times such as"),
    ],
)
def test_a_plot_says_what_there_is_to_choose(options, message):
    with pytest.raises(ridecast.RidecastError, match=message):
        backtest().plot(**options)


def test_summaries_escape_the_users_text_and_give_the_scores():
    for result in (forecast().model, forecast(), backtest()):
        html = result._repr_html_()
        assert "<i>" not in html
        assert "&lt;i&gt;" in html
        assert len(repr(result)) < 500
    gain = backtest().scores["with_future"]["gain_over"][f"_{ODD}"]["mae"]
    assert f"{gain:.0%} less error (too few" in repr(backtest()).splitlines()[-1]


def test_summaries_stay_short_with_many_series():
    index = pd.MultiIndex.from_product([range(1000), pd.date_range("2024", periods=30)])
    rows = index.to_frame(index=False, name=["unique_id", "ds"])
    rows["y"] = np.random.default_rng(0).poisson(20, len(rows))
    many = ridecast.forecast(rows, "3d", overrides=["forecast.models=last_value"])
    assert "1,000 series" in repr(many)
    assert len(many._repr_html_()) + len(many.model._repr_html_()) < 6000


@pytest.mark.parametrize("make", [forecast, backtest])
def test_a_stored_result_still_shows_and_plots(make, tmp_path):
    write_files(tmp_path, result_files(result := make()))
    stored = load_result(type(result), tmp_path)
    assert stored._repr_html_() == result._repr_html_()
    own, other = (lines(one.plot("s0").axes[0])[-1].dropna() for one in (stored, result))
    assert own.equals(other)
