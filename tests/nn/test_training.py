import ast
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ridecast import nn
from ridecast.nn import QUANTILES, Architecture, Examples, Member, Network, Recipe, Training, fit
from ridecast.nn.schedules import rate_factors

LINEAR = Architecture(hidden=(), dtype="float64")


def examples(rows, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 4))
    return Examples(x, np.sin(x[:, :1]) + x[:, 1:2] + random.normal(0, 0.3, (rows, 1)))


def trained_from(weights, architecture, recipe, member, data):
    training = Training(architecture, recipe, [member], Examples(*map(np.array, data[:2])))
    training.weights[0] = weights
    list(training)
    return training.histories[0]


def test_one_update_worked_by_hand():
    # x = (1, 2), so z = (0.1 + 0.4 + 0.5, -0.3 - 0.8 + 0.1) = (1, -1) and h = (1, 0).
    # The output is 2 + 0.5 = 2.5 and the target 1: the error is 1.5 and the loss 1.125.
    # Output gradient: 1.5 (1, 0, 1). First unit: 1.5 * 2 * (1, 2, 1). The second is off.
    recipe = Recipe(optimizer="sgd", momentum=0, epochs=1)
    design = Architecture(hidden=(2,), dtype="float64")
    network = Network(design, 2, 1)
    layers = [[[0.1, 0.2, 0.5], [-0.3, -0.4, 0.1]]], [[[2.0, 3.0, 0.5]]]
    (start,) = network.flatten([np.array(layer) for layer in layers])
    history = trained_from(start, design, recipe, Member(0, 0.1), ([[1, 2]], [[1]]))
    hidden, output = network.matrices(history.weights[None])
    assert_allclose(hidden[0], [[-0.2, -0.4, 0.2], [-0.3, -0.4, 0.1]])
    assert_allclose(output[0], [[1.85, 3.0, 0.35]])
    assert history.train_loss == pytest.approx([1.125])


@pytest.mark.parametrize("optimizer", ["sgd", "adamw"])
def test_optimisers_follow_their_papers_and_decay_spares_the_bias(optimizer):
    x, y, _ = examples(20)
    recipe = Recipe(optimizer=optimizer, momentum=0.8, epochs=6)
    history = trained_from(np.ones(5), LINEAR, recipe, Member(0, 0.05, 0.3), (x, y))

    x, w, m, v = np.c_[x, np.ones(20)], np.ones(5), 0, 0
    for t in range(1, 7):
        g = x.T @ (x @ w - y[:, 0]) / 20
        if optimizer == "sgd":
            direction = m = 0.8 * m + g
        else:
            m, v = 0.8 * m + 0.2 * g, 0.999 * v + 0.001 * g**2
            direction = m / (1 - 0.8**t) / (np.sqrt(v / (1 - 0.999**t)) + 1e-8)
        w = w - 0.05 * (direction + 0.3 * w * [1, 1, 1, 1, 0])
    assert_allclose(history.weights, w, rtol=1e-10)


def test_a_short_last_batch_counts_each_real_row_once():
    x, y, _ = examples(10)
    recipe = Recipe(optimizer="sgd", momentum=0, epochs=1, batch_size=4)
    history = trained_from(np.zeros(5), LINEAR, recipe, Member(3, 0.1), (x, y))

    stream = np.random.default_rng(3)
    Network(LINEAR, 4, 1).initial_weights([stream])
    x, w, errors = np.c_[x, np.ones(10)], np.zeros(5), []
    for rows in np.split(stream.permutation(10), [4, 8]):
        errors.append(x[rows] @ w - y[rows, 0])
        w = w - 0.1 * x[rows].T @ errors[-1] / len(rows)
    assert_allclose(history.weights, w)
    assert history.train_loss == pytest.approx([np.mean(np.concatenate(errors) ** 2) / 2])


def test_clipping_limits_the_length_of_a_step():
    recipe = Recipe(optimizer="sgd", momentum=0, epochs=1, clip=0.01)
    history = trained_from(np.zeros(5), LINEAR, recipe, Member(0, 1.0), examples(20))
    assert np.linalg.norm(history.weights) == pytest.approx(0.01)


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [
        ("constant", [1 / 3, 2 / 3, 1, 1, 1, 1]),
        ("linear", [1 / 3, 2 / 3, 1, 0.75, 0.5, 0.25]),
        ("cosine", [1 / 3, 2 / 3, 1, 0.853553, 0.5, 0.146447]),
    ],
)
def test_schedules(schedule, expected):
    recipe = Recipe(epochs=2, schedule=schedule, warmup=0.34)
    assert_allclose(np.ravel([rate_factors(recipe, e, 3) for e in (0, 1)]), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("init", "deviation"), [("fan_in", 0.05), ("fan_out", 0.1), ("he", 0.0707)]
)
def test_initial_weights(init, deviation):
    network = Network(Architecture(hidden=(100,), init=init), 400, 1)
    first = network.matrices(network.initial_weights([np.random.default_rng(0)]))[0][0]
    assert first.dtype == np.float32
    assert first[:, :-1].std() == pytest.approx(deviation, rel=0.02)
    assert not first[:, -1].any()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"loss": "squared"}, np.mean),
        ({"loss": "poisson"}, np.mean),
        ({"loss": "absolute"}, np.median),
        ({"loss": "pinball", "quantile": 0.9}, lambda y: np.quantile(y, 0.9)),
    ],
)
def test_each_loss_finds_its_statistic(options, expected):
    y = np.random.default_rng(0).exponential(size=(500, 1))
    recipe = Recipe(epochs=300, batch_size="all", schedule="cosine", **options)
    design = Architecture(hidden=(), output="log")
    (history,) = fit(design, recipe, [Member(0, 0.05)], Examples(np.zeros((500, 1)), y))
    assert np.exp(history.weights[-1]) == pytest.approx(expected(y), rel=0.02)


def test_the_quantiles_loss_finds_each_of_them():
    y = np.random.default_rng(0).normal(size=(2000, 1))
    recipe = Recipe(epochs=300, batch_size="all", schedule="cosine", loss="quantiles")
    (history,) = fit(Architecture(hidden=()), recipe, [Member(0, 0.1)], Examples(0 * y, y))
    assert history.weights[-5:] == pytest.approx(np.quantile(y, QUANTILES), abs=0.02)


@pytest.mark.parametrize("batch_size", ["all", 64])
def test_a_row_counts_by_its_weight(batch_size):
    y, weights = np.tile([[0.0], [1.0]], (250, 1)), np.tile([0.5, 1.5], 250)
    recipe, rows = (
        Recipe(epochs=200, batch_size=batch_size, schedule="cosine"),
        Examples(0 * y, y, weights),
    )
    (history,) = fit(Architecture(hidden=()), recipe, [Member(0, 0.05)], rows, rows)
    assert history.weights[-1] == pytest.approx(0.75, abs=0.01)
    least = 0.75 * 0.25 / 2
    assert (history.train_loss[-1], history.valid_loss[-1]) == pytest.approx(
        (least, least), rel=0.01
    )


def test_early_stopping_restores_the_best_weights():
    design, valid = Architecture(hidden=(64,)), examples(700, seed=1)
    recipe = Recipe(epochs=500, batch_size=8, patience=5)
    (history,) = fit(design, recipe, [Member(0, 0.03)], examples(24), valid)
    assert history.kept_epoch == np.argmin(history.valid_loss) + 1 == len(history.valid_loss) - 5
    predicted = Network(design, 4, 1).predict(history.weights[None], valid.inputs)[0]
    assert np.mean((predicted - valid.targets) ** 2) / 2 == pytest.approx(min(history.valid_loss))


@pytest.mark.parametrize("optimizer", ["sgd", "adamw"])
def test_a_member_trains_as_it_would_alone_whatever_befalls_its_neighbours(optimizer):
    recipe = Recipe(optimizer=optimizer, epochs=40, batch_size=16, dropout=0.1, clip=9, patience=3)
    members = [Member(0, 0.01), Member(1, 1e9), Member(2, 0.1, 0.2), Member(3, 0.002, 0.01)]
    design, data = Architecture(hidden=(9, 5)), (examples(100), examples(50, seed=1))
    together = fit(design, recipe, members, *data)

    assert [history.diverged_in for history in together] == [None, 1, None, None]
    assert len({len(history.train_loss) for history in together}) > 2
    for member, stacked in zip(members, together, strict=True):
        (alone,) = fit(design, recipe, [member], *data)
        assert_array_equal(stacked.weights, alone.weights)
        assert stacked.valid_loss == alone.valid_loss
        assert stacked.train_loss == alone.train_loss


def test_the_engine_imports_only_numpy():
    imported = set()
    for path in Path(nn.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.module.startswith("ridecast.nn"):
                imported.add(node.module)
    assert {name.split(".")[0] for name in imported} - sys.stdlib_module_names == {"numpy"}
