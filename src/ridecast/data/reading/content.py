"""A file's bytes, which may be too many to copy."""

import mmap
from collections.abc import Iterator
from pathlib import Path

import numpy as np

Content = bytes | mmap.mmap
BLOCK = 2**20


def content_of(path: Path) -> Content:
    with path.open("rb") as file:
        is_small = path.stat().st_size <= BLOCK
        return file.read() if is_small else mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def blocks(content: Content) -> Iterator[bytes]:
    return (content[start : start + BLOCK] for start in range(0, len(content), BLOCK))


def count(content: Content, character: str) -> int:
    views = (np.frombuffer(block, np.uint8) for block in blocks(content))
    return int(sum(np.count_nonzero(view == ord(character)) for view in views))
