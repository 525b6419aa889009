"""The record of the models that are not to be served, which needs no MLflow to read."""

from pathlib import Path

from ridecast.system import paths
from ridecast.system.files import replace_file


def record_turned_down(root: Path, model_id: str, reason: str) -> None:
    replace_file(root / paths.TURNED_DOWN / model_id, reason.encode())


def forget_turned_down(root: Path, model_id: str) -> None:
    (root / paths.TURNED_DOWN / model_id).unlink(missing_ok=True)


def why_turned_down(root: Path, model_id: str) -> str:
    """Return the reason why a model is not the champion, or "" if it was never turned down."""
    path = root / paths.TURNED_DOWN / model_id
    return path.read_text("utf-8") if path.exists() else ""
