"""The dvc.yaml of a project outside the checkout: writing a new one, and upgrading an old one."""

import io
from pathlib import Path

lazy from ruamel.yaml import YAML
lazy from ruamel.yaml.error import YAMLError

from ridecast.system import paths
from ridecast.system.files import replace_file

SOURCE_DEPS = ("src/ridecast", "uv.lock")
# What each stage has come to read or write since the first release.
ADDED = [
    ("train", "deps", paths.FEATURES),
    ("evaluate", "deps", paths.FEATURES),
    ("backtest", "outs", paths.BACKTEST),
    ("forecast", "outs", paths.FORECAST),
    ("report", "deps", paths.BACKTEST),
    ("report", "deps", paths.FORECAST),
    ("backtest", "outs", paths.REPORTS / "backtest_totals.csv"),
    ("forecast", "outs", paths.REPORTS / "totals.csv"),
]


def without_source(path: Path) -> bytes:
    """Adapt the repository's pipeline to depend on the installed version, not on source files."""
    pipeline, version = _yaml().load(path), paths.VERSION.as_posix()
    for stage in pipeline["stages"].values():
        stage["deps"] = [dep for dep in stage["deps"] if not dep.startswith(SOURCE_DEPS)] + [
            version
        ]
    # DVC cannot watch a package, so this stage runs every time. Its file changes with an upgrade.
    outs = [{version: {"cache": False}}]
    watch = {"cmd": "ridecast stage version", "always_changed": True, "outs": outs}
    pipeline["stages"].insert(0, "version", watch)
    return _dumped(pipeline)


def upgrade(root: Path) -> None:
    """Add to an old project's dvc.yaml what its stages now need. All else in it stays as it is."""
    path = root / "dvc.yaml"
    text = path.read_bytes() if path.is_file() else b""
    is_current = f"- {ADDED[-1][2].as_posix()}:".encode() in text  # spares parsing the file
    if is_current or b"ridecast stage version" not in text:  # a checkout has git to upgrade it
        return
    try:
        pipeline = _yaml().load(text)
    except YAMLError:  # which DVC reports, with its line
        return
    added = []
    for name, key, folder in ADDED:
        stage = pipeline["stages"].get(name)
        if stage and folder.as_posix() not in map(_path_of, stage.get(key, [])):
            entry = {folder.as_posix(): {"persist": True}} if key == "outs" else folder.as_posix()
            stage.setdefault(key, []).insert(0, entry)
            added += [f"{folder.as_posix()} to the {key} of {name}"]
    if added:
        replace_file(path, _dumped(pipeline))
        print(f"Upgraded dvc.yaml for this ridecast: added {', '.join(added)}.", flush=True)


def _path_of(entry: str | dict[str, object]) -> str:
    return entry if isinstance(entry, str) else next(iter(entry))


def _yaml() -> YAML:
    yaml = YAML()
    yaml.indent(sequence=4, offset=2)
    yaml.width, yaml.preserve_quotes = 100, True
    return yaml


def _dumped(pipeline: object) -> bytes:
    _yaml().dump(pipeline, file := io.BytesIO())
    return file.getvalue()
