"""The same training in each library: ReLU layers, squared loss, Adam, float32, one thread.

Each function returns the last epoch's mean squared error, to show that the work was done.
"""

import os
import warnings
from functools import cache
from itertools import pairwise

import numpy as np

from ridecast import nn

RATE = 0.001
os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"

Shape = tuple[tuple[int, ...], int, int]  # hidden layers, batch size, networks


def ridecast(x: nn.Array, y: nn.Array, shape: Shape, epochs: int) -> float:
    hidden, batch, networks = shape
    members = [nn.Member(seed, RATE) for seed in range(networks)]
    recipe = nn.Recipe(batch_size=batch, epochs=epochs)
    histories = nn.fit(nn.Architecture(hidden=hidden), recipe, members, nn.Examples(x, y))
    return 2 * histories[-1].train_loss[-1]


def scikit_learn(x: nn.Array, y: nn.Array, shape: Shape, epochs: int) -> float:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPRegressor

    hidden, batch, networks = shape
    options = {"alpha": 0, "batch_size": batch, "max_iter": epochs, "n_iter_no_change": epochs}
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for seed in range(networks):
            model = MLPRegressor(hidden_layer_sizes=hidden, random_state=seed, **options)
            model.fit(x, y[:, 0])
    return 2 * model.loss_


def pytorch(x: nn.Array, y: nn.Array, shape: Shape, epochs: int) -> float:
    """Eager, with fused Adam, no DataLoader and one shuffle an epoch."""
    import torch

    torch.set_num_threads(1)
    hidden, batch, networks = shape
    inputs, targets = torch.from_numpy(x), torch.from_numpy(y)
    for seed in range(networks):
        torch.manual_seed(seed)
        layers = []
        for fan_in, fan_out in pairwise((x.shape[1], *hidden, 1)):
            layers += [torch.nn.Linear(fan_in, fan_out), torch.nn.ReLU(inplace=True)]
        model = torch.nn.Sequential(*layers[:-1])
        optimiser = torch.optim.Adam(model.parameters(), RATE, fused=True)
        for _ in range(epochs):
            order, losses = torch.randperm(len(x)), []
            for rows in zip(inputs[order].split(batch), targets[order].split(batch), strict=True):
                optimiser.zero_grad()
                loss = torch.nn.functional.mse_loss(model(rows[0]), rows[1])
                loss.backward()
                optimiser.step()
                losses.append(loss.detach())
    return float(torch.stack(losses).mean())


def warm_jax(x: nn.Array, y: nn.Array, shape: Shape, epochs: int) -> float:
    """jit, scan and vmap. It compiles in the first call, which the benchmark leaves out."""
    import jax

    hidden, batch, networks = shape
    keys = jax.random.split(jax.random.key(0), networks)
    random = np.random.default_rng(0)  # JAX's own shuffle is a sort, and slow on a processor
    orders = np.array([random.permutation(len(x)) for _ in range(networks * epochs)], np.int32)
    return float(_compiled(hidden)(keys, orders.reshape(networks, epochs, -1, batch), x, y)[-1])


@cache
def _compiled(hidden: tuple[int, ...]):
    import jax
    import jax.numpy as jnp

    def loss(layers, x, y):
        for weights, bias in layers[:-1]:
            x = jax.nn.relu(x @ weights + bias)
        return jnp.mean((x @ layers[-1][0] + layers[-1][1] - y) ** 2)

    def train(key, orders, x, y):
        def step(state, rows):
            layers, mean, square, count = state
            value, gradient = jax.value_and_grad(loss)(layers, x[rows], y[rows])
            mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, mean, gradient)
            square = jax.tree.map(lambda s, g: 0.999 * s + 0.001 * g * g, square, gradient)
            rate = RATE * jnp.sqrt(1 - 0.999**count) / (1 - 0.9**count)
            layers = jax.tree.map(
                lambda w, m, s: w - rate * m / (jnp.sqrt(s) + 1e-8), layers, mean, square
            )
            return (layers, mean, square, count + 1), value

        def epoch(state, order):
            state, values = jax.lax.scan(step, state, order)
            return state, values.mean()

        sizes = list(pairwise((x.shape[1], *hidden, 1)))
        keys = jax.random.split(key, len(sizes))
        layers = [
            (jax.random.normal(keys[i], size) * np.sqrt(2 / size[0]), jnp.zeros(size[1]))
            for i, size in enumerate(sizes)
        ]
        zeros = jax.tree.map(jnp.zeros_like, layers)
        return jax.lax.scan(epoch, (layers, zeros, zeros, 1.0), orders)[1][-1]

    return jax.jit(jax.vmap(train, (0, 0, None, None)))
