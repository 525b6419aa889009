"""Simulated demand. No real series goes into it.

A series is a sum of components on a logarithmic scale, each present or not by chance, which is
then observed as counts or measurements, with stock-outs and gaps.
"""

from dataclasses import dataclass

import numpy as np

from pretrain.draws import Draws, autoregress
from ridecast.nn import Array
from ridecast.series.grid import Seasons

ONE_STEP = 0.01  # as the length of a spell, which is rounded up


@dataclass(frozen=True)
class Frequency:
    """A length of step, with what is usual for tables of that step."""

    seasons: Seasons
    year: float  # in steps
    horizon: int  # the longest lead to learn
    shortest: int  # history
    share: float  # of the training rows

    @property
    def is_subdaily(self) -> bool:
        return self.year > 366


FREQUENCIES = {
    "15 minutes": Frequency(Seasons(96, 672), 35064, 400, 200, 0.01),
    "30 minutes": Frequency(Seasons(48, 336), 17532, 340, 100, 0.03),
    "hours": Frequency(Seasons(24, 168), 8766, 340, 48, 0.22),
    "4 hours": Frequency(Seasons(6, 42), 2191.5, 90, 24, 0.02),
    "days": Frequency(Seasons(7, 364), 365.25, 200, 8, 0.26),
    "weeks": Frequency(Seasons(1, 52), 52.18, 56, 6, 0.17),
    "fortnights": Frequency(Seasons(1, 26), 26.09, 28, 6, 0.01),
    "months": Frequency(Seasons(1, 12), 12, 24, 5, 0.17),
    "quarters": Frequency(Seasons(1, 4), 4, 12, 5, 0.08),
    "years": Frequency(Seasons(1, 1), 1, 8, 4, 0.03),
}


def simulate(draw: Draws, frequency: Frequency) -> Array:
    """Return (groups, series, steps) of demand as it would be recorded, without gaps."""
    is_smooth = draw.chance(0.15 if frequency.is_subdaily else 0.03)
    noise, daily_size = draw.size(0.015, 0.35 if frequency.year > 12 else 0.2), draw.size(0.08, 1.2)
    if frequency.is_subdaily:  # where the shape of the day mostly dwarfs the noise
        noise = np.where(draw.chance(0.7), daily_size * draw.size(0.03, 0.35), noise)
    rough = irregular(draw, frequency, noise) + events(draw, frequency, noise)
    rough *= np.where(is_smooth, draw.size(0.001, 0.05), 1)
    seasonal = seasons(draw, frequency, noise, daily_size, is_smooth)
    demand = trend(draw, frequency, noise, is_smooth) + seasonal + rough
    # Some series have no pattern at all, and a forecaster must know to leave those alone.
    shocks = draw.own(draw.steps) * noise
    demand = np.where(draw.chance(0.025), shocks.cumsum(axis=-1) / draw.steps**0.4, demand)
    demand = np.where(draw.chance(0.025), shocks, demand)
    return observed(draw, frequency, demand, is_smooth)


def trend(draw: Draws, frequency: Frequency, noise: Array, is_smooth: np.ndarray) -> Array:
    """Steady growth, growth that bends, a random walk, and shifts of the level."""
    year, short = frequency.year, frequency.seasons.short
    growth = draw.size(0.01, 0.2, 0.5) * (0.5 + draw.normal(1)) / year
    unit = 30 * short if frequency.is_subdaily else year  # in which a bend plays out
    bends = draw.wander(unit * draw.size(0.1, 4), every=short) * draw.size(0.01, 0.3, 0.5) / unit
    walk = draw.normal(draw.steps) * noise * draw.size(0.03, 1, 0.6) / short**0.75
    shifts = draw.spells(draw.size(0.7, 8, 0.35) / draw.steps, ONE_STEP, -0.3)
    if 1 < year <= 12:  # contracts, prices and definitions change at the turn of a year
        is_new_year = (draw.times + draw.for_group(0, year) // 1) % year == 0
        shifts += is_new_year * (draw.own(draw.steps) > draw.for_group(0, 2)) * draw.chance(0.15)
    shifts *= draw.own(draw.steps) * (noise * draw.size(1, 5) + draw.size(0.02, 0.3))
    level = (growth + bends + (walk + shifts) * ~is_smooth).cumsum(axis=-1)
    # Booms and slumps, such as a rival's closing or road works, that end again.
    spells = draw.spells(draw.size(0.1, 1, 0.35) / unit, unit * draw.size(0.1, 1))
    level += (
        spells * ~is_smooth * draw.normal(1) * (noise * draw.size(0.7, 3) + draw.size(0.02, 0.2))
    )
    return np.asarray(level - level[..., -1:])


def seasons(
    draw: Draws, frequency: Frequency, noise: Array, daily_size: Array, is_smooth: np.ndarray
) -> Array:
    """The shapes of the day, the week and the year, each of which may change slowly."""
    short, long = frequency.seasons
    total: Array = np.zeros(draw.steps, np.float32)
    if frequency.is_subdaily:
        day = draw.times // short % 7
        is_weekend = (day + draw.for_group(0, 7) // 1) % 7 < 1 + draw.chance(0.85)
        shape = changing_cycle(draw, short, draw.size(0.7, 2.5), 10)
        weekend_shape = draw.cycle(short, draw.size(0.8, 2), 8) * draw.size(0.1, 0.8)
        has_week = np.where(is_smooth, draw.chance(0.3), draw.chance(0.85))
        # The weather makes one day's peak higher than the next's.
        # A smooth series turns slowly from one shape to another.
        swing = draw.wander(short * draw.size(0.7, 6), 0.2, max(short // 3, 1)) * draw.size(
            0.03, 0.3, 0.6
        )
        turning = draw.wander(
            short * draw.size(10, 60), every=short * int(draw.random.integers(5, 31))
        )
        turning = turning * draw.cycle(short, draw.size(0.8, 2.5), 10) * draw.size(0.1, 2)
        shape = np.where(
            is_smooth & draw.chance(0.7), draw.cycle(short, draw.size(1, 2.5), 10), shape
        )
        shape += np.where(
            is_smooth, turning, swing * (shape - shape.min(axis=-1, keepdims=True) / 2)
        )
        weekend = weekend_shape - shape * draw.for_group(0, 0.6) + 0.6 * draw.normal(1, 0.3)
        week = is_weekend * weekend + draw.cycle(long, draw.size(0.3, 1), 30) * draw.size(0.02, 0.3)
        total = daily_size * draw.chance(0.95) * (shape + has_week * week)
    elif short > 1:
        total = changing_cycle(draw, short, draw.size(0.1, 1.5), 3) * draw.size(0.03, 0.6, 0.85)
    if frequency.year > 1:
        total = total + yearly(draw, frequency, noise)
    return total


def yearly(draw: Draws, frequency: Frequency, noise: Array) -> Array:
    """A smooth year, the finer pattern that holidays give it, and a few sharp peaks or dips."""
    year = frequency.year
    size = np.sqrt(noise * 0.1) * draw.size(0.2, 4, 0.75 if year <= 12 else 0.65)
    if frequency.is_subdaily:
        return draw.cycle(year, draw.size(1.5, 3), 3) * size
    roughness = draw.size(0.2, 2) if year <= 12 else draw.size(0.7, 2.5)
    shape = changing_cycle(draw, year, roughness, 26) * size
    if year < 12:
        return shape
    for _ in range(3):
        distance = (draw.times - draw.for_group(0, year)) % year
        width = np.maximum(year * np.exp(draw.for_group(np.log(0.005), np.log(0.15))), 1)
        height = draw.normal(1, 0.5) * (noise * draw.size(0.7, 4) + draw.size(0.01, 0.2))
        shape += (distance < width) * height * draw.chance(0.25)
    return shape


def changing_cycle(draw: Draws, period: float, roughness: Array, harmonics: int) -> Array:
    """A cycle whose size and shape drift over many periods."""
    every = max(round(min(period, 24 * 4)), 1)
    cycle = draw.cycle(period, roughness, harmonics)
    changes = [draw.wander(period * draw.size(4, 60), every=every) for _ in range(2)]
    slope = draw.normal(1) * (draw.times / draw.steps - 1)
    cycle *= np.exp(draw.size(0.03, 0.3, 0.6) * changes[0] + draw.size(0.05, 0.4, 0.4) * slope)
    other = draw.cycle(period, roughness * 0.7, harmonics)
    return cycle + other * (
        changes[1] * draw.size(0.03, 0.5, 0.5) + slope * draw.size(0.05, 0.5, 0.3)
    )


def irregular(draw: Draws, frequency: Frequency, noise: Array) -> Array:
    """White noise, and swings that last for hours, days or seasons, as weather and fashion do."""
    short, long = frequency.seasons
    white = draw.normal(draw.steps, -0.25) * np.exp(draw.size(0.1, 0.5, 0.5) * draw.own(draw.steps))
    white *= np.where(draw.chance(0.45 if frequency.is_subdaily else 0.1), draw.size(0.02, 0.4), 1)
    quick = draw.wander(draw.size(0.6, 3 + short), 0.1)
    if frequency.is_subdaily:  # which is smooth from hour to hour
        quick = autoregress(quick, draw.for_group(0, 0.8))
    total = white + quick * draw.size(0.3, 2, 0.85 if short > 1 else 0.5)
    slow = draw.wander(draw.size(2 + short, 12 + long), 0.15)
    total += slow * draw.size(0.3, 3, 0.55 if frequency.is_subdaily else 0.7)
    for period in {short, long} - {1, 364}:  # an unusual morning tends to recur tomorrow
        shocks = autoregress(
            draw.normal(draw.steps), draw.for_group(0, 0.95 if period > 20 else 0.4)
        )
        echo = autoregress(shocks, draw.for_group(0.3, 0.98), period)
        total += echo * draw.size(0.2, 1.5, 0.6 if frequency.is_subdaily else 0.25)
    if frequency.is_subdaily:
        days = draw.normal(draw.steps // short + 1, 0.2).repeat(short, axis=-1)[..., : draw.steps]
        total += days * draw.size(0.1, 1, 0.4)
    volatility = np.exp(draw.wander(draw.size(5, 200), every=4) * draw.size(0.1, 0.5, 0.35))
    return np.asarray(total * volatility * noise)


def events(draw: Draws, frequency: Frequency, noise: Array) -> Array:
    """Promotions, slumps such as holidays and storms, and outliers of one step."""
    day = frequency.seasons.short if frequency.is_subdaily else 1
    longest = 10 if frequency.seasons.short == 7 else 1.5
    often = 1 if frequency.year > 12 else 0.4
    rate, length = draw.size(0.005, 0.15, 0.3 * often) / day, day * draw.size(0.3, longest)
    total = draw.spells(rate / np.sqrt(1 + length / day), length, -0.3) * draw.size(0.15, 1.5)
    rate, length = draw.size(0.005, 0.08, 0.45 * often) / day, day * draw.size(0.3, 1.5)
    total -= draw.spells(rate, length, 0.3) * (noise * draw.size(1, 4) + draw.size(0.03, 0.5))
    outliers = draw.spells(draw.size(0.002, 0.03, 0.3), ONE_STEP, -0.5)
    return np.asarray(total + outliers * draw.own(draw.steps) * noise * draw.size(2, 12))


def observed(draw: Draws, frequency: Frequency, demand: Array, is_smooth: np.ndarray) -> Array:
    """Turn the components' sum into counts or measurements, with closed times and stock-outs."""
    short, long = frequency.seasons
    is_additive = draw.chance(0.25) | (is_smooth & draw.chance(0.5))
    rate = np.where(is_additive, 1 + demand, np.exp(demand.clip(-8, 6)))
    rate = np.where(draw.chance(0.15) & is_additive, rate - draw.for_group(0, 1.2), rate.clip(0))

    period = short if short > 1 else long
    is_closed = (draw.times + draw.for_group(0, period)) % period < period * draw.for_group(
        0.1, 0.55
    )
    rate *= ~(is_closed & draw.chance(0.1 if short > 1 else 0.02) & (period > 1))
    outages = draw.spells(draw.size(0.5, 8, 0.15) / draw.steps, draw.size(1, 15) * short**0.7, -0.5)
    has_ended = draw.times > draw.steps * draw.for_series(0.6, 25)
    has_begun = draw.times > draw.steps * draw.for_series(-15, 1)
    rate *= ((outages == 0) & ~has_ended & has_begun) | is_smooth

    volume = np.exp(draw.for_group(np.log(0.2), np.log(2000)) + 2 * draw.variety * draw.own(1))
    is_count = draw.chance(0.55) & ~is_smooth & (rate.min(axis=-1, keepdims=True) >= 0)
    values = (rate * volume).astype(float)
    rows = is_count[..., 0]
    lumps = np.exp(draw.size(0.2, 0.9, 0.3)[rows] * draw.own(draw.steps)[rows])
    values[rows] = draw.random.poisson(
        values[rows].clip(0, 1e9) * np.where(volume[rows] < 20, lumps, 1)
    )
    digit = volume * draw.size(0.0005, 0.01)
    is_rounded = draw.chance(0.4) & ~is_count
    return np.asarray(np.where(is_rounded, (values / digit).round() * digit, values))


def with_gaps(draw: Draws, frequency: Frequency, history: Array) -> Array:
    """Blank what a table would lack: the time before a series began, and unrecorded steps.

    `history` has the newest step first.
    """
    ages, longest = np.arange(history.shape[-1]), history.shape[-1]
    is_short = draw.for_group(0, 1) < 0.25
    usual = draw.for_group(0.12, 1.2) * (longest if frequency.year > 1 else 40)
    length = np.exp(draw.for_group(np.log(frequency.shortest), np.log(longest / 2)))
    length = np.where(is_short, length, usual)
    is_late = draw.for_series(0, 1) < draw.for_group(-0.3, 0.3)
    length = np.where(is_late, length * draw.for_series(0, 1) ** 2, length)
    gaps = draw.spells(
        draw.size(1, 30, 0.25) / draw.steps, draw.size(0.3, 3 * frequency.seasons.short)
    )
    short = frequency.seasons.short
    is_closed = (ages + draw.for_group(0, short)) % short < short * draw.for_group(0.1, 0.5)
    is_gap = (gaps[..., :longest] > 0) | (is_closed & draw.chance(0.05) & (short > 1))
    return np.where(is_gap | (ages > length), np.nan, history)
