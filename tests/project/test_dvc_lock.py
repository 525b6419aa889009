import random

import pytest
from dvc.lock import Lock
from dvc.schema import COMPILED_LOCKFILE_SCHEMA
from dvc.utils import strictyaml

from ridecast.project.dvc_lock import CLAIMS, GUARD, STAGES, mend
from tests.support import ROOT

WHOLE = (ROOT / STAGES).read_bytes().partition(b"\n  split:")[0] + b"\n"


def mended(root, record, content):
    (root / record).parent.mkdir(parents=True, exist_ok=True)
    (root / record).write_bytes(content)
    mend(root)
    return (root / record).read_bytes() if (root / record).exists() else None


def test_a_lock_file_cut_anywhere_opens_and_keeps_its_whole_stages(tmp_path):
    for cut in [*range(40), *random.Random(0).sample(range(len(WHOLE)), 60)]:
        if (left := mended(tmp_path, STAGES, WHOLE[:cut])) is not None:
            strictyaml.load(str(tmp_path / STAGES), COMPILED_LOCKFILE_SCHEMA)
        assert WHOLE.startswith(left or b"")
        assert (left or b"").count(b" cmd: ") >= WHOLE[:cut].count(b" cmd: ") - 1


@pytest.mark.parametrize(
    "content",
    [
        WHOLE,
        WHOLE + b"  own:\n    cmd: echo\n",
        WHOLE + b"<<<<<<< HEAD\n      size: 1\n=======\n      size: 2\n>>>>>>> other\n",
        WHOLE.replace(b"  ", b"    ") + b"mistake",
    ],
    ids=["whole", "a stage without outputs", "a merge conflict", "edited by hand"],
)
def test_other_lock_files_stay_as_they_are(tmp_path, content):
    assert mended(tmp_path, STAGES, content) == content


def test_cut_claims_go_unless_dvc_is_writing_them(tmp_path, monkeypatch):
    monkeypatch.setattr("dvc.lock.DEFAULT_TIMEOUT", 0)
    whole = b'{"write": {"a": {"pid": 1, "cmd": "dvc"}}}'
    assert mended(tmp_path, CLAIMS, whole) == whole
    for cut in range(len(whole)):
        assert mended(tmp_path, CLAIMS, whole[:cut]) is None
    with Lock(tmp_path / GUARD):
        assert mended(tmp_path, CLAIMS, b"") == b""
