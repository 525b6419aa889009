"""Creating a project: it is built in a scratch folder and moved into place, replacing no file."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from ridecast.config.defaults import template
from ridecast.config.params import Params
from ridecast.project.initial_settings import InitialSettings, data_yaml
from ridecast.project.upgrade import without_source
from ridecast.settings.errors import require, some
from ridecast.system import paths
from ridecast.system.files import scratch_in, write_files
from ridecast.system.process import uninterrupted

ROOT_FILES = ("params.yaml", ".gitignore", ".gitattributes", ".dvcignore")
COPIED = (*ROOT_FILES, ".dvc/config", ".dvc/.gitignore")
RAW, OWN = Path("data/raw"), "own"
DATA_CONFIG = paths.CONF / "data" / f"{OWN}.yaml"
# A folder must have none of these: init writes them, or the pipeline would replace them.
TAKEN = (*ROOT_FILES, ".dvc", "dvc.yaml", "dvc.lock", "conf", "data/prepared", "models", "reports")


def require_room(folder: Path) -> None:
    """Refuse a folder in which a project would replace something, or a machine without git."""
    require(shutil.which("git"), "a project needs git, which is not on the PATH")
    require(folder.is_dir() or not folder.exists(), f"{folder} is a file: name a new folder")
    _require_free(folder, list(map(Path, TAKEN)))


def create(folder: Path, files: list[Path], initial: InitialSettings | None) -> None:
    """Create a project for the table in these files or, without any, for the bike table."""
    is_new = not folder.exists()
    try:
        with scratch_in(folder) as scratch:
            _build(scratch.absolute(), files, initial)
            if (folder / ".git").exists():  # the user's own repository, and theirs to commit to
                shutil.rmtree(scratch / ".git")
            with uninterrupted():
                _move(scratch, folder, files)
    finally:
        if is_new and folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()


def _build(root: Path, files: list[Path], initial: InitialSettings | None) -> None:
    source = template()
    (source / paths.CONF).copy(root / paths.CONF)
    write_files(root, {name: (source / name).read_bytes() for name in COPIED})
    write_files(root, {"dvc.yaml": without_source(source / "dvc.yaml")})
    if initial:
        params = Params({"data": OWN}, initial.lengths, _copy(files, root).as_posix())
        write_files(root, {str(DATA_CONFIG): data_yaml(initial)})
    else:
        params = Params({}, {}, Params.read(source).data_path)
        (root / RAW).parent.mkdir()
        (source / RAW).copy(root / RAW)
    params.write(root)

    _run(root, "git", "init", "--quiet")
    _run(root, sys.executable, "-m", "dvc", "add", "--quiet", params.data_path)
    _run(root, "git", "add", "--all")
    # `dvc exp` needs a commit, also from someone whom git does not know yet.
    author = subprocess.run(["git", "var", "GIT_AUTHOR_IDENT"], cwd=root, capture_output=True)
    identity = ["-c", "user.name=ridecast", "-c", "user.email="] if author.returncode else []
    commit = ["commit", "--quiet", "--no-verify", "-m", "Start a ridecast project"]
    _run(root, "git", *identity, *commit)


def _copy(files: list[Path], root: Path) -> Path:
    """Copy files into data/raw under safe names; return the one file, or the folder of several."""
    place = RAW / "table" if len(files) > 1 else RAW
    (root / place).mkdir(parents=True)
    for number, file in enumerate(files, 1):
        name = re.sub(r"[^\w.-]+", "_", file.name).lstrip(".-")
        if (root / place / name).exists():
            name = f"{number}_{name}"
        file.copy(root / place / name)
    return place if len(files) > 1 else place / name


def _run(root: Path, *command: str) -> None:
    # Inside a git hook or a DVC stage, these would point at another repository.
    inherited = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "DVC_ROOT")
    environment = {key: value for key, value in os.environ.items() if key not in inherited}
    done = subprocess.run(command, cwd=root, env=environment, capture_output=True, errors="replace")
    require(done.returncode == 0, f"cannot set up git and DVC: {done.stderr}")


def _move(built: Path, folder: Path, tables: list[Path]) -> None:
    """Move a built project into a folder, adding to its data/ and data/raw/ if it has them."""
    shared = [Path(), *(path for path in (RAW.parent, RAW) if (folder / path).is_dir())]
    entries = [path.relative_to(built) for one in shared for path in (built / one).iterdir()]
    in_place = {table.resolve() for table in tables if len(tables) == 1}
    entries = [e for e in entries if e not in shared and (folder / e).resolve() not in in_place]
    _require_free(folder, entries)
    for entry in entries:
        (built / entry).rename(folder / entry)


def _require_free(folder: Path, paths: list[Path]) -> None:
    taken = some(str(path) for path in paths if os.path.lexists(folder / path))
    require(not taken, f"{folder} has {taken} already, which would be replaced: name a new folder")


def next_steps(folder: Path, initial: InitialSettings | None) -> str:
    lines = [f"Made a project in {folder}."]
    if initial:
        horizon, valid, test = initial.lengths.values()
        data = initial.guess.settings
        is_undecided = data.covariates and not data.known
        advice = ": add to `known` those you will have in advance" if is_undecided else ""
        lines += [
            f"It forecasts {horizon} ahead, tests on the last {test} and validates on {valid}.",
            f"The columns are in {DATA_CONFIG}{advice}.",
        ]
    return "\n".join([*lines, f"Next: cd {shlex.quote(str(folder))} && ridecast repro"])
