"""Which code made a run."""

import subprocess
from functools import cache
from importlib.metadata import version
from pathlib import Path

import ridecast
from ridecast.base.files import digest

ARITHMETIC = ("base", "data", "features", "forecasting", "nn")


@cache
def code_hash(folders: tuple[str, ...] = (".",)) -> str:
    """Of the package as imported, and the versions of the libraries that compute its numbers."""
    package = Path(ridecast.__file__).parent
    paths = [path for folder in folders for path in sorted((package / folder).rglob("*.py"))]
    versions = [version(name).encode() for name in ("numpy", "pandas")]
    return digest(b"".join([*(path.read_bytes() for path in paths), *versions]))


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
