"""Stacks, which are jobs of one shape trained together: forming them, and running one."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ridecast.features.dataset import Dataset
from ridecast.forecasting.evaluation import Evaluation
from ridecast.forecasting.prepared import Prepared
from ridecast.models.metrics import Errors
from ridecast.models.network import NeuralNetwork
from ridecast.models.stack import Stack, shared_settings
from ridecast.nn.network import ROWS_PER_PASS
from ridecast.settings.errors import RidecastError
from ridecast.settings.run import Settings
from ridecast.sweeps.jobs import Failure, Job, grouped
from ridecast.tracking.results import Result

# More members than this train no faster each, and a kill would lose more work.
MOST_MEMBERS = 16
STACKS_PER_WORKER = 2  # so that one is logged while the next trains


def run_stack(jobs: Sequence[Job], prepared: Prepared) -> list[Result | Failure]:
    """Train the jobs together, then score and plot each one. This is what a worker runs."""
    stack = Stack(prepared.dataset.training_set, [job.config.settings for job in jobs])
    pruner = _Pruner(stack, jobs, prepared.dataset)
    stack.train(pruner.after_epoch)

    outcomes: list[Result | Failure] = []
    for index, job in enumerate(jobs):
        try:
            network = NeuralNetwork.from_stack(stack, index)
            result = Result.of(job.config, Evaluation.of(network, prepared, job.config.settings))
        except RidecastError as error:
            outcomes.append(Failure(job.name, str(error)))
        else:
            milestones = tuple(pruner.milestones[index])
            outcomes.append(replace(result, milestones=milestones, pruned=index in pruner.pruned))
    return outcomes


class _Pruner:
    """A hook that scores jobs at evenly spaced epochs, and stops any above its threshold."""

    def __init__(self, stack: Stack, jobs: Sequence[Job], dataset: Dataset) -> None:
        self.stack, self.jobs, self.dataset = stack, jobs, dataset
        self.milestones: list[list[float]] = [[] for _ in jobs]
        self.pruned: set[int] = set()

    def after_epoch(self, epoch: int) -> None:
        for index, (job, errors) in enumerate(zip(self.jobs, self.milestones, strict=True)):
            epochs = job.config.settings.train.epochs
            is_due = epochs > epoch >= epochs * (len(errors) + 1) / (len(job.thresholds) + 1)
            if is_due and self.stack.is_training(index):
                valid = self.dataset.parts["valid"]
                answer = NeuralNetwork.from_stack(self.stack, index).predict_rows(valid)
                errors.append(Errors(valid.actual, answer.median).mae)
                if errors[-1] > job.thresholds[len(errors) - 1]:
                    self.stack.stop(index)
                    self.pruned.add(index)


def member_bytes(settings: Settings, dataset: Dataset) -> int:
    """Return an upper estimate of the memory that one more network in a stack takes."""
    (rows, inputs), outputs = dataset.examples.inputs.shape, settings.train.outputs(1)
    rows = settings.train.draws or rows
    batch = rows if settings.train.batch_size == "all" else min(settings.train.batch_size, rows)
    shapes = settings.model.shapes(inputs, outputs)

    weights = 10 * sum(map(math.prod, shapes))  # with gradient, optimiser, decay and best copy
    layers = 5 * sum(units + 1 for units, _ in shapes) * (batch + ROWS_PER_PASS) + batch * inputs
    epoch = rows * (8 + 6 * outputs)  # the order of rows, targets, predictions and losses
    return int(weights + layers + epoch) * np.dtype(settings.model.dtype).itemsize


def form_stacks(
    jobs: Sequence[Job], dataset: Dataset, workers: int, memory_mb: int
) -> Iterator[list[Job]]:
    """Yield stacks small enough to fit the memory budget and to leave work for every worker."""
    all_members = sum(job.config.settings.model.members for job in jobs)
    fair_share = math.ceil(all_members / (workers * STACKS_PER_WORKER))
    for alike in grouped(jobs, lambda job: shared_settings(job.config.settings)):
        bytes_each = member_bytes(alike[0].config.settings, dataset)
        affordable = memory_mb * 2**20 // (workers * bytes_each)
        stack: list[Job] = []
        for job in alike:
            members = sum(other.config.settings.model.members for other in (*stack, job))
            if stack and members > min(MOST_MEMBERS, fair_share, affordable):
                yield stack
                stack = []
            stack.append(job)
        yield stack
