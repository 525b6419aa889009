"""Hydra's override grammar: parsing overrides, expanding sweeps, and quoting ordinary text."""

import itertools
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from ridecast.config.hydra_internals import borrowed_hydra
from ridecast.settings.errors import RidecastError, require

MAX_JOBS = 10_000
# These settings take names, so there `2024` is text and not a number.
NAME_SETTINGS = re.compile(r"\+*data\.(path|time|target|series|known|numbers|categories|unit)")
FUNCTIONS = "int|str|bool|float|choice|range|interval|tag|sort|shuffle|glob"
# An opening, the items and a closing: of a list, a dictionary or one of Hydra's functions.
CONTAINER = re.compile(rf"(\[)(.*)(\])|(\{{)(\w+:.*)(\}})|((?:{FUNCTIONS})\()(.*)(\))")
LABELS = {"]": "", "}": r"\w+: *", ")": r"\w+="}  # what may precede an item, by the closing
ESCAPED = re.compile(r"\\([\\()\[\]{}:=, ])")
# A quote opens a string only where a value starts: in O'Brien it is a letter.
TOKEN = re.compile(r"""(?<![^\[(,])\s*(?:'(?:\\.|[^'])*'|"(?:\\.|[^"])*")|\\.|.""", re.DOTALL)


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


@cache
def quoted(override: str) -> str:
    """Add the quotes that Hydra needs to an override: `a=[°C,rain]` becomes `a=['°C',rain]`."""
    key, equals, value = override.partition("=")
    return key + equals + _quote(value, is_name=bool(NAME_SETTINGS.fullmatch(key)))


def _quote(value: str, is_name: bool, label: str = "") -> str:
    parsed = _parse_value(value)
    if not value or (parsed is not None and not is_name):
        return value
    if len(items := list(_split_items(value))) > 1:
        return ",".join(_quote(item.strip(), is_name, label) for item in items)
    if label and (found := re.match(label, value)):
        return found[0] + _quote(value[found.end() :], is_name)
    if found := CONTAINER.fullmatch(value):
        opening, inside, closing = (part for part in found.groups() if part is not None)
        return opening + _quote(inside, is_name and closing == "]", LABELS[closing]) + closing
    if parsed is None or isinstance(parsed, int | float):
        return QuotedString(ESCAPED.sub(r"\1", value), Quote.single).with_quotes()
    return value


@borrowed_hydra()
def _parse_value(value: str) -> object:
    """Return what Hydra makes of a value, or None if it cannot read it."""
    try:
        parsed = OverridesParser.create().parse_override(f"key={value}").value()
    except HydraException:
        return None
    return value if parsed is None else parsed


def _split_items(value: str) -> Iterator[str]:
    """Split at the commas that are outside quotes and brackets."""
    start = depth = 0
    for token in TOKEN.finditer(value):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if token[0] == "," and depth <= 0:
            yield value[start : token.start()]
            start = token.end()
    yield value[start:]
