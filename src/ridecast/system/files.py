"""Atomic writes of files and folders, errors for damaged ones, and JSON, npz and hashes."""

import ctypes
import hashlib
import io
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints
from zipfile import BadZipFile

lazy import numpy as np
lazy import psutil

from ridecast.settings.errors import RidecastError

SCRATCH = ".writing-"
DAMAGE = (OSError, ValueError, KeyError, EOFError, BadZipFile)  # raised by a damaged file
AT_FDCWD, RENAME_EXCHANGE = -100, 2


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path for a file or folder, which replaces `path` on success."""
    try:
        with scratch_in(path.parent) as at:
            yield (new := at / path.name)
            for file in filter(Path.is_file, (new, *new.rglob("*"))):
                with file.open("ab") as written:  # or a power cut could leave it empty
                    os.fsync(written.fileno())
            if path.is_dir():
                _exchange(new, path)
            else:
                new.replace(path)
    except OSError as error:
        raise RidecastError(f"cannot write {path}: {error.strerror or error}") from None


@contextmanager
def scratch_in(folder: Path) -> Iterator[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    _clear_leftovers(folder)
    with tempfile.TemporaryDirectory(dir=folder, prefix=f"{SCRATCH}{os.getpid()}-") as scratch:
        yield Path(scratch)


def _exchange(new: Path, folder: Path) -> None:
    """Put `new` in the place of a folder: atomically on Linux, elsewhere by two renames."""
    swap = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    if not swap or swap(AT_FDCWD, bytes(new), AT_FDCWD, bytes(folder), RENAME_EXCHANGE):
        try:
            folder.rename(new.with_name(f"{new.name}.old"))
            new.rename(folder)
        finally:
            _restore(new.parent)


def _restore(scratch: Path) -> None:
    """Move a replaced folder back from the scratch folder if the new one never took its place."""
    for old in scratch.glob("*.old"):
        if not (place := scratch.parent / old.stem).exists():
            old.rename(place)


def _clear_leftovers(folder: Path) -> None:
    """Delete the scratch folders of processes that were killed while writing."""
    for scratch in folder.glob(f"{SCRATCH}[0-9]*-*"):
        if (owner := scratch.name.split("-")[1]).isdigit() and not psutil.pid_exists(int(owner)):
            _restore(scratch)
            shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def intact(path: Path) -> Iterator[Path]:
    """Turn a failure to read a stage's output into an error that says how to make it anew."""
    try:
        yield path
    except RidecastError:
        raise
    except DAMAGE as error:
        cause = f"{path} is missing or damaged ({error})"
        raise RidecastError(f"{cause}: `ridecast repro` makes it anew") from None


def write_files(folder: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def replace_folder(folder: Path, files: dict[str, bytes]) -> None:
    with replacing(folder) as new:
        write_files(new, files)


def replace_file(path: Path, content: bytes) -> None:
    with replacing(path) as new:
        new.write_bytes(content)


def to_json(value: object) -> bytes:
    return (json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n").encode()


def from_json(kind: Any, value: Any) -> Any:
    """Rebuild a value of this type from parsed JSON, with its dataclasses and tuples.

    Pydantic could do this, but importing it would slow every forecast.
    """
    parts = get_args(kind)
    if not isinstance(value, dict | list):
        return value
    if isinstance(kind, UnionType):
        return from_json(parts[0], value)
    if isinstance(value, list):
        items = [from_json(parts[0], item) for item in value] if parts else value
        return get_origin(kind)(items) if parts else kind(*items)
    if parts:
        return {key: from_json(parts[1], item) for key, item in value.items()}
    types = get_type_hints(kind)
    return kind(**{key: from_json(types[key], item) for key, item in value.items()})


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def to_npz(arrays: dict[str, Any]) -> bytes:
    np.savez(file := io.BytesIO(), allow_pickle=False, **arrays)
    return file.getvalue()
