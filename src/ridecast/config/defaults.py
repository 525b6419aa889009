"""The default settings for use without a project, from the conf/ packaged with ridecast."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from ridecast.config.composer import RUNNING, Composer
from ridecast.config.hydra_internals import borrowed_hydra
from ridecast.config.overrides import values_of
from ridecast.config.params import Params
from ridecast.config.trees import Tree, with_values
from ridecast.config.validation import validate
from ridecast.settings.run import Settings
from ridecast.system.installed import PACKAGE


def template() -> Path:
    """Return the folder of a new project's files: the wheel's copy, or else the checkout."""
    return PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parents[1]


@borrowed_hydra()
def default_settings(values: Tree, overrides: Sequence[str]) -> Settings:
    """Return the settings outside any project: the packaged conf/, `values`, then `overrides`."""
    composed = _composer().compose(overrides).values
    typed = values_of(overrides)
    # The values go in after Hydra is done, so that a name such as `${x}` stays text.
    tree = with_values(composed, {key: value for key, value in values.items() if key not in typed})
    return validate(Settings, {key: value for key, value in tree.items() if key not in RUNNING})


@cache
def _composer() -> Composer:
    """Return one composer for all calls, as it remembers the results of Hydra's slow work."""
    return Composer(template(), Params({}, {}, ""))
