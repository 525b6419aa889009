"""Reading and writing params.yaml, the one file that people edit by hand."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ruamel.yaml import YAML
from ruamel.yaml.representer import SafeRepresenter

from ridecast.config.trees import Tree, as_text, flatten, read_yaml, set_values
from ridecast.settings.errors import require
from ridecast.system import paths
from ridecast.system.files import replacing

GROUPS = ("experiment", "data", "split", "features", "model", "train")
DATA_PATH = "data.path"
TASK = {"data", "forecast.horizon", "split.valid", "split.test"}


@dataclass(frozen=True)
class Params:
    """The non-null values of params.yaml."""

    choices: dict[str, str]  # the file to use from each folder of conf/
    values: Tree  # by dotted key
    data_path: str

    @classmethod
    def read(cls, root: Path) -> Self:
        flat = flatten(read_yaml(root / paths.PARAMS))
        values = {key: value for key, value in flat.items() if value is not None}
        choices = {g: str(values.pop(f"use.{g}")) for g in GROUPS if f"use.{g}" in values}
        for key in values:
            unknown = f"params.yaml: {key} is not a choice; `use` takes {', '.join(GROUPS)}"
            require(key.partition(".")[0] != "use", unknown)
            require(key not in GROUPS, f"params.yaml: choose a file of conf/{key} with use.{key}")
        require(DATA_PATH in values, f"params.yaml must set {DATA_PATH}")
        data_path = values.pop(DATA_PATH)
        return cls(choices, values, data_path)

    def write(self, root: Path) -> None:
        """Write these values to params.yaml and null the others, keeping comments and order."""
        path, yaml = root / paths.PARAMS, YAML()
        document = yaml.load(path)
        yaml.representer.add_representer(type(None), SafeRepresenter.represent_none)
        choices = {f"use.{group}": name for group, name in self.choices.items()}
        unset = dict.fromkeys(flatten(document))
        set_values(document, unset | choices | self.values | {DATA_PATH: self.data_path})
        with replacing(path) as new:
            yaml.dump(document, new)

    @property
    def task(self) -> frozenset[str]:
        """The keys in params.yaml that define the task: the data, horizon and split."""
        return frozenset(self.choices | self.values) & TASK

    def in_force(self, changes: Tree) -> str:
        """Return a line that lists the values a run took from params.yaml, or "" if none."""
        own = (self.choices | self.values).items()
        used = [f"{key}={as_text(value)}" for key, value in own if changes.get(key) == value]
        return f"From params.yaml: {' '.join(used)}\n" if used else ""


def plain_settings(root: Path) -> Tree:
    """Return the values of conf/config.yaml and params.yaml by dotted key.

    Composing the whole config would slow every forecast.
    """
    files = (root / paths.CONF / "config.yaml", root / paths.PARAMS)
    found = (flatten(read_yaml(file)).items() for file in files if file.exists())
    return {key: value for items in found for key, value in items if value is not None}
