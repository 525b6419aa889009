"""Training examples: simulated demand, cut at an origin and encoded as a user's table would be."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from pretrain.draws import Draws
from pretrain.simulator import FREQUENCIES, Frequency, simulate, with_gaps
from ridecast.features.context.context import Context, context_length
from ridecast.features.context.inputs import named_inputs, training_examples
from ridecast.features.context.related import MOST_RELATED
from ridecast.nn import Examples
from ridecast.series.grid import Positions
from ridecast.system.threads import one_thread

ROWS_AT_ONCE = 1536  # at each origin
ORIGINS = 3
GROUP_SIZES = (1, 1, 1, 2, 4, 8, 8, 16, 32, MOST_RELATED)
LEADS = 24  # that are drawn for a long window; a short one costs less, and gets fewer


def examples(seed: tuple[int, ...], rows: int) -> Examples:
    """Simulate this many rows, with each frequency in its share. The seed decides them all."""
    random, parts = np.random.default_rng(seed), list[Examples]()
    made = dict.fromkeys(FREQUENCIES.values(), 0)
    head_starts = {frequency: random.random() * ORIGINS * ROWS_AT_ONCE for frequency in made}
    while sum(made.values()) < rows:
        frequency = min(made, key=lambda one: (made[one] + head_starts[one]) / one.share)
        with one_thread():
            parts += _simulated(random, frequency)
        made[frequency] += sum(len(part.inputs) for part in parts[-ORIGINS:])
    inputs, targets, _ = Examples.joined(parts)
    return Examples(inputs[:rows], targets[:rows])


def _simulated(random: np.random.Generator, frequency: Frequency) -> Iterator[Examples]:
    """Simulate groups of one size, and encode them at a few origins, as simulating costs more."""
    length, series = context_length(frequency.seasons), random.choice(GROUP_SIZES)
    count = LEADS if length > 1000 else LEADS // 3 if length > 200 else LEADS // 6
    stride = length // 12 + 1
    steps = length + (ORIGINS - 1) * stride + frequency.horizon
    draw = Draws(random, max(ROWS_AT_ONCE // (count * series), 1), series, steps)
    demand = simulate(draw, frequency)
    for origin in range(length, length + ORIGINS * stride, stride):
        leads = _draw_leads(random, count, frequency.horizon)
        history = with_gaps(draw, frequency, demand[..., origin - length : origin][..., ::-1])
        context = Context(history, frequency.seasons, leads)
        yield training_examples(context, demand[..., origin + leads], input_names())


def _draw_leads(random: np.random.Generator, count: int, horizon: int) -> Positions:
    """Draw leads from all over the horizon, with short ones more likely."""
    shares, offset = (np.arange(count) + random.random(count)) / count, max(horizon / 40, 2)
    return (offset * (1 + horizon / offset) ** shares - offset).astype(np.intp)


@cache
def input_names() -> list[str]:
    """List all the inputs that ridecast can make, which a new network takes."""
    seasons = FREQUENCIES["years"].seasons
    history = np.ones((1, 1, context_length(seasons)))
    return list(named_inputs(Context(history, seasons, np.arange(1))))
