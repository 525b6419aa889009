import random

import pytest
from dvc.lock import Lock
from dvc.repo import Repo
from dvc.rwlock import rwlock
from dvc.schema import COMPILED_LOCKFILE_SCHEMA
from dvc.utils import strictyaml

from ridecast.project.dvc_internals import LOCK_FILE, REPO_LOCK, RWLOCK, repair_lock_files
from tests.support import ROOT

WHOLE = (ROOT / LOCK_FILE).read_bytes().partition(b"\n  split:")[0] + b"\n"


def repaired(root, record, content):
    (root / record).parent.mkdir(parents=True, exist_ok=True)
    (root / record).write_bytes(content)
    repair_lock_files(root)
    return (root / record).read_bytes() if (root / record).exists() else None


def test_dvc_still_keeps_its_locks_where_ridecast_looks(tmp_path, monkeypatch):
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path / "site"))
    (root := tmp_path / "project").mkdir()
    with Repo.init(str(root), no_scm=True) as repo:
        assert (type(repo.lock), repo.lock.lockfile) == (Lock, str(root / REPO_LOCK))
        with rwlock(repo.tmp_dir, repo.fs, "stage", [], ["output"], False):
            assert b"output" in (root / RWLOCK).read_bytes()


def test_a_lock_file_cut_anywhere_opens_and_keeps_its_whole_stages(tmp_path):
    for cut in [*range(40), *random.Random(0).sample(range(len(WHOLE)), 60)]:
        if (left := repaired(tmp_path, LOCK_FILE, WHOLE[:cut])) is not None:
            strictyaml.load(str(tmp_path / LOCK_FILE), COMPILED_LOCKFILE_SCHEMA)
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
    assert repaired(tmp_path, LOCK_FILE, content) == content


def test_a_cut_rwlock_is_deleted_unless_dvc_is_writing_it(tmp_path, monkeypatch):
    monkeypatch.setattr("dvc.lock.DEFAULT_TIMEOUT", 0)
    whole = b'{"write": {"a": {"pid": 1, "cmd": "dvc"}}}'
    assert repaired(tmp_path, RWLOCK, whole) == whole
    for cut in range(len(whole)):
        assert repaired(tmp_path, RWLOCK, whole[:cut]) is None
    with Lock(tmp_path / REPO_LOCK):
        assert repaired(tmp_path, RWLOCK, b"") == b""
