"""The package as it was imported."""

from pathlib import Path

from ridecast.base.files import digest

PACKAGE = Path(__file__).parents[1]


def release() -> str:
    from importlib.metadata import version  # slow, and every command imports this module

    return version("ridecast")


def source_hash(folders: tuple[str, ...] = (".",)) -> str:
    paths = [path for folder in folders for path in sorted((PACKAGE / folder).rglob("*.py"))]
    return digest(b"".join(path.read_bytes() for path in paths))
