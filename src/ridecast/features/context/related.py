"""What the other series of a group say about one: their seasons, trends and latest moves."""

import numpy as np

from ridecast.features.context.context import NO_NOISE, Context
from ridecast.features.context.statistics import mean, sums_and_counts
from ridecast.features.encoding import Named
from ridecast.features.windows import first_there, ratio
from ridecast.nn import Array

MOST_RELATED = 64  # series in a group
AGES_COMPARED = 400


class RelatedSeries:
    """Averages the other series in two ways: all of them, and those that move like this one."""

    def __init__(self, context: Context) -> None:
        self.context = context
        moves, is_there = sums_and_counts(context.long.detrended[..., :AGES_COMPARED])
        others = 1 - np.eye(moves.shape[1], dtype=np.float32)
        products, squares = moves @ moves.mT, (moves * moves) @ is_there.mT + NO_NOISE**2
        self.correlations = products / (np.sqrt(squares) * np.sqrt(squares.mT)) * others
        self.slopes = (products / squares.mT).clip(0, 3)  # of each row's series on each column's

        noise = first_there(context.changes[1], np.float32(np.inf))
        precision = 1 / (noise + first_there(mean(context.changes[1].mT), 1) + NO_NOISE) ** 2
        self.all = others * precision.mT
        self.similar = self.correlations.clip(0) ** 3

    def corrections(self) -> Named:
        context, long, short = self.context, self.context.long, self.context.short
        phases, usual = long.phases(context.leads), context.means.of_ages(0, 64)
        own = {
            "short profile": short.slow[..., short.phases(context.leads)],
            "long profile": long.slow[..., phases],
            "smooth long profile": long.smooth[..., phases],
            "last long cycle": long.by_cycle[..., 0, phases],
            "drift": long.drift * ((context.leads + 1) / long.period).astype(np.float32),
            "last long change": mean(long.changes[..., : long.period]),
        }
        for ages in (1, 4, 16):
            own[f"long profile of the last {ages}"] = mean(long.slow[..., :ages])
            own[f"level of the last {ages}"] = context.means.of_ages(0, ages) - usual
        inputs = {}
        for name, values in own.items():
            inputs[f"all others' {name}"] = _pooled(values, self.all, 1)
            inputs[f"similar others' {name}"] = _pooled(values, self.similar, self.slopes)
        return inputs

    def facts(self) -> Named:
        long, present = self.context.long, (self.all > 0).astype(np.float32)
        pooled = _pooled(long.slow, self.all, 1)
        agreement, own, other = (
            mean(one + 0 * pooled * long.slow)
            for one in (pooled * long.slow, long.slow**2, pooled**2)
        )

        def average(values: Array, weights: Array) -> Array:
            return ratio(*(one.sum(axis=-1, keepdims=True) for one in (values * weights, weights)))

        return {
            "others": np.log1p(present.sum(axis=-1, keepdims=True)) / 2,
            "correlation with all others": 3 * average(self.correlations, present),
            "correlation with similar others": 2 * average(self.correlations, self.similar),
            "correlation of long profiles": 2 * ratio(agreement, np.sqrt(own) * np.sqrt(other)),
            "slope on the others' long profile": ratio(agreement, other).clip(-1, 3),
            "others' smooth strength": 2 * _pooled(long.smooth_strength, self.all, 1),
            "others' rough strength": 2 * _pooled(long.rough_strength, self.all, 1),
        }


def _pooled(values: Array, weights: Array, slopes: Array | int) -> Array:
    """Average (groups, series, any) values over the series, by (groups, series, series) weights."""
    sums, counts = sums_and_counts(values)
    return ratio((weights * slopes) @ sums, weights @ counts)
