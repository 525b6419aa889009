"""A long training's state on disk, so that the same training goes on from there."""

import json
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ridecast.base.errors import RidecastError
from ridecast.base.files import DAMAGE, digest, replacing, to_json
from ridecast.base.installed import ARITHMETIC, code_hash
from ridecast.base.settings import Settings
from ridecast.features.dataset import Dataset
from ridecast.nn import Training

SECONDS = 5.0  # between saves
PAUSE = 20  # or, if that is longer, so many times what a save takes
KEPT_SECONDS = 30 * 86400
ARRAY = "an array, numbered"


class Checkpoint:
    def __init__(self, folder: Path, dataset: Dataset, settings: Settings) -> None:
        facts = [dataset.data_hash, dataset.experience.last_time, asdict(settings)]
        self.path = folder / f"{digest(to_json([*facts, code_hash(ARITHMETIC)]))[:32]}.npz"
        self.due = time.monotonic() + SECONDS

    def resume(self, training: Training) -> None:
        """Without a whole checkpoint, the training starts from its beginning."""
        with suppress(*DAMAGE):
            with self.path.open("rb") as file:
                saved = dict(np.load(file))
            state = json.loads(
                saved["state"].item(), object_hook=lambda d: saved.get(d.get(ARRAY), d)
            )
            training.restore(state)

    def save_if_due(self, training: Training) -> None:
        if (start := time.monotonic()) < self.due:
            return
        arrays: dict[str, Any] = {}

        def set_aside(array: np.ndarray) -> dict[str, str]:
            arrays[name := str(len(arrays))] = array
            return {ARRAY: name}

        state = json.dumps(training.state(), default=set_aside)
        with suppress(RidecastError), replacing(self.path) as new:  # training can do without
            np.savez(new, state=state, **arrays)
        self.due = time.monotonic() + max(SECONDS, PAUSE * (time.monotonic() - start))

    def discard(self) -> None:
        """And those of trainings that nobody has come back to."""
        for path in self.path.parent.glob("*.npz"):
            with suppress(OSError):
                if path == self.path or path.stat().st_mtime < time.time() - KEPT_SECONDS:
                    path.unlink()
