import numpy as np
import pandas as pd
import pytest

from ridecast.features.calendar import Calendar
from ridecast.features.covariates import Ranker
from ridecast.features.windows import Track, average, median
from ridecast.series.grid import Grid
from ridecast.settings.errors import RidecastError

NAN = np.nan


def ints(*values):
    return np.array(values)


def test_a_track_reads_nothing_at_its_limit_before_its_start_or_of_another_series():
    track = Track(np.array([[1.0, 2, NAN, 4], [10, 20, 30, 40]]))
    found = track.at(ints(1), ints([-1], [0], [2], [3], [9]), ints(3))
    np.testing.assert_array_equal(found.ravel(), [NAN, 10, 30, NAN, NAN])
    means = track.mean(ints(0, 0, 0, 1), ints(-5, 1, 2, -2), ints(9, 4, 3, 4), ints(4, 3, 4, 1))
    np.testing.assert_allclose(means, [7 / 3, 2, NAN, 10], rtol=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_averages_agree_with_pandas(seed):
    random = np.random.default_rng(seed)
    values = np.where(random.random((6, 200)) < 0.6, NAN, random.normal(size=(6, 200)))
    frame = pd.DataFrame(values)
    np.testing.assert_allclose(median(values), frame.median())
    np.testing.assert_allclose(average(values, 0.5), frame[::-1].ewm(alpha=0.5).mean().iloc[-1])
    np.testing.assert_allclose(
        Track(values).trailing(3), frame.T.rolling(3, 1).mean().T, atol=1e-12
    )


@pytest.mark.parametrize(
    ("country", "day", "known_through", "like", "kind"),
    [
        ("US", "07-11", "07-10", ["06-27", "06-20"], ["07-10", "07-09"]),  # a week after a holiday
        ("US", "07-04", "07-03", ["06-30", "06-23"], ["06-30", "06-29"]),  # the holiday: a Sunday
        ("US", "07-11", "06-25", ["06-20", "06-13"], ["06-25", "06-24"]),  # far ahead
        ("", "07-11", "07-07", ["07-04", "06-27"], ["07-05", "07-04"]),
        ("SA", "07-14", "07-13", ["07-07", "06-30"], ["07-11", "07-10"]),  # Sunday is for work
    ],
)
def test_which_earlier_days_stand_for_a_day(country, day, known_through, like, kind):
    grid = Grid(pd.Timestamp("2024-05-01 13:30"), pd.Timedelta("30min"))
    calendar = Calendar(grid, 5000, country)
    step, limit = (
        ints(grid.position(pd.Timestamp(f"2024-{d} 08:00"))) for d in (day, known_through)
    )
    for find, days in ((calendar.similar_days, like), (calendar.same_type_days, kind)):
        found = grid.times(find(step, limit + 1, 2).ravel())
        assert found.strftime("%m-%d %H:%M").tolist() == [f"{d} 08:00" for d in days]


def test_an_unknown_country_is_named():
    with pytest.raises(RidecastError, match=r"data\.country=US-XX"):
        Calendar(Grid(pd.Timestamp("2024"), pd.Timedelta("1D")), 10, "US-XX")


def test_ranks_keep_the_detail_of_rare_rain_and_tame_a_wild_reading():
    rain = pd.Series([0.0] * 999 + [1, 2, 3, 9831])
    ranks = Ranker.fit(rain, np.zeros(len(rain))).apply(pd.Series([0, 1, 2, 1e9, NAN]))
    np.testing.assert_allclose(ranks, [-2, -1, 0, 2, NAN])


def test_levels_are_ranked_by_their_effect_and_a_new_one_has_none():
    ranker = Ranker.fit(pd.Series(["sun", "rain"] * 50), np.tile([1.0, -1.0], 50))
    np.testing.assert_allclose(
        ranker.apply(pd.Series(["rain", "sun", "fog", None])), [-2, 2, 0, NAN]
    )
