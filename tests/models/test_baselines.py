import numpy as np
import pytest

import ridecast
from ridecast.models.baselines import SeasonalNaive, baselines_for
from ridecast.models.protocol import FitContext
from tests.support import one_series, panel_of


@pytest.mark.parametrize(
    ("step", "horizon", "season", "name"),
    [
        ("h", "24h", 24, "yesterday's value"),
        ("h", "24h", 168, "last week's value"),
        ("h", "24h", 1, "the last value"),
        ("D", "7d", 364, "last year's value"),
        ("MS", "3mo", 12, "last year's value"),
    ],
)
def test_the_season_is_found_in_the_data(step, horizon, season, name):
    random = np.random.default_rng(0)
    y = np.resize(random.normal(0, 50, season), 1000) + random.normal(size=1000).cumsum()
    rows, chosen = one_series(step, y, horizon)
    found = SeasonalNaive.fit(panel_of(rows, chosen), FitContext(chosen))
    assert (found.season, found.description) == (season, name)


def test_the_baselines_suit_the_table_and_the_gain_is_over_the_best():
    rows, chosen = one_series("MS", np.arange(48.0), "1mo", "forecast.models=last_year")
    scores = ridecast.backtest(rows, chosen).scores
    assert (scores["last_value"]["mae"], scores["last_year"]["mae"]) == (1, 12)
    assert scores["with_future"]["gain_over"][scores["best_baseline"]]["mae"] == -11
    assert "weekly_profile" not in scores
    kinds = [one.kind for one in baselines_for(panel_of(*one_series("D", np.arange(300.0), "7d")))]
    assert kinds == ["seasonal_naive", "weekly_profile", "last_value"]
