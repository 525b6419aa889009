"""Each feature on a daily series whose value is the day's number. Day 0 is a Monday.

The query is for day 400, a Tuesday, with all earlier days known. The last 28 days average 385.5, so
the unit is 38.55. A day's profile, the median of the six weeks before, lies 24.5 below it.
"""

from math import asinh, exp
from statistics import fmean

import numpy as np
import pandas as pd
import pytest

from ridecast.features import lags as features
from ridecast.features.calendar import Calendar
from ridecast.features.demand import Demand
from ridecast.features.regression import RegressionFit
from ridecast.features.windows import Track
from ridecast.series.grid import Grid
from ridecast.series.queries import Queries

UNIT = 38.55
TUESDAYS = [393, 386, 379, 372, 365, 358, 351, 344, 337, 330, 323, 316]
WORKING_DAYS = [399, 396, 395, 394, 393, 392, 389, 388, 387, 386, 385, 382, 381, 380]
LAST_WEEK = [399, 398, 397, 396, 395, 394, 393]


def ramp(step=400):
    days = np.arange(410.0)[None]  # with a future, which no feature may read
    calendar = Calendar(Grid(pd.Timestamp("2024-01-01"), pd.Timedelta("1D")), 410, "")
    queries = Queries(*np.array([[0], [400], [step], [400]]), np.zeros((1, 0), bool))
    fits = {"fit": RegressionFit(np.array([3.0]), Track(days / 1000))}
    return features.Lags(Demand(days, calendar, UNIT), queries, fits)


def scaled(value):
    return asinh(value / UNIT)


def between(one, other):
    return (scaled(one) + scaled(other)) / 2


def anomaly(day):
    unit = (day - 13.5) / 10  # each day's own
    return asinh(day / unit) - asinh((day - 24.5) / unit)


def above_profile(mean):
    return scaled(mean) - scaled(mean - 24.5)


def fading(values, decay):
    return fmean(values := list(values), [decay**age for age in range(len(values))])


def around_this_time(days):
    return [anomaly(days[3]), fading(map(anomaly, days), 0.6), anomaly(days[2])]


EXPECTED = {
    features.similar_day_averages: [
        between(386, 379),
        between(372, 365),
        fading(map(scaled, TUESDAYS), 0.7),
    ],
    features.same_type_averages: [between(389, 388), fading(map(scaled, WORKING_DAYS), 0.7)],
    # A day's ratio to its week's mean is day / (day - 3).
    features.weekly_shape: [
        scaled((309 / 306 + 302 / 299) / 2 * 396),
        scaled((309 / 306 + 302 / 299) / 2 * 385.5),
        scaled((372 / 369 + 365 / 362) / 2 * 392.5),
    ],
    features.regression_estimates: [3, 3.3825, 3.3955],
    features.single_days: list(map(scaled, [399, 398, 393, 386, 379, 399, 396])),
    features.short_averages: [fmean(map(scaled, LAST_WEEK)), scaled(396), scaled(395)],
    features.extremes: [scaled(393), scaled(399), scaled(372)],
    features.last_value: [scaled(399)],
    features.recent_anomalies: list(map(above_profile, [399, 398.5, 398, 396, 392.5, 399, 399])),
    features.capped_anomalies: [fmean(map(anomaly, range(400 - n, 400))) for n in (1, 3, 7, 14)],
    features.volatility: [fmean(map(anomaly, range(400 - n, 400))) for n in (2, 14)],
    features.time_of_day_anomalies: around_this_time(LAST_WEEK)
    + around_this_time(WORKING_DAYS[:7]),
    features.similar_day_spread: [
        fmean(abs(scaled(day) - between(372, 365)) for day in TUESDAYS[:8])
    ],
    features.level_changes: [scaled(mean) - scaled(385.5) for mean in (399, 396, 392.5, 371.5)],
    # Days 36 and 35 had only five weeks before them.
    features.last_year_anomalies: [scaled(36) - scaled(15)] * 2 + [scaled(35) - scaled(14)] * 2,
    features.last_year_season: [scaled(35.5) - scaled(21.5), scaled(32) - scaled(14)],
    features.regression_errors: [0.399, 0.399, 0.399, 0.398, 0.3985],
    features.freshness: [1, 0, 0],
}


@pytest.mark.parametrize("feature", EXPECTED, ids=lambda feature: feature.__name__)
def test_a_hand_worked_value(feature):
    found = [values.item() for values in feature(ramp()).values()]
    assert found == pytest.approx(EXPECTED[feature], rel=1e-5)


def test_every_feature_has_one():
    used = {*features.STEADY_ESTIMATES, *features.NOISY_ESTIMATES, *features.DEVIATIONS}
    assert used <= set(EXPECTED)


def test_recent_news_fades_with_the_lead():
    later = ramp(step=404)
    fading_news = list(features.recent_anomalies(later).values())[-2:]
    assert np.ravel(fading_news) == pytest.approx([above_profile(399) * exp(-2)] * 2)
    assert features.freshness(later)["nearness of the last value"] == pytest.approx(exp(-2))


def test_one_wild_step_is_capped_at_twice_the_usual_anomaly():
    values = np.where(np.arange(100) == 99, 500.0, 100)[None]
    calendar = Calendar(Grid(pd.Timestamp("2024-01-01"), pd.Timedelta("1D")), 100, "")
    demand = Demand(values, calendar, 100)
    assert demand.capped_anomaly.values[0, 99] == pytest.approx(demand.anomaly.values[0, 99] / 14)


def test_estimates_enter_as_differences_from_the_mean_of_the_steady_ones():
    usual, deviations = features.usual_and_deviations(ramp())
    assert usual == pytest.approx(fmean([*EXPECTED[one] for one in features.STEADY_ESTIMATES]))
    assert deviations["last value"] == pytest.approx(scaled(399) - usual)
    assert deviations["level of 7 days"] == pytest.approx(scaled(396) - scaled(385.5))
