"""Training models. Those that share a shape train together, as members of one stack."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ridecast.base.errors import RidecastError, require
from ridecast.base.settings import Settings, TrainSettings
from ridecast.base.threads import one_thread
from ridecast.features.dataset import Dataset
from ridecast.forecasting.checkpoints import Checkpoint
from ridecast.forecasting.intervals import Calibration
from ridecast.forecasting.model import WITH_FUTURE, WITHOUT_FUTURE, Curves, Model
from ridecast.nn import History, Member, Training


def shared_settings(settings: Settings) -> Settings:
    """Without what each member has to itself: equal for the models that can share a stack."""
    train = replace(settings.train, lr=1.0, weight_decay=0.0)
    return replace(settings, seed=0, model=replace(settings.model, members=1), train=train)


class Stack:
    def __init__(self, dataset: Dataset, models: Sequence[Settings]) -> None:
        self.dataset, self.settings = dataset, models
        shared = models[0]
        _check(dataset, shared)
        members = [
            Member((settings.seed, index), settings.train.lr, settings.train.weight_decay)
            for settings in models
            for index in range(settings.model.members)
        ]
        valid = dataset.parts.get("valid")
        checks = dataset.encoding.examples(valid) if valid else None
        self.training = Training(shared.model, shared.train, members, dataset.examples, checks)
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

    def model(self, index: int) -> Model:
        """One of the models as trained so far. Raises if it has diverged."""
        settings, histories = self.settings[index], self.histories[index]
        for history in histories:
            if history.diverged_in:
                raise RidecastError(_explain_divergence(history, settings.train))
        weights = np.stack([history.weights for history in histories])
        dataset, network = self.dataset, self.training.network
        fitted = dataset.data_hash, dataset.encoding, dataset.experience
        model = Model(settings, *fitted, network, weights, _curves(histories))
        unseen = {WITH_FUTURE: dataset.parts.get("valid"), WITHOUT_FUTURE: dataset.without_future}
        calibration = {
            name: Calibration.measure(model.estimate(rows), rows)
            for name, rows in unseen.items()
            if rows
        }
        return replace(model, calibration=calibration)


def train(
    dataset: Dataset,
    settings: Settings,
    after_epoch: Callable[[int], object] = lambda epoch: None,
    checkpoints: Path | None = None,
) -> Model:
    """Given a folder for checkpoints, it goes on from where the same training was cut short."""
    stack = Stack(dataset, [settings])
    if checkpoints is None:
        stack.train(after_epoch)
    else:
        checkpoint = Checkpoint(checkpoints, dataset, settings)
        checkpoint.resume(stack.training)

        def save_too(epoch: int) -> None:
            checkpoint.save_if_due(stack.training)
            after_epoch(epoch)

        stack.train(save_too)
        checkpoint.discard()
    return stack.model(0)


def _check(dataset: Dataset, settings: Settings) -> None:
    require(
        "valid" in dataset.parts or not settings.train.patience,
        "early stopping needs validation rows: set train.patience=0, or split.valid above 0",
    )
    require(
        settings.model.output != "log" or dataset.examples.targets.min() >= 0,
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
    def mean(curves: list[list[float]]) -> list[float]:
        length = max(map(len, curves))
        held = [curve + curve[-1:] * (length - len(curve)) for curve in curves]
        return [float(value) for value in np.mean(held, axis=0)]

    return Curves(
        mean([history.train_loss for history in histories]),
        mean([history.valid_loss for history in histories]),
        [history.kept_epoch for history in histories],
    )
