"""The training loop. One network, an ensemble and a sweep differ only in their members."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ridecast.nn.arrays import Array, Examples
from ridecast.nn.batches import Batches
from ridecast.nn.history import History
from ridecast.nn.losses import make_loss
from ridecast.nn.network import ROWS_PER_PASS, Network, Pass
from ridecast.nn.optimisers import OPTIMISERS, clip
from ridecast.nn.schedules import rate_factors
from ridecast.nn.settings import Architecture, Member, Recipe, require

# A loss this many times that of a constant prediction has diverged, though it is still finite.
EXPLOSION = 1e6


class Training:
    """Iterate over it to train: it yields after each epoch, and `histories` holds the results.

    Members never mix. Each draws its initial weights, its batches and its dropout from its own
    stream, and leaves the stack once its history is `stopped`, by itself or by the caller.
    """

    def __init__(
        self,
        architecture: Architecture,
        recipe: Recipe,
        members: Sequence[Member],
        train: Examples,
        valid: Examples | None = None,
    ) -> None:
        require(valid is not None or not recipe.patience, "patience needs validation rows")
        outputs = recipe.outputs(train.targets.shape[1])
        self.network = Network(architecture, train.inputs.shape[1], outputs)
        self.recipe, self.loss = recipe, make_loss(recipe)
        self.batches = Batches(self._prepare(train), recipe, outputs)
        self.valid = valid and self._prepare(valid)
        targets = self.batches.targets.T
        self.ceiling = EXPLOSION * (1 + self.loss.value(np.ones_like(targets), targets).mean())

        self.streams = [np.random.default_rng(member.seed) for member in members]
        self.weights = self.network.initial_weights(self.streams)
        self.optimiser = OPTIMISERS[recipe.optimizer](self.weights, recipe.momentum)
        self.rates = np.array([[member.lr] for member in members])
        self.decay = np.zeros_like(self.weights)
        for matrix in self.network.without_biases(self.decay):
            matrix.T[...] = [member.weight_decay for member in members]

        self.histories = [History(weights.copy()) for weights in self.weights]
        self.running, self.epoch = self.histories, 0
        self._build_passes()

    def __iter__(self) -> Iterator[int]:
        while self.epoch < self.recipe.epochs and (going_on := self._going_on()):
            if len(going_on) < len(self.running):
                self._keep(going_on)
            with np.errstate(all="ignore"):  # overflow is reported as divergence, by member
                self._record(self._train_epoch(self.epoch), self._validate())
            self.epoch += 1
            yield self.epoch

    def feed(self, train: Examples) -> None:
        """Train on these rows from the next epoch on. They must be as many as those before."""
        rows = len(self.batches.inputs)
        require(len(train.inputs) == rows, f"each epoch needs {rows} rows")
        self.batches = Batches(self._prepare(train), self.recipe, self.network.outputs)

    def state(self) -> dict[str, Any]:
        """All that changes in training, as arrays and plain values. Take it between epochs."""
        return {
            "epoch": self.epoch,
            "running": [any(one is r for r in self.running) for one in self.histories],
            "weights": self.weights,
            "optimiser": vars(self.optimiser),
            "streams": [stream.bit_generator.state for stream in self.streams],
            "histories": [vars(history) for history in self.histories],
        }

    def restore(self, state: dict[str, Any]) -> None:
        """On a new training with the same arguments, which then goes on as the other would."""
        self._keep(np.flatnonzero(state["running"]).tolist())
        self.epoch, self.weights[...] = state["epoch"], state["weights"]
        vars(self.optimiser).update(state["optimiser"])
        for stream, saved in zip(self.streams, state["streams"], strict=True):
            stream.bit_generator.state = saved
        for history, saved in zip(self.histories, state["histories"], strict=True):
            vars(history).update(saved)

    def _going_on(self) -> list[int]:
        return [index for index, history in enumerate(self.running) if not history.stopped]

    def _train_epoch(self, epoch: int) -> Array:
        """Update the weights once a batch. Return each member's mean loss over those batches."""
        recipe, weights, layers = self.recipe, self.weights, self.training_pass
        batches, targets, row_weights = self.batches.epoch(self.streams)
        shares = self.batches.shares * row_weights
        factors = rate_factors(recipe, epoch, self.batches.steps)
        rates = np.multiply.outer(factors, self.rates).astype(weights.dtype)
        predictions = np.empty((self.batches.steps, *layers.last.output.shape), weights.dtype)
        decays = self.decay.any()

        steps = zip(batches, targets, shares, rates, predictions, strict=True)
        for x, target, share, rate, prediction in steps:
            prediction[...] = layers.forward(x, recipe.dropout, self.streams)
            gradient = layers.backward(self.loss.slope(prediction, target), share)
            if recipe.clip:
                clip(gradient, recipe.clip)
            direction = self.optimiser.direction(gradient)
            if decays:
                direction += self.decay * weights
            direction *= rate
            weights -= direction
        return self.batches.mean(self.loss.value(predictions, targets) * row_weights)

    def _validate(self) -> list[float] | list[None]:
        if self.valid is None:
            return [None] * len(self.running)
        predictions = self.validation_pass.predict(self.valid.inputs)
        losses = self.loss.value(predictions, self.valid.targets.T)
        if self.valid.weights is not None:
            losses *= self.valid.weights
        return [float(member.mean()) for member in losses]

    def _record(self, train_loss: Array, valid_loss: Sequence[float | None]) -> None:
        sound = (train_loss < self.ceiling) & np.isfinite(self.weights).all(axis=1)
        for index, history in enumerate(self.running):
            if sound[index]:
                train, valid = float(train_loss[index]), valid_loss[index]
                history.record(self.weights[index], train, valid, self.recipe.patience)
            else:
                history.diverge()

    def _keep(self, members: list[int]) -> None:
        self.running = [self.running[index] for index in members]
        self.streams = [self.streams[index] for index in members]
        self.weights, self.rates = self.weights[members], self.rates[members]
        self.decay = self.decay[members]
        self.optimiser.keep(members)
        self._build_passes()

    def _build_passes(self) -> None:
        self.training_pass = Pass(self.network, self.weights, self.batches.size)
        self.validation_pass = Pass(self.network, self.weights, ROWS_PER_PASS)

    def _prepare(self, examples: Examples) -> Examples:
        inputs = self.network.prepare(examples.inputs)
        weights = None if examples.weights is None else examples.weights.astype(inputs.dtype)
        return Examples(inputs, np.ascontiguousarray(examples.targets, inputs.dtype), weights)


def fit(
    architecture: Architecture,
    recipe: Recipe,
    members: Sequence[Member],
    train: Examples,
    valid: Examples | None = None,
) -> list[History]:
    """Train to the end, and return each member's history."""
    training = Training(architecture, recipe, members, train, valid)
    for _ in training:
        pass
    return training.histories
