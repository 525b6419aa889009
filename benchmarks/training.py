"""The engine beside its peers, and the reference presets beside their per-row loops."""

import math
import os
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

from benchmarks import peers
from ridecast import nn
from ridecast.config.composer import Composer
from ridecast.features.dataset import Dataset
from ridecast.ingest.read import ingest
from ridecast.models.stack import Stack
from ridecast.report.terminal import table
from tests.nn import per_row

ROOT = Path(__file__).parents[1]
ROWS, EPOCHS, ROUNDS = 15_360, 10, 3
SHAPES = [
    ((10,), 128, 1),
    ((10,), 128, 32),
    ((64, 64), 256, 1),
    ((64, 64), 256, 8),
    ((256, 256), 512, 1),
]
PEERS = {"scikit-learn": peers.scikit_learn, "PyTorch": peers.pytorch, "warm JAX": peers.warm_jax}


def best_times(*tasks: Callable[[], object], rounds: int = ROUNDS) -> list[float]:
    """The tasks take turns, so that a slow spell of the machine hits them all."""
    times = np.empty((rounds, len(tasks)))
    for index in np.ndindex(times.shape):
        start = time.perf_counter()
        tasks[index[1]]()
        times[index] = time.perf_counter() - start
    return times.min(axis=0).tolist()


def preset(name: str):
    settings = Composer(ROOT).config([f"experiment={name}"]).settings
    return settings, Dataset.prepare(ingest(settings.data, ROOT), settings)


def matrix_product_rate() -> float:
    square = np.ones((2048, 2048), np.float32)
    return 2 * len(square) ** 3 / best_times(lambda: square @ square, rounds=5)[0]


def operations(shape: peers.Shape, inputs: int) -> int:
    """Three products a layer, but the first layer passes no error back."""
    hidden, _, networks = shape
    sizes = list(map(math.prod, nn.Architecture(hidden=hidden, bias=False).shapes(inputs, 1)))
    return 2 * (3 * sum(sizes) - sizes[0]) * ROWS * EPOCHS * networks


def cold_times(x: nn.Array, y: nn.Array, shape: peers.Shape) -> list[float]:
    """Of ridecast and of JAX as whole processes, with their imports and JAX's compiling."""
    with tempfile.TemporaryDirectory() as folder:
        np.savez(path := Path(folder, "examples.npz"), x=x, y=y)
        start = "import numpy, sys; from benchmarks import peers; rows = numpy.load(sys.argv[1])"
        codes = (
            f"{start}; peers.{name}(rows['x'], rows['y'], {shape}, {EPOCHS})"
            for name in ("ridecast", "warm_jax")
        )
        run = partial(subprocess.run, cwd=ROOT, check=True)
        return best_times(*(partial(run, [sys.executable, "-c", code, path]) for code in codes))


def against_libraries() -> None:
    x, y = (np.array(part[:ROWS], np.float32) for part in preset("usual_mlp")[1].examples[:2])
    peak, rows = matrix_product_rate(), []
    for shape in SHAPES:
        tasks = [partial(train, x, y, shape, EPOCHS) for train in (peers.ridecast, *PEERS.values())]
        errors = [task() for task in tasks]  # also warms each up
        ours, *theirs = best_times(*tasks)
        cold, cold_jax = cold_times(x, y, shape)
        rows.append(
            [
                f"{'-'.join(map(str, shape[0]))}, batch {shape[1]}, {shape[2]} stacked",
                f"{ours / EPOCHS * 1000:.1f}",
                *(f"{seconds / ours:.2f}x" for seconds in theirs),
                f"{cold_jax / cold:.2f}x",
                f"{operations(shape, x.shape[1]) / ours / peak:.0%}",
                " ".join(f"{error:.3f}" for error in errors),
            ]
        )
    kernel = next(info["architecture"] for info in threadpool_info() if "architecture" in info)
    print(f"Each peer's time over ridecast's. Matrix product: {peak / 1e9:.0f} GFLOP/s ({kernel})")
    print(
        table(
            ["shape", "ms an epoch", *PEERS, "cold JAX", "of that rate", "final MSE of each"], rows
        )
    )


def against_per_row_loops() -> None:
    rows = []
    for name in ("tanh_full_batch", "sigmoid_online"):
        settings, dataset = preset(name)
        x, y = (part.astype(float) for part in dataset.examples[:2])
        recipe, stream = settings.train, np.random.default_rng(0)
        shapes = nn.Architecture(hidden=settings.model.hidden, bias=False).shapes(x.shape[1], 1)
        weights = [stream.normal(0, 0.2, shape) for shape in shapes]
        length = (
            stream.integers(len(x), size=(recipe.epochs, recipe.draws))
            if recipe.draws
            else recipe.epochs
        )
        loop = partial(getattr(per_row, name), x, y, *weights, recipe.lr, length)
        ours, theirs = best_times(
            lambda dataset=dataset, settings=settings: Stack(
                dataset.training_set, [settings]
            ).train(),
            lambda loop=loop: deque(loop(), maxlen=0),
            rounds=2,
        )
        rows.append([name, f"{ours:.3f}", f"{theirs:.2f}", f"{theirs / ours:.2f}x"])
    print(table(["preset", "ridecast, s", "per-row loop, s", "ratio"], rows))


if __name__ == "__main__":
    if hasattr(os, "sched_setaffinity"):  # JAX sizes its thread pool by the cores it may use
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    with threadpool_limits(1):
        against_libraries()
        against_per_row_loops()
