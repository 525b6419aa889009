"""A run's complete configuration, as it is saved in reports/config.yaml and with each run."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from ridecast.config.trees import Tree, describe, read_yaml, to_yaml
from ridecast.config.validation import validate
from ridecast.settings.run import Settings
from ridecast.system import paths


@dataclass(frozen=True)
class Config:
    settings: Settings
    choices: dict[str, str | None]  # the file used from each folder of conf/
    changes: Tree = field(default_factory=dict)  # what params.yaml or the command line set
    unsaid: frozenset[str] = frozenset()  # keys of `changes` that the label omits

    @property
    def label(self) -> str:
        """The run's name: its preset, and the settings that were changed."""
        changes = {k: v for k, v in self.changes.items() if k not in ("experiment", *self.unsaid)}
        return f"{self.choices['experiment'] or 'default'} {describe(changes)}".strip()

    def to_yaml(self) -> bytes:
        return to_yaml({"use": self.choices} | asdict(self.settings))

    @classmethod
    def from_tree(cls, tree: Tree) -> Self:
        settings = {key: value for key, value in tree.items() if key != "use"}
        return cls(validate(Settings, settings), tree["use"])

    @classmethod
    def of_pipeline(cls, root: Path) -> Self:
        return cls.from_tree(read_yaml(root / paths.RESOLVED_CONFIG))
