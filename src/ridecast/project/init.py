"""Writing a project: built aside and then moved into place, over nothing that is there."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from ridecast.config.defaults import template
from ridecast.config.params import Params
from ridecast.project.outline import Outline, describe
from ridecast.project.upgrade import without_source
from ridecast.settings.errors import require, some
from ridecast.system import paths
from ridecast.system.files import scratch_in, write_files
from ridecast.system.process import uninterrupted

COPIED = (
    "params.yaml",
    ".gitignore",
    ".gitattributes",
    ".dvcignore",
    ".dvc/config",
    ".dvc/.gitignore",
)
RAW, OWN = Path("data/raw"), "own"
DESCRIPTION = paths.CONF / "data" / f"{OWN}.yaml"
# What is written now, and what the pipeline will replace.
TAKEN = (*COPIED[:4], ".dvc", "dvc.yaml", "dvc.lock", "conf", "data/prepared", "models", "reports")


def require_room(folder: Path) -> None:
    require(shutil.which("git"), "a project needs git, which is not on the PATH")
    require(folder.is_dir() or not folder.exists(), f"{folder} is a file: name a new folder")
    _require_free(folder, list(map(Path, TAKEN)))


def create(folder: Path, files: list[Path], outline: Outline | None) -> None:
    """On these files or, without any, on the bike table."""
    is_new = not folder.exists()
    try:
        with scratch_in(folder) as scratch:
            _build(scratch.absolute(), files, outline)
            if (folder / ".git").exists():  # the user's own repository, and theirs to commit to
                shutil.rmtree(scratch / ".git")
            with uninterrupted():
                _move(scratch, folder, files)
    finally:
        if is_new and folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()


def _build(root: Path, files: list[Path], outline: Outline | None) -> None:
    source = template()
    (source / paths.CONF).copy(root / paths.CONF)
    write_files(root, {name: (source / name).read_bytes() for name in COPIED})
    write_files(root, {"dvc.yaml": without_source(source / "dvc.yaml")})
    if outline:
        params = Params({"data": OWN}, outline.lengths, _copy(files, root).as_posix())
        write_files(root, {str(DESCRIPTION): describe(outline)})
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
    _run(
        root, "git", *identity, "commit", "--quiet", "--no-verify", "-m", "Start a ridecast project"
    )


def _copy(files: list[Path], root: Path) -> Path:
    """One file as it is and several in a folder, under names that no tool reads a meaning into."""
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
    """data/ and data/raw/ may be there already, and then gain files."""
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


def next_steps(folder: Path, outline: Outline | None) -> str:
    lines = [f"Made a project in {folder}."]
    if outline:
        horizon, valid, test = outline.lengths.values()
        lines += [
            f"It forecasts {horizon} ahead, tests on the last {test} and validates on {valid}.",
            f"The columns are in {DESCRIPTION}: add to `known` those you will have in advance.",
        ]
    return "\n".join([*lines, f"Next: cd {shlex.quote(str(folder))} && ridecast repro"])
