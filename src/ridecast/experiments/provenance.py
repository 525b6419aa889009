"""Which code made a run."""

import subprocess
from functools import cache
from importlib.metadata import version
from pathlib import Path

import ridecast
from ridecast.base.files import digest


@cache
def code_hash() -> str:
    """Of the package as imported, and the versions of the libraries that compute its numbers."""
    package = Path(ridecast.__file__).parent
    sources = [path.read_bytes() for path in sorted(package.rglob("*.py"))]
    return digest(b"".join([*sources, *(version(name).encode() for name in ("numpy", "pandas"))]))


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
