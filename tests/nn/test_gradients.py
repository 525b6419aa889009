import numpy as np
import pytest

from ridecast.nn import QUANTILES, Architecture, Network, Recipe, activations
from ridecast.nn.losses import make_loss
from ridecast.nn.network import Pass

LOSSES = {
    "squared": {},
    "absolute": {},
    "huber": {"huber_delta": 0.7},
    "pinball": {"quantile": 0.8},
    "poisson": {},
    "quantiles": {},
}
ENDS = [
    (output, loss)
    for output in ("identity", "tanh", "log")
    for loss in LOSSES
    if loss != "poisson" or output == "log"
]


def gradient_error(loss="squared", outputs=2, rows=5, dropout=0.0, **design):
    """The largest gap between backpropagation and central differences, for two members."""
    random = np.random.default_rng(0)
    outputs = len(QUANTILES) if loss == "quantiles" else outputs
    network = Network(Architecture(dtype="float64", **design), 3, outputs)
    weights = random.normal(0, 0.6, (2, network.size))
    x = network.prepare(random.normal(size=(rows, 3))).T
    target = random.poisson(1, (outputs, rows)) * 0.9
    function, layers = make_loss(Recipe(loss=loss, **LOSSES[loss])), Pass(network, weights, rows)

    def predict():
        return layers.forward(x, dropout, [np.random.default_rng(seed) for seed in (1, 2)])

    gradient = layers.backward(function.slope(predict(), target), np.array(1 / target.size)).copy()
    differences = np.zeros_like(weights)
    for index in range(network.size):
        for step in (1e-6, -1e-6):
            weights[:, index] += step
            differences[:, index] += function.value(predict(), target).mean(axis=(1, 2)) / step / 2
            weights[:, index] -= step
    return np.abs(gradient - differences).max() / np.abs(differences).max()


@pytest.mark.parametrize("hidden", [(), (4,), (4, 3), (3, 1, 3)])
@pytest.mark.parametrize("activation", ["sigmoid", "tanh", "relu", "silu"])
@pytest.mark.parametrize(("output", "loss"), ENDS)
def test_every_activation_loss_and_depth(hidden, activation, output, loss):
    assert gradient_error(loss, hidden=hidden, activation=activation, output=output) < 1e-6


@pytest.mark.parametrize("case", [{"bias": False}, {"outputs": 1}, {"rows": 1}, {"dropout": 0.3}])
def test_without_biases_with_one_output_one_row_and_dropout(case):
    assert gradient_error(hidden=(5, 4), activation="sigmoid", **case) < 1e-6


def test_the_check_rejects_a_wrong_derivative(monkeypatch):
    def slightly_wrong(z, slope):
        activations.tanh(z, slope)
        slope *= 1.01

    monkeypatch.setitem(activations.ACTIVATIONS, "tanh", slightly_wrong)
    assert gradient_error(hidden=(4,), activation="tanh") > 1e-3
