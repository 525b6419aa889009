"""Writing files so that a failure never leaves half of one, or loses the one before."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a place to write a file or folder, which becomes `path` once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".writing-") as scratch:
        new = Path(scratch, path.name)
        yield new
        if path.is_dir():  # a rename cannot replace a folder
            shutil.move(path, Path(scratch, f"{path.name}.old"))
        new.replace(path)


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


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
