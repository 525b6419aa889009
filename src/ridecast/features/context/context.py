"""Context windows, prepared for the pretrained network: cleaned, scaled and decomposed."""

import numpy as np

from ridecast.features.context.decomposition import Season, Shift
from ridecast.features.context.statistics import RunningMeans, mean, window_median, without_outliers
from ridecast.features.context.stock_outs import find_stock_outs
from ridecast.features.windows import first_there, positive
from ridecast.nn import Array
from ridecast.series.grid import Positions, Seasons

KNEE = 0.25  # the share of a series' level at which the scale turns from linear to logarithmic
MOST_STEPS, FEWEST_STEPS, FEWEST_CYCLES, MOST_CYCLES = 1400, 120, 4, 8
LAGS = (1, 2, 4, 8, 16, 32, 64, 128, 256)  # at which a series' changes are measured
MEDIAN_AGES = (3, 7, 15, 31, 63)
PAIRS = 300  # of values, from which the size of a change is estimated
NO_NOISE = 1e-12
HANDICAP = 1.5  # on the error of continuing the last cycle, against that of the decomposition
DECISIVENESS = 6  # the power of two such errors' ratio that gives their odds
LEAST_SPREAD = 0.05  # of the decomposition's error


def context_length(seasons: Seasons) -> int:
    """Return the number of steps in a window, which is a whole number of long seasons."""
    cycles = min(max(MOST_STEPS // seasons.long, FEWEST_CYCLES), MOST_CYCLES)
    return seasons.long * max(cycles, -(-FEWEST_STEPS // seasons.long))


class Context:
    """Windows of (groups, series, ages), and a first forecast of (groups, series, leads).

    `values` are on an asinh scale, less their mean. The network corrects the first forecast,
    `center`, in units of `spread`, the usual size of a change over that lead.
    """

    def __init__(self, history: Array, seasons: Seasons, leads: Positions) -> None:
        self.leads, self.is_out = leads, find_stock_outs(history, seasons)
        self.history = history = without_outliers(np.where(self.is_out, np.nan, history))
        self.unit = KNEE * first_there(positive(mean(np.abs(history))), 1)
        scaled = np.arcsinh(history / self.unit)
        self.offset = mean(scaled)  # in float64, as a series may move only in its eighth digit
        self.values = (scaled - self.offset).astype(np.float32)

        self.short = Season(self.values, seasons.short)
        self.long = Season(self.short.adjusted, seasons.long)
        self.adjusted = self.long.adjusted  # of both seasons
        self.means, self.means_with_long_season = map(
            RunningMeans, (self.adjusted, self.short.adjusted)
        )
        self.shifts = {
            "recent shift": Shift.of(self.adjusted[..., :24]),
            "older shift": Shift.of(self.adjusted[..., :120]),
            "shift with the long season": Shift.of(self.short.adjusted[..., :48]),
        }
        self.medians = {ages: window_median(self.adjusted[..., :ages]) for ages in MEDIAN_AGES}

        levels = [first_there(self.means.of_ages(0, 256), np.float32(0))]
        for one in reversed(self.medians.values()):  # after a gap, the older values stand in
            levels.insert(0, first_there(one, levels[0]))
        self.level = _by_lead(levels[:-1], MEDIAN_AGES, leads + 3)
        self.changes = {lag: change_over(self.adjusted, lag) for lag in LAGS}
        self.naive_errors = [change_over(self.values, lag) for lag in (1, *seasons)]
        seasonal = sum(one.profile[..., one.phases(leads)] for one in (self.short, self.long))
        self.decomposed = self.level + seasonal

        # A very smooth series is better continued from its last cycles than from its decomposition.
        forecasts, errors = np.array([self._decomposed(), *self._continued()]).swapaxes(0, 1)
        with np.errstate(over="ignore"):
            odds = np.nan_to_num((errors[0] / (errors + NO_NOISE)) ** DECISIVENESS + 0 * forecasts)
        odds[0] = 1
        self.shares = odds.clip(max=1e30) / odds.clip(max=1e30).sum(axis=0)
        self.center = np.nansum(self.shares * forecasts, axis=0)
        self.has_varied = errors[0] > NO_NOISE  # any other series is forecast as a constant
        spread = np.fmax(np.nansum(self.shares * errors, axis=0), errors[0] * LEAST_SPREAD)
        self.spread = np.fmax(spread, np.float32(NO_NOISE))

    def _decomposed(self) -> tuple[Array, Array]:
        """Return the forecast of level and seasons, and the size of its error."""
        rising = np.fmax.accumulate(first_there(list(self.changes.values()), np.float32(0)))
        # The adjusted values are flattered by a profile that was fitted to them. These are not.
        naive = first_there(np.fmin.reduce(self.naive_errors), mean(np.abs(self.values)))
        return self.decomposed, (_by_lead(list(rising), LAGS, self.leads + 1) + naive) / 2

    def _continued(self) -> list[tuple[Array, Array]]:
        """Return two forecasts and their errors: the last short cycle, and that plus its change."""
        short = self.short
        phases, cycles = short.phases(self.leads), short.cycles_ahead(self.leads)
        last, change = self.values[..., phases], short.changes[..., phases]
        repeated = HANDICAP * self.naive_errors[1] * np.sqrt(cycles)
        extended = HANDICAP * change_over(short.changes, short.period) * cycles
        return [(last, repeated), (last + change * cycles, extended)]

    def scaled(self, actual: Array) -> Array:
        """Convert values at the leads to the scale of the network's outputs."""
        return np.asarray(
            (np.arcsinh(actual / self.unit) - self.offset - self.center) / self.spread
        )

    def unscaled(self, outputs: Array) -> Array:
        return np.asarray(np.sinh(outputs * self.spread + self.offset + self.center) * self.unit)


def differences_over(values: Array, lag: int) -> Array:
    """Return the differences between values `lag` steps apart, thinned out in a long window."""
    stride = 1 if values.shape[-1] < 2 * PAIRS else 5  # which divides no season's length
    return values[..., :-lag:stride] - values[..., lag::stride]


def change_over(values: Array, lag: int) -> Array:
    """Return the mean absolute difference between values that are `lag` steps apart."""
    return mean(np.abs(differences_over(values, lag)))


def _by_lead(values: list[Array], knots: tuple[int, ...], places: Positions) -> Array:
    """Interpolate values, one for each knot, on a logarithmic axis."""
    shares = [np.interp(np.log(places), np.log(knots), one) for one in np.eye(len(knots))]
    return np.asarray(np.concatenate(values, axis=-1) @ np.array(shares, np.float32))
