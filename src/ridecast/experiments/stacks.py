"""Which jobs train together."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ridecast.base.settings import Settings
from ridecast.experiments.grouping import grouped
from ridecast.experiments.results import Job
from ridecast.features.dataset import Dataset
from ridecast.forecasting.fitting import shared_settings
from ridecast.nn.network import ROWS_PER_PASS

# More members than this train no faster each, and a kill would lose more work.
MOST_MEMBERS = 16
STACKS_PER_WORKER = 2  # so that one is logged while the next trains


def member_bytes(settings: Settings, dataset: Dataset) -> int:
    """An upper estimate of the memory that one more member takes."""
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
    """Jobs of one shape, few enough for the budget and to leave work for every worker."""
    all_members = sum(job.config.settings.model.members for job in jobs)
    fair_share = math.ceil(all_members / (workers * STACKS_PER_WORKER))
    for alike in grouped(jobs, lambda job: shared_settings(job.config.settings)):
        affordable = (
            memory_mb * 2**20 // (workers * member_bytes(alike[0].config.settings, dataset))
        )
        stack: list[Job] = []
        for job in alike:
            members = sum(other.config.settings.model.members for other in (*stack, job))
            if stack and members > min(MOST_MEMBERS, fair_share, affordable):
                yield stack
                stack = []
            stack.append(job)
        yield stack
