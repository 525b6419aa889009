"""The repository's dvc.yaml, for a project that has the package and not its source."""

import io
from pathlib import Path

from ruamel.yaml import YAML

from ridecast.base import project

CODE = ("src/ridecast", "uv.lock")


def without_source(path: Path) -> bytes:
    """Where a stage depends on source files, it depends on the installed version instead."""
    yaml = YAML()
    yaml.indent(sequence=4, offset=2)
    yaml.width = 100
    pipeline, version = yaml.load(path), project.VERSION.as_posix()
    for stage in pipeline["stages"].values():
        stage["deps"] = [dep for dep in stage["deps"] if not dep.startswith(CODE)] + [version]
    # DVC cannot watch a package, so this stage runs every time. Its file changes with an upgrade.
    outs = [{version: {"cache": False}}]
    watch = {"cmd": "ridecast stage version", "always_changed": True, "outs": outs}
    pipeline["stages"].insert(0, "version", watch)
    yaml.dump(pipeline, file := io.BytesIO())
    return file.getvalue()
