"""Settings as nested dictionaries: dotted keys, command-line text, and YAML."""

import io
import json
import re
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from ridecast.settings.errors import RidecastError, require

Tree = dict[str, Any]


def flatten(tree: Tree) -> Tree:
    """Turn {"a": {"b": 1}} into {"a.b": 1}. Deeper dictionaries stay as they are."""
    flat: Tree = {}
    for key, value in tree.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{name}": part for name, part in value.items()}
        else:
            flat[str(key)] = value
    return flat


def set_values(tree: Tree, values: Tree) -> None:
    """Set values in a nested dictionary, in place, by dotted keys such as "train.lr"."""
    for key, value in values.items():
        *sections, name = key.split(".")
        node = tree
        for section in sections:
            if node.get(section) is None:
                node[section] = {}
            node = node[section]
            require(isinstance(node, dict), f"{key} is not a setting: {section} has no parts")
        node[name] = value


def with_values(tree: Tree, values: Tree) -> Tree:
    set_values(copy := deepcopy(tree), values)
    return copy


def as_text(value: object) -> str:
    """Write a value as it would be typed on the command line."""
    if isinstance(value, list | tuple):
        return f"[{','.join(map(as_text, value))}]"
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))


def as_literal(value: Any) -> Any:
    """Escape each `${` in a value, so that Hydra takes a name such as `${x}` as text."""
    if isinstance(value, list | tuple):
        return list(map(as_literal, value))
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value


def describe(values: Tree) -> str:
    """Write {"train.lr": 0.1, "seed": 2} as `lr=0.1 seed=2`."""
    return " ".join(f"{key.rpartition('.')[2]}={as_text(value)}" for key, value in values.items())


def parse_yaml(text: bytes, name: str) -> Tree:
    """Parse YAML 1.2, as DVC does: `1e-3` is a number and `no` is text."""
    try:
        tree = YAML(typ="safe", pure=True).load(text)
    except YAMLError as error:
        raise RidecastError(f"{name} is not valid YAML: {error}") from None
    require(isinstance(tree, dict), f"{name} must hold keys and their values")
    return dict(tree)


def read_yaml(path: Path) -> Tree:
    return parse_yaml(path.read_bytes(), path.name)


def to_yaml(tree: Tree) -> bytes:
    yaml = YAML(typ="safe", pure=True)
    # Block style, as DVC refuses `[Holiday?]`. It must be set before the representer is made.
    yaml.default_flow_style, yaml.width = False, 100
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.dump(json.loads(json.dumps(tree)), file := io.BytesIO())
    return file.getvalue()


def differing(flat_trees: Sequence[Tree]) -> list[str]:
    """List the keys whose value is not the same in all of these flat dictionaries."""
    keys = dict.fromkeys(*tree for tree in flat_trees)
    return [key for key in keys if len({as_text(tree.get(key)) for tree in flat_trees}) > 1]
