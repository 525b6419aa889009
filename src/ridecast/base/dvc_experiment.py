"""The `dvc exp run` that this process is a part of, if any."""

import os
from pathlib import Path

COPIES = Path(".dvc/tmp/exps")  # where DVC runs queued and temporary experiments


def real_project(root: Path) -> Path:
    """Return the project of which `root` is DVC's temporary copy, or else `root` itself."""
    original = Path(os.environ.get("DVC_ROOT", root))
    if not root.resolve().is_relative_to((original / COPIES).resolve()):
        return root
    return original / root.relative_to(_dvc_root(root))


def experiment_name(root: Path) -> str | None:
    """Return DVC's name for the experiment, unless it is inherited from another project's."""
    running_in = Path(os.environ.get("DVC_ROOT", root))
    is_own = running_in.resolve() == _dvc_root(real_project(root)).resolve()
    return os.environ.get("DVC_EXP_NAME") if is_own else None


def _dvc_root(root: Path) -> Path:
    return next((folder for folder in (root, *root.parents) if (folder / ".dvc").is_dir()), root)
