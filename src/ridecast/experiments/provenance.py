"""Which code made a run."""

import subprocess
from functools import cache
from importlib.metadata import version
from pathlib import Path

from ridecast.base.files import digest
from ridecast.base.installed import source_hash

ARITHMETIC = ("base", "data", "features", "forecasting", "nn")


@cache
def code_hash(folders: tuple[str, ...] = ("",)) -> str:
    """Of the package as imported, and the versions of the libraries that compute its numbers."""
    versions = [version(name) for name in ("numpy", "pandas")]
    return digest(" ".join([source_hash(folders), *versions]).encode())


def git_tags(root: Path) -> dict[str, str]:
    def git(*arguments: str) -> str:
        done = subprocess.run(["git", *arguments], cwd=root, capture_output=True, check=False)
        return done.stdout.decode(errors="replace").strip() if done.returncode == 0 else ""

    commit = git("rev-parse", "HEAD")
    if not commit:
        return {}
    changed = git("--no-optional-locks", "status", "--porcelain", "conf", "src", "params.yaml")
    return {
        "mlflow.source.git.commit": commit,
        "mlflow.source.git.dirty": str(bool(changed)).lower(),
    }
