"""Hydra's override grammar: from a command line to the overrides of each job."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException, MissingConfigException
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from ridecast.config.quoting import quoted
from ridecast.settings.errors import RidecastError, require

MAX_JOBS = 10_000


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn Hydra's errors into one line each, without its search paths and links."""
    try:
        yield
    except MissingConfigException as error:
        options = f"; there are {', '.join(error.options)}" if error.options else ""
        raise RidecastError(f"there is no conf/{error.missing_cfg_file}.yaml{options}") from None
    except (HydraException, OmegaConfBaseException, ValueError) as error:
        raise RidecastError(str(error).splitlines()[0]) from None
    except YAMLError as error:
        raise RidecastError(f"a file in conf/ is not valid YAML: {error}") from None


@cache
def parse(text: str) -> Override:
    try:
        return OverridesParser.create().parse_override(quoted(text))
    except HydraException as error:
        cause = str(error.__cause__ or error).splitlines()[0]
        raise RidecastError(f"cannot read {text!r} as KEY=VALUE: {cause}") from None


def values_of(overrides: Iterable[str]) -> dict[str, Any]:
    return {override.key_or_group: override.value() for override in map(parse, overrides)}


def alternatives(text: str, loader: ConfigLoader) -> list[str]:
    """Expand `a=1,2` into `a=1` and `a=2`. The loader lists a group's files for `glob`."""
    if not parse(text).is_sweep_override():
        return [text]
    with plain_errors():
        override = OverridesParser.create(loader).parse_overrides([quoted(text)])[0]
        values = list(itertools.islice(override.sweep_string_iterator(), MAX_JOBS + 1))
    require(values, f"{text} has no values")
    return [f"{override.get_key_element()}={value}" for value in values]


def grid(overrides: Sequence[str], loader: ConfigLoader) -> list[tuple[str, ...]]:
    axes = [alternatives(text, loader) for text in overrides]
    require(math.prod(map(len, axes)) <= MAX_JOBS, f"the sweep has more than {MAX_JOBS:,} jobs")
    return list(itertools.product(*axes))
