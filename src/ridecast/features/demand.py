"""The target's history, and what can be derived from it at each step without looking past it.

Values are compared on an asinh scale. That is a logarithm for busy steps, so that growth and
weather act as factors, and a straight line through zero, so that zeros and negatives need no case.
Levels stay in float64, as a series may move only in its eighth digit. Their differences need not.

A step's profile is the median of that time on the last similar days. Its anomaly is how far the
target lay above that profile, on the asinh scale.
"""

import numpy as np
import pandas as pd

from ridecast.features.calendar import Calendar
from ridecast.features.windows import Track, median, positive
from ridecast.nn import Array

KNEE = 0.1  # the share of a series' level at which the scale turns from linear to logarithmic
LEVEL_DAYS = 28
PROFILE_DAYS = 6
MOST_DAYS_BACK = 400  # from a cut-off, at which any input reads the profile
SPIKE = 10  # times the largest value of the week before


class Demand:
    def __init__(
        self, target: Array, calendar: Calendar, typical_level: float, since: int = 0
    ) -> None:
        """Prepare the history for cut-offs from the step `since` on."""
        self.calendar, self.typical_level = calendar, typical_level
        days = calendar.grid.steps_in
        target = _without_spikes(target, days(7))
        self.value, self.size = Track(target), Track(np.abs(target))
        self.shape = Track(target / positive(self.size.trailing(days(7))))

        first = max(since - days(MOST_DAYS_BACK), 0)
        steps, profile = np.arange(first, target.shape[1]), np.full(target.shape, np.nan)
        earlier = calendar.similar_days(steps, steps, PROFILE_DAYS)
        for one in range(len(target)):
            profile[one, first:] = median(self.value.at(np.array(one), earlier, steps))
        lacks_one = np.isnan(target + profile)
        self.actual = Track(np.where(lacks_one, np.nan, target))
        self.expected = Track(np.where(lacks_one, np.nan, profile))

        unit = KNEE * positive(self.size.trailing(days(LEVEL_DAYS)))
        scaled = np.arcsinh(target / unit)
        # A logarithm but for small values, and so nearly free of the unit, which changes over time.
        self.logs = scaled + np.log(unit / typical_level)
        self.anomaly = Track((scaled - np.arcsinh(profile / unit)).astype(np.float32))
        self.smooth_anomaly = Track(self.anomaly.trailing(days(1 / 6)))
        self.volatility = Track(np.abs(self.anomaly.values))
        most = 2 * self.volatility.trailing(days(LEVEL_DAYS))
        self.capped_anomaly = Track(self.anomaly.values.clip(-most, most))


def _without_spikes(target: Array, week: int) -> Array:
    """Cap each value at 10 times the largest absolute value of the preceding week."""
    largest = pd.DataFrame(np.abs(target).T).ffill().rolling(week, min_periods=week // 7).max()
    most = SPIKE * positive(largest.shift().to_numpy().T)
    return np.where(np.abs(target) > most, np.sign(target) * most, target)
