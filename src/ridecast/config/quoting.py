"""Quoting the text of an override, since Hydra takes few characters unquoted."""

import re
from collections.abc import Iterator
from functools import cache

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

from ridecast.config.hydra_internals import borrowed_hydra

# These settings take names, so there `2024` is text and not a number.
NAME_SETTINGS = re.compile(r"\+*data\.(path|time|target|series|known|numbers|categories|unit)")
FUNCTIONS = "int|str|bool|float|choice|range|interval|tag|sort|shuffle|glob"
# An opening, the items and a closing: of a list, a dictionary or one of Hydra's functions.
CONTAINER = re.compile(rf"(\[)(.*)(\])|(\{{)(\w+:.*)(\}})|((?:{FUNCTIONS})\()(.*)(\))")
LABELS = {"]": "", "}": r"\w+: *", ")": r"\w+="}  # what may precede an item, by the closing
ESCAPED = re.compile(r"\\([\\()\[\]{}:=, ])")
# A quote opens a string only where a value starts: in O'Brien it is a letter.
TOKEN = re.compile(r"""(?<![^\[(,])\s*(?:'(?:\\.|[^'])*'|"(?:\\.|[^"])*")|\\.|.""", re.DOTALL)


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
