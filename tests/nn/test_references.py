"""Both presets, as conf/ defines them, against the per-row loops after every step."""

import numpy as np
from numpy.testing import assert_allclose

from ridecast.features.dataset import Dataset
from ridecast.nn import Examples, Member, Training
from tests.nn import per_row
from tests.support import bike_table, settings


def start(overrides):
    chosen = settings(f"{overrides} model.dtype=float64")
    examples = Dataset.prepare(bike_table("data=bike_with_codes"), chosen).examples
    x, y = (part[::20].astype(float) for part in examples[:2])
    training = Training(chosen.model, chosen.train, [Member(7, chosen.train.lr)], Examples(x, y))
    return training, x, y, [matrix[0] for matrix in training.network.matrices(training.weights)]


def test_tanh_full_batch():
    training, x, y, (hidden, output) = start("experiment=tanh_full_batch")
    first = hidden[:, :-1].copy(), output[:, :-1].copy()
    loop = per_row.tanh_full_batch(x, y, *first, rate=2.0, updates=100)
    for _, (w1, b1, w2, b2) in zip(training, loop, strict=True):
        assert_allclose(hidden, np.c_[w1, b1], atol=1e-8)
        assert_allclose(output, np.c_[w2, b2], atol=1e-8)


def test_sigmoid_online():
    for draws, rounds in ((1, 200), (128, 30)):  # after every row, then in rounds as published
        overrides = f"experiment=sigmoid_online train.draws={draws} train.epochs={rounds}"
        training, x, y, (hidden, output) = start(overrides)
        stream = np.random.default_rng(7)
        training.network.initial_weights([stream])
        rows = [stream.integers(len(x), size=draws) for _ in range(rounds)]
        loop = per_row.sigmoid_online(x, y, hidden.copy(), output.copy(), 0.01, rows)
        for _, (w1, w2) in zip(training, loop, strict=True):
            assert_allclose(hidden, w1, atol=1e-12)
            assert_allclose(output, w2, atol=1e-12)
