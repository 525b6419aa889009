"""The installed package: its version, its source files and their hashes."""

from functools import cache
from pathlib import Path
lazy from importlib.metadata import version  # slow, and every command imports this module

from ridecast.system.files import digest

PACKAGE = Path(__file__).parents[1]
# The packages whose code can change a model's numbers.
ARITHMETIC = ("settings", "system", "series", "ingest", "features", "models", "forecasting", "nn")


@cache
def release(package: str = "ridecast") -> str:
    return version(package)


def source_files(parts: tuple[str, ...] = ("",)) -> list[Path]:
    """List the source files in these files and folders of the package; by default, all."""
    paths = (*(PACKAGE / part, *(PACKAGE / part).rglob("*")) for part in parts)
    return sorted(path for path in paths if path.suffix in (".py", ".html", ".css", ".npz"))


def source_hash(parts: tuple[str, ...] = ("",)) -> str:
    return digest(b"".join(path.read_bytes() for path in source_files(parts)))


@cache
def code_hash(parts: tuple[str, ...] = ("",)) -> str:
    """Hash the source together with the versions of the libraries that affect its numbers."""
    versions = [release(name) for name in ("holidays", "numpy", "pandas")]
    return digest(" ".join([source_hash(parts), *versions]).encode())
