"""The record that models/final did not become the champion, which needs no MLflow to read."""

import json
from collections.abc import Iterator
from pathlib import Path

from ridecast.system import paths
from ridecast.system.files import replace_file, to_json


def record_turned_down(root: Path, model_id: str, reason: str) -> None:
    replace_file(root / paths.TURNED_DOWN, to_json({model_id: reason}))


def forget_turned_down(root: Path) -> None:
    (root / paths.TURNED_DOWN).unlink(missing_ok=True)


def turned_down_note(root: Path, model_id: str) -> Iterator[str]:
    path = root / paths.TURNED_DOWN
    if reason := path.exists() and json.loads(path.read_bytes()).get(model_id):
        yield (
            f"This model, models/final, was turned down as champion: {reason}. To forecast with "
            "the champion, add `--model @champion`."
        )
