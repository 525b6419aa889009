import tracemalloc

import pytest

from ridecast.features.dataset import Dataset
from ridecast.models.stack import Stack
from ridecast.sweeps.jobs import Job
from ridecast.sweeps.stacks import form_stacks, member_bytes
from tests.support import bike_table, config, settings


def stacks(overrides, memory_mb):
    jobs = [
        Job(text, config(f"experiment=no_history model.members=1 {text}")) for text in overrides
    ]
    return list(
        form_stacks(jobs, Dataset.prepare(bike_table(), jobs[0].config.settings), 1, memory_mb)
    )


def test_only_jobs_of_one_shape_share_a_stack():
    overrides = ["seed=1", "model.hidden=8", "train.lr=1", "train.epochs=2", "train.weight_decay=1"]
    names = [[job.name for job in stack] for stack in stacks(overrides, 1000)]
    assert names == [overrides[::2], ["model.hidden=8"], ["train.epochs=2"]]


def test_a_small_budget_makes_small_stacks():
    overrides = [f"train.batch_size=all seed={seed}" for seed in range(8)]
    assert [max(map(len, stacks(overrides, budget))) for budget in (1, 100, 1000)] == [1, 2, 4]


@pytest.mark.parametrize("shape", ["", "train.batch_size=all", "model.hidden=[256,256]"])
def test_the_estimate_covers_what_a_member_allocates(shape):
    chosen = settings(f"features.draws=1 model.members=1 train.epochs=1 {shape}")
    dataset = Dataset.prepare(bike_table(), chosen)

    def peak(members):
        tracemalloc.start()
        Stack(dataset.training_set, [chosen] * members).train()
        allocated = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return allocated

    assert (peak(5) - peak(1)) / 4 < member_bytes(chosen, dataset)
