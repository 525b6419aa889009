"""Settings outside any project, from the conf/ that ridecast itself carries."""

from collections.abc import Sequence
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
    """The wheel's copy of the repository's files or, in a checkout, those files."""
    return PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parents[1]


@borrowed_hydra()
def default_settings(values: Tree, overrides: Sequence[str]) -> Settings:
    """The values go in after Hydra is done, so that a name such as `${x}` is text."""
    composed = Composer(template(), Params({}, {}, "")).compose(overrides).values
    typed = values_of(overrides)
    tree = with_values(composed, {key: value for key, value in values.items() if key not in typed})
    return validate(Settings, {key: value for key, value in tree.items() if key not in RUNNING})
