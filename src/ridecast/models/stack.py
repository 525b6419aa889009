"""Training networks. Those of one shape train together, as members of one stack."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ridecast.features.dataset import TrainingSet
from ridecast.models.protocol import Curves
from ridecast.nn import Array, History, Member, Training
from ridecast.settings.errors import RidecastError, require
from ridecast.settings.run import Settings, TrainSettings
from ridecast.system.threads import one_thread


def shared_settings(settings: Settings) -> Settings:
    """Reset seed, members, lr and weight decay: models equal in the rest can train together."""
    train = replace(settings.train, lr=1.0, weight_decay=0.0)
    return replace(settings, seed=0, model=replace(settings.model, members=1), train=train)


class Stack:
    def __init__(self, data: TrainingSet, models: Sequence[Settings]) -> None:
        self.encoding, self.settings, shared = data.encoding, models, models[0]
        _check(data, shared)
        members = [
            Member((settings.seed, index), settings.train.lr, settings.train.weight_decay)
            for settings in models
            for index in range(settings.model.members)
        ]
        checks = data.encoding.examples(data.valid) if data.valid else None
        self.training = Training(shared.model, shared.train, members, data.examples, checks)
        histories = iter(self.training.histories)
        self.histories = [[next(histories) for _ in range(s.model.members)] for s in models]

    def train(self, after_epoch: Callable[[int], object] = lambda epoch: None) -> None:
        with one_thread():
            for epoch in self.training:
                for index, histories in enumerate(self.histories):
                    if any(history.diverged_in for history in histories):
                        self.stop(index)  # the ensemble is lost with any of its members
                after_epoch(epoch)

    def is_training(self, index: int) -> bool:
        return not all(history.stopped for history in self.histories[index])

    def stop(self, index: int) -> None:
        for history in self.histories[index]:
            history.stopped = True

    def result(self, index: int) -> tuple[Array, Curves]:
        """Return one model's weights and curves as trained so far. Refuse one that has diverged."""
        histories = self.histories[index]
        for history in histories:
            if history.diverged_in:
                raise RidecastError(_explain_divergence(history, self.settings[index].train))
        return np.stack([history.weights for history in histories]), _curves(histories)


def _check(data: TrainingSet, settings: Settings) -> None:
    require(
        data.valid or not settings.train.patience,
        "early stopping needs validation rows: set train.patience=0, or split.valid above 0",
    )
    require(
        settings.model.output != "log" or data.examples.targets.min() >= 0,
        "the target goes below 0, which model.output=log cannot: "
        "set model.output=identity and train.loss=squared",
    )


def _explain_divergence(history: History, train: TrainSettings) -> str:
    remedy = f"lower train.lr (now {train.lr:g})"
    if history.overflowed_on_validation:
        remedy += ", or look in the validation rows for a value far outside the training range"
    elif train.lr * train.weight_decay > 1:  # the decay alone then overshoots zero
        remedy += f" or train.weight_decay (now {train.weight_decay:g})"
    return f"training diverged in epoch {history.diverged_in}: {remedy}"


def _curves(histories: list[History]) -> Curves:
    """Average the members' losses. One that stopped early stays at its last value."""

    def mean(curves: list[list[float]]) -> list[float]:
        length = max(map(len, curves))
        held = [curve + curve[-1:] * (length - len(curve)) for curve in curves]
        return [float(value) for value in np.mean(held, axis=0)]

    return Curves(
        mean([history.train_loss for history in histories]),
        mean([history.valid_loss for history in histories]),
        [history.kept_epoch for history in histories],
    )
