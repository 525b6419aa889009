"""The pretrained network's inputs. Saved models name theirs, so one may be added but never changed.

Each feature is a function of a Context that returns named arrays, which broadcast to (groups,
series, leads). A correction is a candidate change to the first forecast, on the values' scale.
A fact describes the series or the lead, and tells the network which corrections to believe.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ridecast.features.context.context import Context, change_over, differences_over
from ridecast.features.context.decomposition import Season
from ridecast.features.context.related import RelatedSeries
from ridecast.features.context.statistics import circular_mean, mean, window_median
from ridecast.features.encoding import Named
from ridecast.features.windows import ratio
from ridecast.nn import Array, Examples
from ridecast.settings.errors import require

AGES = (0, 1, 2, 3, 4, 5, 6, 8, 11, 14, 19, 24, 32, 48, 72, 104, 168, 256, 400, 700, 1500)
WIDTHS = (2, 4, 8, 16, 32, 64, 168)
LIMIT = 6  # spreads, within which a correction is kept smoothly
FARTHEST = 30  # spreads, beyond which a target is clipped


def recent_levels(context: Context) -> Named:
    """The mean in ever longer stretches of the past, with and without the long season."""
    kinds = {"adjusted": context.means, "with long season": context.means_with_long_season}
    levels = {
        f"{kind}, ages {start} to {stop}": means.of_ages(start, stop)
        for kind, means in kinds.items()
        for start, stop in pairwise(AGES)
    }
    levels |= {f"mean of {width}": context.means.of_ages(0, width) for width in (*WIDTHS, 1500)}
    levels |= {f"median of {ages}": one for ages, one in context.medians.items()}
    return {name: level - context.level for name, level in levels.items()}


def raw_values(context: Context) -> Named:
    """The last values, the quartiles of recent ones, and where 0 lies, with no season taken out."""
    values: Named = {f"value at age {age}": context.values[..., age, None] for age in range(3)}
    for ages in (13, 56):
        ordered = np.sort(context.values[..., :ages])  # NaN goes last
        last = np.isfinite(ordered).sum(axis=-1, keepdims=True) - 1
        for quartile in range(5):
            place = (last * quartile + 2) // 4
            values[f"quartile {quartile} of {ages}"] = np.take_along_axis(ordered, place, axis=-1)
    values["decomposed"] = context.decomposed
    values["zero"] = -context.offset.astype(np.float32)
    return {name: value - context.center for name, value in values.items()}


def seasonal_lags(context: Context) -> Named:
    """The latest values at the lead's phase of each season: raw, and with the seasons taken out."""
    lags: Named = {}
    for name, season, count in (("short", context.short, 8), ("long", context.long, 4)):
        ages = season.same_phase(context.leads, count)
        raw = context.values.take(ages, axis=-1) - context.center[..., None]
        adjusted = context.adjusted.take(ages, axis=-1) - context.level[..., None]
        lags |= {f"{name} lag {n + 1}": raw[..., n] for n in range(4)}
        lags |= {f"adjusted {name} lag {n + 1}": adjusted[..., n] for n in range(count)}
        lags[f"{name} change over 3"] = (
            (raw[..., 0] - raw[..., 3]) / 3 * season.cycles_ahead(context.leads)
        )
        lags[f"median {name} lag"] = window_median(raw)[..., 0]
        lags[f"last {name} change"] = (raw[..., 0] - raw[..., 1]) * season.cycles_ahead(
            context.leads
        )
    return lags


def profiles(context: Context) -> Named:
    """Each season's shrunk profile at the lead, and how other estimates of it differ from that."""
    inputs = {}
    for name, season in _seasons(context).items():
        phases = season.phases(context.leads)
        cycles = np.moveaxis(season.by_cycle[..., :12, :].take(phases, axis=-1), -2, -1)
        nearby = circular_mean(season.slow, max(season.period // 48 | 1, 3))
        others = {"fast": season.fast, "slow": season.slow, "smooth": season.smooth, "near": nearby}
        estimates = {kind: profile[..., phases] for kind, profile in others.items()}
        estimates |= {"median": window_median(cycles)[..., 0], "last": cycles[..., 0]}
        for kind, shift in (("earlier", 1), ("later", -1)):
            estimates[kind] = season.fast[..., (phases + shift) % season.period]
        inputs[f"{name} profile"] = used = season.profile[..., phases]
        inputs |= {f"{name} profile, {kind}": one - used for kind, one in estimates.items()}
        for ages in (1, 4, 16):
            unused = mean((season.slow - season.profile)[..., :ages])
            inputs[f"{name} profile left in the last {ages}"] = unused
    return inputs


def trends(context: Context) -> Named:
    """Slopes over several stretches of the past, each carried on to the lead."""
    ahead, means = (context.leads + 1).astype(np.float32), context.means
    inputs = {
        f"slope of {width}": (means.of_ages(0, width) - means.of_ages(width, 2 * width))
        * (ahead / width)
        for width in WIDTHS
    }
    for name, season in _seasons(context).items():
        period, cycles = season.period, season.cycles_ahead(context.leads)
        inputs[f"{name} drift"] = season.drift * (ahead / period)
        stretches = {"step": 1, "quarter": period // 4 + 1, "cycle": period, "cycles": 3 * period}
        for kind, ages in stretches.items():
            inputs[f"{name} change, last {kind}"] = mean(season.changes[..., :ages]) * cycles
    return inputs


def level_shifts(context: Context) -> Named:
    """The level since the likeliest shift in recent stretches, and the step at the last few."""
    inputs = {}
    for name, shift in context.shifts.items():
        inputs[f"level since the {name}"] = shift.level_since - context.level
        inputs[f"size of the {name}"] = shift.size
    steps = context.short.adjusted[..., :36] - context.short.adjusted[..., 1:37]
    inputs["median step"] = window_median(steps) * (context.leads + 1).astype(np.float32)
    return inputs


def clarity_of_shifts(context: Context) -> Named:
    """How well each shift fits, beside a straight line, and how long ago it was."""
    facts = {}
    for name, shift in context.shifts.items():
        facts[f"left by the {name}"] = np.log(shift.unexplained.clip(0, 1) + 0.02)
        facts[f"left by a line, for the {name}"] = np.log(
            shift.unexplained_by_line.clip(0, 1) + 0.02
        )
        facts[f"age of the {name}"] = np.log(shift.age) / 2
    shares = context.shares
    return facts | {
        "share of the last cycle": 2 * shares[1],
        "share of its extension": 2 * shares[2],
    }


def noise(context: Context) -> Named:
    """The logarithm of the sizes of the series' changes, relative to the spread."""
    sizes = {f"change over {lag}": change for lag, change in context.changes.items()}
    sizes |= {f"naive error {at}": error for at, error in enumerate(context.naive_errors)}
    steps = np.abs(context.adjusted[..., :96] - context.adjusted[..., 1:97])
    sizes |= {f"change in the last {ages}": mean(steps[..., :ages]) for ages in (4, 16, 96)}
    sizes["median change"] = window_median(steps)
    for name, season in _seasons(context).items():
        sizes[f"change over a {name} season"] = change_over(context.adjusted, season.period)
        sizes[f"change over two {name} seasons"] = change_over(context.adjusted, 2 * season.period)
        sizes[f"size of the {name} season"] = mean(np.abs(season.slow))
        cycles = season.by_cycle[..., :12, :].take(season.phases(context.leads), axis=-1)
        sizes[f"{name} change at this phase"] = change_over(np.moveaxis(cycles, -2, -1), 1)[..., 0]
        bends = change_over(season.changes, season.period)
        sizes[f"change of the {name} change"] = bends
    sizes["change with the long season"] = change_over(context.short.adjusted, context.short.period)
    return {name: np.log(size / context.spread + 0.02).clip(max=4) for name, size in sizes.items()}


def shape_of_noise(context: Context) -> Named:
    """Whether the noise has spikes, on which side they lie, and whether changes persist."""
    recent = context.adjusted[..., :120]
    bumps = recent[..., 1:-1] - (recent[..., :-2] + recent[..., 2:]) / 2
    variance = mean(bumps * bumps)
    facts = {
        "skewness": np.arcsinh(ratio(mean(bumps * bumps * bumps), variance**1.5)),
        "evenness": 4 * ratio(mean(np.abs(bumps)), np.sqrt(variance)) - 3,
    }
    for lag in (1, 4, 16):
        changes = differences_over(context.adjusted, lag)
        facts[f"share of drift over {lag}"] = 2 * ratio(mean(changes), mean(np.abs(changes)))
    return facts


def seasonal_strengths(context: Context) -> Named:
    """How well each season repeats, and how often it has been seen."""
    facts: Named = {}
    for name, season in _seasons(context).items():
        seen = np.isfinite(season.by_cycle).sum(axis=-2, dtype=np.float32)
        facts[f"{name} period"] = np.log([min(season.period, 400)]) / 2
        facts[f"{name} cycles seen"] = np.log1p(seen[..., season.phases(context.leads)])
        facts[f"{name} overlap"] = season.overlap
        facts[f"{name} smooth strength"] = 2 * season.smooth_strength
        facts[f"{name} rough strength"] = 2 * season.rough_strength
        facts[f"lead in {name} seasons"] = np.log1p(context.leads / season.period).clip(max=5)
    return facts


def zeros_and_gaps(context: Context) -> Named:
    """The shares of zeros, gaps and stock-outs, and how coarse the counts are."""
    history, facts = context.history, {}
    is_gap = np.isnan(history)
    is_zero = np.where(is_gap, np.float32(np.nan), history == 0)
    for ages in (1, 4, 16, 64, 1500):
        facts[f"zeros in the last {ages}"] = 2 * mean(is_zero[..., :ages])
        facts[f"gaps in the last {ages}"] = is_gap[..., :ages].mean(axis=-1, keepdims=True)
    for name, season in _seasons(context).items():
        lags = season.same_phase(context.leads, 4)
        facts[f"zeros at the {name} phase"] = 2 * mean(is_zero.take(lags, axis=-1))[..., 0]
        facts[f"lacks the {name} lag"] = np.isnan(is_zero.take(lags[:, 0], axis=-1)).astype(
            np.float32
        )
    recent = history[..., :64]
    smallest = np.where(recent > 0, recent, np.inf).min(axis=-1, keepdims=True)
    return facts | {
        "stock-outs": np.log1p(context.is_out.sum(axis=-1, keepdims=True)) / 2,
        "length": np.log1p((~is_gap).sum(axis=-1, keepdims=True)) - 4,
        "smallest sale": np.log(smallest / context.unit).clip(-3, 4) / 2,
        "spread": np.log(context.spread).clip(-7) / 2 + 1,
        "lead": np.log1p(context.leads).clip(max=6) - 2,
        "nearness": 2 / (1 + context.leads),
    }


CORRECTIONS = (recent_levels, raw_values, seasonal_lags, profiles, trends, level_shifts)
FACTS = (clarity_of_shifts, noise, shape_of_noise, seasonal_strengths, zeros_and_gaps)


def named_inputs(context: Context) -> Named:
    """Return every input by name. Each broadcasts to (groups, series, leads)."""
    related = RelatedSeries(context)
    corrections = {**feature(context) for feature in CORRECTIONS} | related.corrections()
    variance = context.spread**2
    scaled = {
        name: one / np.sqrt(variance + (one / LIMIT) ** 2) for name, one in corrections.items()
    }
    return scaled | {**feature(context) for feature in FACTS} | related.facts()


def network_inputs(context: Context, names: Sequence[str]) -> Array:
    """Return these inputs as (groups * series * leads, inputs), with 0 for what is unknown."""
    named, inputs = named_inputs(context), np.empty((len(names), *context.center.shape), np.float32)
    require(named.keys() >= set(names), "this model needs inputs of a newer ridecast: upgrade it")
    for row, name in zip(inputs, names, strict=True):
        row[...] = named[name]
    inputs[np.isnan(inputs)] = 0
    return inputs.reshape(len(names), -1).T


def training_examples(context: Context, actual: Array, names: Sequence[str]) -> Examples:
    """Pair the inputs with the actuals at the leads. A series that never varied teaches nothing."""
    targets = context.scaled(actual).clip(-FARTHEST, FARTHEST).astype(np.float32).reshape(-1, 1)
    is_used = context.has_varied.ravel() & ~np.isnan(targets[:, 0])
    return Examples(network_inputs(context, names)[is_used], targets[is_used])


def _seasons(context: Context) -> dict[str, Season]:
    return {"short": context.short, "long": context.long}
