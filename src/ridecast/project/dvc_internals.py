"""Repairing the lock files that a killed DVC leaves half written, and then refuses to read.

DVC has no public call for this, so this is the only module that imports its internals.
"""

import json
import re
from contextlib import suppress
from pathlib import Path

lazy from dvc.exceptions import DvcException
lazy from dvc.lock import Lock, LockError
lazy from dvc.schema import COMPILED_LOCKFILE_SCHEMA
lazy from dvc.utils.serialize import parse_yaml
lazy from dvc.utils.strictyaml import validate

from ridecast.system.files import replace_file

LOCK_FILE = Path("dvc.lock")
RWLOCK = Path(".dvc/tmp/rwlock")  # the paths that running stages use
REPO_LOCK = Path(".dvc/tmp/lock")  # DVC holds it while it writes either file

USUAL_END = rb" (size|nfiles): \d+\r?\n\Z"  # the size of a stage's last output
HEAD = b"schema: '2.0'\nstages:\n"
STAGE_START = rb"(?m)^(?=  \S)"


def repair_lock_files(root: Path) -> None:
    """Delete a truncated rwlock, and drop a truncated last stage from dvc.lock, to be rerun."""
    if not (_is_cut_json(root / RWLOCK) or _may_be_cut(root / LOCK_FILE)):
        return
    (root / REPO_LOCK).parent.mkdir(parents=True, exist_ok=True)
    with suppress(LockError), Lock(root / REPO_LOCK):  # DVC itself will say that it is busy
        if _is_cut_json(root / RWLOCK):
            (root / RWLOCK).unlink()
        if _may_be_cut(root / LOCK_FILE):
            _drop_cut_stage(root / LOCK_FILE)


def _is_cut_json(path: Path) -> bool:
    try:
        json.loads(path.read_bytes())
    except ValueError:
        return True
    except FileNotFoundError:
        pass
    return False


def _may_be_cut(path: Path) -> bool:
    """Whether dvc.lock may be truncated, judged by its last line to avoid importing DVC."""
    return path.is_file() and not re.search(USUAL_END, path.read_bytes())


def _drop_cut_stage(path: Path) -> None:
    """Drop the last stage if that makes dvc.lock valid, and leave other damage to DVC."""
    if b"<<<<<<<" in (text := path.read_bytes()) or _is_valid(text):
        return
    head, *stages = re.split(STAGE_START, text)
    if len(stages) < 2 and HEAD.startswith(head.rstrip(b" ")):
        path.unlink()
    elif _is_valid(rest := b"".join([head, *stages[:-1]])):
        replace_file(path, rest)
    else:
        return
    print(f"{LOCK_FILE} was cut short. The stages that it lost will run again.", flush=True)


def _is_valid(text: bytes) -> bool:
    with suppress(DvcException):
        return bool(validate(parse_yaml(text, LOCK_FILE), COMPILED_LOCKFILE_SCHEMA))
    return False
