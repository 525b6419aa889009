"""Saving a long training's state, so that it can resume after it is cut short."""

import json
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ridecast.nn import Training
from ridecast.settings.errors import RidecastError
from ridecast.system.files import DAMAGE, digest, replacing, to_json
from ridecast.system.installed import ARITHMETIC, code_hash

SECONDS = 5.0  # between saves
PAUSE = 20  # or, if that is longer, so many times what a save takes
KEPT_SECONDS = 30 * 86400
ARRAY = "an array, numbered"


class Checkpoint:
    def __init__(self, folder: Path, rows: str, settings: Any) -> None:
        """Name the checkpoint file by a hash of the data's id `rows`, the settings and the code."""
        key = digest(to_json([rows, asdict(settings), code_hash(ARITHMETIC)]))
        self.path = folder / f"{key[:32]}.npz"
        self.due = time.monotonic() + SECONDS

    def resume(self, training: Training) -> None:
        """Restore the saved state. If there is none, or it is damaged, training starts afresh."""
        with suppress(*DAMAGE):
            with self.path.open("rb") as file:
                saved = dict(np.load(file))
            state = json.loads(
                saved["state"].item(), object_hook=lambda d: saved.get(d.get(ARRAY), d)
            )
            training.restore(state)

    def save_if_due(self, training: Training) -> None:
        if (start := time.monotonic()) >= self.due:
            self.save(training)
            self.due = time.monotonic() + max(SECONDS, PAUSE * (time.monotonic() - start))

    def save(self, training: Training) -> None:
        arrays: dict[str, Any] = {}

        def set_aside(array: np.ndarray) -> dict[str, str]:
            arrays[name := str(len(arrays))] = array
            return {ARRAY: name}

        state = json.dumps(training.state(), default=set_aside)
        with suppress(RidecastError), replacing(self.path) as new:  # training can do without
            np.savez(new, state=state, **arrays)

    def discard(self) -> None:
        """Delete this checkpoint, and any that nobody has resumed for a month."""
        for path in self.path.parent.glob("*.npz"):
            with suppress(OSError):
                if path == self.path or path.stat().st_mtime < time.time() - KEPT_SECONDS:
                    path.unlink()
