"""Fine-tuning the pretrained network on a long table of hours or shorter steps.

Such a table has seen hundreds of days, and can teach how its own mornings foretell its evenings.
On tables of days and longer steps, tuning gained nothing on average.
"""

import numpy as np

from ridecast.features.context.context import Context, context_length
from ridecast.features.context.cutting import read_windows
from ridecast.features.context.inputs import training_examples
from ridecast.features.windows import Track
from ridecast.models.pretrained_weights import PretrainedWeights
from ridecast.nn import Array, Examples, Member, Recipe, Training
from ridecast.series.panel import Panel
from ridecast.system.threads import one_thread

FEWEST_DAYS = 150  # times the root of the number of series; with so many the weights move by half
MOST_MOVE = 0.75  # of the way to the tuned weights (Wortsman et al., 2022)
MOST_DAYS = 800
BATCHES, WINDOWS, LEADS, MOST_SERIES = 24, 96, 12, 32  # the last three in each batch
RECIPE = Recipe(loss="quantiles", epochs=2, schedule="linear", warmup=0.1)
MEMBER = Member(seed=0, lr=7e-4)


def fine_tuned(weights: PretrainedWeights, past: Panel, adjusted: Array) -> PretrainedWeights:
    """Return the weights as tuned on the table's adjusted target, unless the table is too short."""
    days = len(past.observed) / past.grid.per_day * len(past.series) ** 0.5
    if not past.grid.is_subdaily or days < FEWEST_DAYS:
        return weights
    network, start, names = weights.unpacked
    with one_thread():
        examples = _examples(past, Track(adjusted), names)
        if len(examples.inputs) < RECIPE.epochs * WINDOWS * LEADS:
            return weights
        training = Training(network.architecture, RECIPE, [MEMBER], examples)
        training.weights[...] = training.histories[0].weights[...] = start
        for _ in training:
            pass
    move = MOST_MOVE * days / (days + FEWEST_DAYS)
    return PretrainedWeights.of(
        network, start[0] + move * (training.histories[0].weights - start[0]), names
    )


def _examples(past: Panel, history: Track, names: list[str]) -> Examples:
    """Encode random leads from random origins, each for a run of neighbouring series."""
    random, seasons, count = np.random.default_rng(0), past.grid.seasons, len(past.series)
    observed = past.observed[-past.grid.steps_in(MOST_DAYS) :]
    size, parts = min(count, MOST_SERIES), []
    for _ in range(BATCHES):
        series = random.integers(count - size + 1) + np.arange(size)
        limits = random.choice(observed[len(observed) // 8 :], WINDOWS // size)
        leads = past.delay + random.permutation(past.horizon)[:LEADS]
        windows = read_windows(history, series, limits, context_length(seasons))
        actual = history.at(series[:, None], limits[:, None, None] + leads, np.array(past.end))
        parts += [training_examples(Context(windows, seasons, leads), actual, names)]
    return Examples.joined(parts)
