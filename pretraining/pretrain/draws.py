"""The random building blocks of simulated demand, for groups of related series.

Arrays are (groups, series, steps). A setting, such as the size of a season, has one step.
"""

import numpy as np

from ridecast.nn import Array

FACTORS = 3  # the common influences in a group, of which each series follows one
OWN_CHOICE = 0.1  # the chance that a series does not follow its group in having a component


class Draws:
    def __init__(self, random: np.random.Generator, groups: int, series: int, steps: int) -> None:
        self.random, self.groups, self.series, self.steps = random, groups, series, steps
        self.times = np.arange(steps, dtype=np.float32)
        self.variety = self.for_group(0.1, 0.7)  # of the settings within a group
        factors = random.integers(1, FACTORS + 1, (groups, 1))
        self.factor = random.integers(factors, size=(groups, series))
        self.relatedness = self.for_group(-0.2, 1.1)

    def for_group(self, low: float, high: float) -> Array:
        return self.random.uniform(low, high, (self.groups, 1, 1)).astype(np.float32)

    def for_series(self, low: float, high: float) -> Array:
        return self.random.uniform(low, high, (self.groups, self.series, 1)).astype(np.float32)

    def chance(self, probability: float) -> np.ndarray:
        """Switch a component on at random, mostly for a whole group at once."""
        is_own = self.for_series(0, 1) < OWN_CHOICE
        return np.where(is_own, self.for_series(0, 1), self.for_group(0, 1)) < probability

    def size(self, low: float, high: float, chance: float = 1) -> Array:
        """Draw a log-uniform setting for each group and vary it by series. It is 0 if off."""
        logarithm = self.for_group(np.log(low), np.log(high)) + self.variety * self.own(1)
        return np.asarray(np.exp(logarithm) * self.chance(chance))

    def own(self, count: int) -> Array:
        """Draw standard normal values that are independent between the series."""
        return self.random.standard_normal((self.groups, self.series, count), np.float32)

    def normal(self, count: int, closeness: float = 0) -> Array:
        """Draw standard normal values that related series share in part; more with `closeness`."""
        if self.series == 1:
            return self.own(count)
        share = (self.relatedness + self.for_group(-0.3, 0.3) + closeness).clip(0, 0.98)
        common = self.random.standard_normal((self.groups, FACTORS, count), np.float32)
        common = 0.7 * common + 0.7 * self.random.standard_normal(
            (self.groups, 1, count), np.float32
        )
        followed = common[np.arange(self.groups)[:, None], self.factor]
        return np.asarray(np.sqrt(share) * followed + np.sqrt(1 - share) * self.own(count))

    def wander(self, memory: Array, closeness: float = 0, every: int = 1) -> Array:
        """Draw an AR(1) process of variance 1 that forgets in `memory` steps.

        With `every`, it is drawn at that spacing and interpolated, which makes it smooth.
        """
        shocks = self.normal(self.steps // every + 2, closeness)
        path = autoregress(shocks, np.exp(-every / memory))
        if every == 1:
            return path[..., : self.steps]
        before, into = np.divmod(np.arange(self.steps), every)
        share = (into / every).astype(np.float32)
        return np.asarray(path[..., before] * (1 - share) + path[..., before + 1] * share)

    def cycle(self, period: float, roughness: Array, harmonics: int) -> Array:
        """Draw a repeating shape of variance about 1. Harmonic k has the size k ** -`roughness`."""
        numbers = np.arange(1, min(int(period // 2), harmonics) + 1, dtype=np.float32)
        sizes = np.tile(numbers**-roughness, 2)
        sizes /= np.sqrt((sizes**2).sum(axis=-1, keepdims=True) / 2)
        angles = (2 * np.pi / period * numbers[:, None] * self.times).astype(np.float32)
        waves = np.concatenate([np.sin(angles), np.cos(angles)])
        return np.asarray((sizes * self.normal(len(waves), 0.25)) @ waves)

    def spells(self, rate: Array, length: Array | float, closeness: float = 0) -> Array:
        """Draw spells that start at `rate` a step and last about `length` steps.

        Within a spell the value is its strength, which is 1 on average. Elsewhere it is 0.
        """
        count = int(min(self.steps * float(rate.max()) * 1.5 + 2, 150))
        are_shared = self.for_group(0, 1) < self.relatedness + closeness

        def exponential() -> Array:
            own = self.random.exponential(size=(self.groups, self.series, count))
            return np.where(are_shared, own[:, :1], own)

        lengths = np.ceil(length * exponential())
        gaps = exponential() / np.where(are_shared, rate[:, :1], rate).clip(1e-9)
        stops = (gaps + np.where(are_shared, lengths[:, :1], lengths)).cumsum(axis=-1)
        strengths = (0.5 + exponential() / 2) * (rate > 0)
        edges = np.zeros((self.groups, self.series, self.steps + 1))
        group, series, _ = np.indices(stops.shape)
        for places, sign in ((stops - lengths, 1), (stops, -1)):  # counted back from the last step
            np.add.at(
                edges, (group, series, places.clip(0, self.steps).astype(int)), sign * strengths
            )
        return edges.cumsum(axis=-1)[..., -2::-1].round(6).astype(np.float32)


def autoregress(shocks: Array, persistence: Array, lag: int = 1) -> Array:
    """Return x[t] = `persistence` * x[t - lag] + noise, with the variance of the shocks."""
    path = shocks * np.sqrt(1 - persistence**2)
    path[..., :lag] = shocks[..., :lag]
    while lag < path.shape[-1] and persistence.max() > 1e-3:  # each pass doubles the reach
        weights = np.where(persistence > 1e-3, persistence, 0)
        carried = weights * path[..., :-lag]
        path[..., lag:] += carried
        lag, persistence = 2 * lag, persistence**2
    return np.asarray(path)
