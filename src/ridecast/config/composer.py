"""Composing a run's config: the groups, a preset, params.yaml, then the command line."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.types import OverrideType
from omegaconf import DictConfig, OmegaConf

from ridecast.config import hydra_internals
from ridecast.config.overrides import parse, plain_errors, quoted, values_of
from ridecast.config.params import DATA_PATH, GROUPS, Params
from ridecast.config.resolved import Config
from ridecast.config.trees import Tree, as_literal, with_values
from ridecast.config.validation import validate
from ridecast.settings.errors import require
from ridecast.settings.run import Settings
from ridecast.system import paths

RUNNING = ("compute", "search")  # sections on how jobs are chosen and run; not in Settings


class Composed(NamedTuple):
    values: Tree
    hydra: Tree


def to_tree(config: DictConfig, resolve: bool = False) -> Tree:
    tree: Any = OmegaConf.to_container(config, resolve=resolve)
    return dict(tree)


class Composer:
    def __init__(self, root: Path, params: Params | None = None) -> None:
        self.conf = str(root / paths.CONF)
        self.params = params or Params.read(root)
        self._composed: dict[tuple[str, ...], Composed] = {}

    def config(self, overrides: Sequence[str] = ()) -> Config:
        return self.finish(self.compose(overrides), overrides)

    def compose(self, overrides: Sequence[str]) -> Composed:
        """Compose the config, caching Hydra's slow call for jobs that use the same files."""
        plain = values_of(filter(_is_plain, overrides))
        others = tuple(text for text in overrides if not _is_plain(text))
        if others not in self._composed:
            with plain_errors():
                arguments = self.with_choices(others)
                tree = to_tree(hydra_internals.compose(self.conf, self.params_entry(), arguments))
            hydra_settings = tree.pop("hydra")
            self._composed[others] = Composed(tree, hydra_settings)
        base = self._composed[others]
        return Composed(_resolve(with_values(base.values, _with_literal_names(plain))), base.hydra)

    def finish(self, composed: Composed, overrides: Sequence[str]) -> Config:
        """Validate what Hydra composed from these overrides, and return it as a Config."""
        typed = values_of(overrides)
        tree = {key: value for key, value in composed.values.items() if key not in RUNNING}
        if isinstance(tree.get("data"), dict):
            if tree["data"].get("path", "???") == "???":
                tree = with_values(tree, {DATA_PATH: self.params.data_path})
            agrees = tree["data"]["path"] == self.params.data_path
            conflict = f"conf/ and params.yaml disagree on {DATA_PATH}: set it in params.yaml alone"
            require(agrees or {"data", DATA_PATH} & typed.keys(), conflict)
        choices = {group: composed.hydra["runtime"]["choices"].get(group) for group in GROUPS}
        changes = self.params.choices | self.params.values | typed
        changes = {key: value for key, value in changes.items() if _is_job_setting(key)}
        shared = self.params.task.difference(typed)
        return Config(validate(Settings, tree), choices, changes, shared)

    def params_entry(self) -> Tree:
        """Return the values of params.yaml, for the `params` entry of conf/config.yaml."""
        return with_values({}, _with_literal_names(self.params.values))

    def with_choices(self, overrides: Sequence[str]) -> list[str]:
        """Return the overrides, preceded by the config groups that only params.yaml chooses."""
        typed = values_of(overrides)
        for group in (*GROUPS, "sweep"):
            is_null = f"{group}=null" in overrides and group != "experiment"
            require(not is_null, f"{group} must name a file of conf/{group}")
        chosen = [f"{key}={name}" for key, name in self.params.choices.items() if key not in typed]
        # Hydra has no override for "no preset", which is conf/config.yaml's own choice.
        return [quoted(text) for text in (*chosen, *overrides) if text != "experiment=null"]

    def loader(self) -> ConfigLoader:
        return hydra_internals.config_loader(self.conf)


def _is_job_setting(key: str) -> bool:
    return re.split("[./]", key)[0] not in (*RUNNING, "sweep", "hydra")


def _is_plain(text: str) -> bool:
    """Whether an override only replaces one value, and so needs no composing."""
    override = parse(text)
    key = override.key_or_group
    is_setting = key == "seed" or ("." in key and not override.is_hydra_override())
    is_change = override.type == OverrideType.CHANGE and override.package is None
    return is_setting and is_change and not isinstance(override.value(), dict)


def _with_literal_names(values: Tree) -> Tree:
    """Escape `${` in the data settings, whose names of columns and files are plain text."""
    return {key: as_literal(v) if key.startswith("data.") else v for key, v in values.items()}


def _resolve(tree: Tree) -> Tree:
    if "${" not in json.dumps(tree):
        return tree
    with plain_errors():
        return to_tree(OmegaConf.create(tree), resolve=True)
