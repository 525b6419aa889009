"""Each feature of an hourly covariate whose value is the hour's number. Hour 0 starts a Monday.

The query is for hour 730, at 10:00 on a Wednesday, from an origin at hour 720.
"""

from statistics import fmean

import numpy as np
import pandas as pd
import pytest

from ridecast.features import covariates as features
from ridecast.features.calendar import Calendar
from ridecast.features.covariates import Ranker
from ridecast.features.history_encoding import lead
from ridecast.features.windows import Track
from ridecast.series.grid import Grid
from ridecast.series.queries import Queries

QUERIES = Queries(*np.array([[0], [720], [730], [720]]), np.zeros((1, 1), bool))
CALENDAR = Calendar(Grid(pd.Timestamp("2024-01-01"), pd.Timedelta("1h")), 800, "")
WORKING_DAYS = [706, 682, 610, 586, 562, 538, 514, 442]
EXPECTED = {
    features.latest_changes: [718 - 707.5, 707.5 - 635.5],
    features.known_value: [730, 0],
    features.nearby_values: [-1, -2, -4.5, 1.5, 0],
    features.values_behind_lags: [
        718 - 730,
        707.5 - 730,
        -2.5 * 168,
        fmean(WORKING_DAYS, [0.7**age for age in range(8)]) - 730,
        635.5 - 730,
    ],
}


def values(feature, known_until=744):
    track = Track(np.arange(800.0)[None])
    covariate = features.Covariate(track, CALENDAR, QUERIES, np.array([known_until]))
    return [one.item() for one in feature(covariate).values()]


@pytest.mark.parametrize("feature", features.KNOWN_FEATURES + features.PAST_ONLY_FEATURES)
def test_a_hand_worked_value(feature):
    assert values(feature) == pytest.approx(EXPECTED[feature])


def test_the_last_week_stands_in_for_a_hidden_value():
    assert values(features.known_value, known_until=720) == [635.5, 1]


def test_the_lead():
    assert lead(QUERIES, horizon=40)["lead"] == 0.5


def test_ranks_keep_the_detail_of_rare_rain_and_tame_a_wild_reading():
    rain = pd.Series([0.0] * 999 + [1, 2, 3, 9831])
    ranks = Ranker.fit(rain, np.zeros(len(rain))).apply(pd.Series([0, 1, 2, 1e9, np.nan]))
    np.testing.assert_allclose(ranks, [-2, -1, 0, 2, np.nan])


def test_levels_are_ranked_by_their_effect_and_a_new_one_has_none():
    ranker = Ranker.fit(pd.Series(["sun", "rain"] * 50), np.tile([1.0, -1.0], 50))
    np.testing.assert_allclose(
        ranker.apply(pd.Series(["rain", "sun", "fog", None])), [-2, 2, 0, np.nan]
    )
