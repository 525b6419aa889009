"""The neural network as a model: fitted features, and an ensemble that is trained on them."""

import statistics
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np

from ridecast.features.covariates import Closures
from ridecast.features.dataset import TrainingSet, encoding_from_json
from ridecast.features.encoding import Encoding, Input, Rows
from ridecast.features.history_encoding import DAYS_READ, HistoryEncoding
from ridecast.models.checkpoints import Checkpoint
from ridecast.models.distribution import Distribution
from ridecast.models.protocol import Curves, FitContext, Model
from ridecast.models.stack import Stack
from ridecast.nn import Array, Network
from ridecast.series.grid import Grid
from ridecast.series.panel import Panel
from ridecast.series.queries import Queries
from ridecast.settings.errors import RidecastError, counted
from ridecast.settings.run import Settings
from ridecast.system.threads import one_thread


@dataclass(frozen=True, eq=False, repr=False)
class NeuralNetwork(Model):
    kind, title = "network", "the network trained on this table"

    encoding: Encoding
    network: Network
    weights: Array  # (members, weights)
    curves: Curves

    @classmethod
    def fit(cls, past: Panel, context: FitContext) -> Self:
        """Train on `past`. A refit runs for the median number of epochs that the trial fit kept."""
        settings, data = context.settings, TrainingSet.of(past, context.settings)
        if isinstance(context.trial, cls):
            epochs = statistics.median_high(context.trial.curves.kept_epochs)
            settings = replace(settings, train=replace(settings.train, epochs=epochs, patience=0))
        if context.holdout and settings.train.patience:
            data = data._replace(valid=data.encoding.encode(*context.holdout))
        checkpoint = None
        if context.checkpoints:
            table = (context.holdout[0] if context.holdout else past).table
            checkpoint = Checkpoint(context.checkpoints, f"{table.hash} {past.end}", settings)
        epochs, progress = settings.train.epochs, context.progress
        return cls.train(data, settings, checkpoint, lambda epoch: progress.reach(epoch / epochs))

    @classmethod
    def train(
        cls,
        data: TrainingSet,
        settings: Settings,
        checkpoint: Checkpoint | None = None,
        after_epoch: Callable[[int], object] = lambda epoch: None,
    ) -> Self:
        """Train on encoded rows. With a checkpoint, go on from where the same training stopped."""

        def save_and_report(epoch: int) -> None:
            if checkpoint:
                checkpoint.save_if_due(stack.training)
            after_epoch(epoch)

        stack = Stack(data, [settings])
        if checkpoint:
            checkpoint.resume(stack.training)
        stack.train(save_and_report)
        if checkpoint:
            checkpoint.discard()
        return cls.from_stack(stack, 0)

    @classmethod
    def from_stack(cls, stack: Stack, index: int) -> Self:
        return cls(stack.encoding, stack.training.network, *stack.result(index))

    def predict(self, panel: Panel, queries: Queries) -> Distribution:
        return self.encoding.map_rows(panel, queries, self.predict_rows)

    def predict_rows(self, rows: Rows) -> Distribution:
        """Answer queries that are already encoded, with the mean of the members' outputs."""
        with one_thread(), np.errstate(all="ignore"):
            outputs = self.network.predict(self.weights, rows.inputs).mean(axis=0)
            outputs = self.encoding.unscale(outputs.T, rows)
        if len(broken := rows.times[~np.isfinite(outputs).all(axis=0)]):
            raise RidecastError(
                f"the prediction for {broken[0].astype('datetime64[m]')} is not finite: "
                "look in that row for a value far outside the training range, or lower train.lr"
            )
        if len(outputs) == 1:
            return Distribution.around(outputs[0], rows.unit, rows.floor)
        return Distribution.from_quantiles(
            outputs, rows.floor, rows.unit * self.encoding.least_width
        )

    def state(self) -> dict[str, Any]:
        layers = {f"layer_{at}": one for at, one in enumerate(self.network.matrices(self.weights))}
        return {"encoding": asdict(self.encoding), "curves": vars(self.curves), **layers}

    @classmethod
    def from_state(cls, state: dict[str, Any], settings: Settings) -> Self:
        design = settings.model
        layers = [state[f"layer_{at}"] for at in range(len(design.hidden) + 1)]
        network = Network(design, layers[0].shape[2] - design.bias, layers[-1].shape[1])
        encoding, curves = encoding_from_json(state["encoding"]), Curves(**state["curves"])
        return cls(encoding, network, network.flatten(layers), curves)

    @property
    def inputs(self) -> tuple[Input, ...]:
        return self.encoding.inputs

    @property
    def closures(self) -> Closures:
        return self.encoding.closures if isinstance(self.encoding, HistoryEncoding) else {}

    def steps_needed(self, grid: Grid) -> int:
        return grid.shortest_history * isinstance(self.encoding, HistoryEncoding)

    def steps_read(self, grid: Grid) -> int | None:
        is_unbounded = isinstance(self.encoding, HistoryEncoding) and not self.encoding.has_window
        return None if is_unbounded else grid.steps_in(DAYS_READ)

    @property
    def description(self) -> str:
        return f"{counted(len(self.weights), 'network')} with {self.network.inputs:,} inputs"
