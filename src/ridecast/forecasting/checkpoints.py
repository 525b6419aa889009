"""A long training's state on disk, so that the same training goes on from there."""

import json
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from ridecast.base.files import digest, replacing, to_json
from ridecast.base.installed import ARITHMETIC, code_hash
from ridecast.base.settings import Settings
from ridecast.features.dataset import Dataset
from ridecast.nn import Training

SECONDS = 5.0  # between saves
PAUSE = 20  # or, if that is longer, so many times what a save takes
ARRAY = "an array, numbered"


class Checkpoint:
    def __init__(self, folder: Path, dataset: Dataset, settings: Settings) -> None:
        facts = [dataset.data_hash, dataset.experience.last_time, asdict(settings)]
        self.path = folder / f"{digest(to_json([*facts, code_hash(ARITHMETIC)]))[:32]}.npz"
        self.due = time.monotonic() + SECONDS

    def resume(self, training: Training) -> None:
        """Without a whole checkpoint, the training starts from its beginning."""
        with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile):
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
        with replacing(self.path) as new:
            np.savez(new, state=state, **arrays)
        self.due = time.monotonic() + max(SECONDS, PAUSE * (time.monotonic() - start))

    def discard(self) -> None:
        self.path.unlink(missing_ok=True)
