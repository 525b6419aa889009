import pandas as pd
import pytest

from tests.data.support import inspect


@pytest.fixture
def read(tmp_path):
    """From text, bytes or frames, each of which becomes a file."""

    def read(*contents, **options):
        paths = [tmp_path / f"{name}.csv" for name in "abcdef"[: len(contents)]]
        for path, content in zip(paths, contents, strict=True):
            content = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return inspect(*paths, **options)

    return read
