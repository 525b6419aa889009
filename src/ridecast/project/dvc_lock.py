"""DVC rewrites two records in place. A kill leaves half of one, and DVC then refuses to run."""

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

STAGES = Path("dvc.lock")
CLAIMS = Path(".dvc/tmp/rwlock")  # the paths that running stages use
GUARD = Path(".dvc/tmp/lock")  # DVC holds it while it writes either

AFTER_A_FILE = rb" (size|nfiles): \d+\r?\n\Z"  # where dvc.lock can end
HEAD = b"schema: '2.0'\nstages:\n"
STAGE_START = rb"(?m)^(?=  \S)"


def mend(root: Path) -> None:
    """A stage whose record is lost runs again, to the same bytes."""
    if not (_is_cut_json(root / CLAIMS) or _may_be_cut(root / STAGES)):
        return
    (root / GUARD).parent.mkdir(parents=True, exist_ok=True)
    with suppress(LockError), Lock(root / GUARD):  # DVC itself will say that it is busy
        if _is_cut_json(root / CLAIMS):
            (root / CLAIMS).unlink()
        if _may_be_cut(root / STAGES):
            _drop_cut_stage(root / STAGES)


def _is_cut_json(path: Path) -> bool:
    with suppress(FileNotFoundError):
        try:
            json.loads(path.read_bytes())
        except ValueError:
            return True
    return False


def _may_be_cut(path: Path) -> bool:
    """A quick sign, which spares a usual run the import of DVC's parser."""
    return path.is_file() and not re.search(AFTER_A_FILE, path.read_bytes())


def _drop_cut_stage(path: Path) -> None:
    """Damage elsewhere, such as a merge conflict, is left for DVC to report."""
    if b"<<<<<<<" in (text := path.read_bytes()) or _is_valid(text):
        return
    head, *stages = re.split(STAGE_START, text)
    if len(stages) < 2 and HEAD.startswith(head.rstrip(b" ")):
        path.unlink()
    elif _is_valid(rest := b"".join([head, *stages[:-1]])):
        replace_file(path, rest)
    else:
        return
    print(f"{STAGES} was cut short. The stages that it lost will run again.", flush=True)


def _is_valid(text: bytes) -> bool:
    with suppress(DvcException):
        return bool(validate(parse_yaml(text, STAGES), COMPILED_LOCKFILE_SCHEMA))
    return False
