"""The package as it was imported."""

from pathlib import Path

from ridecast.base.files import digest

PACKAGE = Path(__file__).parents[1]


def release() -> str:
    from importlib.metadata import version  # slow, and every command imports this module

    return version("ridecast")


def source_files(parts: tuple[str, ...] = ("",)) -> list[Path]:
    """Those in these files and folders of the package."""
    files = (path for kind in ("*.py", "*.html", "*.css") for path in PACKAGE.rglob(kind))
    return sorted(path for path in files if any(path.is_relative_to(PACKAGE / p) for p in parts))


def source_hash(parts: tuple[str, ...] = ("",)) -> str:
    return digest(b"".join(path.read_bytes() for path in source_files(parts)))
