"""From a tree of values to typed settings, or to one line on what is wrong with it."""

import difflib
import json
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, get_origin

from pydantic import ConfigDict, TypeAdapter, ValidationError

from ridecast.config.trees import Tree, as_text
from ridecast.settings.errors import RidecastError

STRICT = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)


def validate[T](kind: type[T], tree: Tree) -> T:
    checked = json.dumps([_with_lists(kind, tree, "")], default=str)
    try:
        value: T = _adapter(kind).validate_json(checked)[0]  # type: ignore[arg-type]
    except ValidationError as error:
        raise RidecastError(_explain(error)) from None
    return value


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    # pydantic takes no config for a plain dataclass, but applies that of a list around it.
    return TypeAdapter(list[kind], config=STRICT)


def _with_lists(kind: Any, value: Any, prefix: str) -> Any:
    """Wrap a single value in a list where a setting takes a list, and refuse unknown keys."""
    if get_origin(kind) is tuple and not isinstance(value, list | tuple):
        return [value]
    if not (is_dataclass(kind) and isinstance(value, dict)):
        return value
    known = {field.name: field.type for field in fields(kind)}
    for key in value.keys() - known:
        close = difflib.get_close_matches(str(key), known, n=1)
        hint = f"did you mean {prefix}{close[0]}?" if close else f"there are {', '.join(known)}"
        raise RidecastError(f"{prefix}{key} is not a setting; {hint}")
    return {key: _with_lists(known[key], part, f"{prefix}{key}.") for key, part in value.items()}


def _explain(error: ValidationError) -> str:
    problems = error.errors()
    first = problems[0]
    place = first["loc"][1:3]
    key = ".".join(map(str, place))
    if first["type"] == "value_error":  # from a __post_init__, whose message names the field
        return ".".join(filter(None, [key, str(first["ctx"]["error"])]))
    if first["type"] == "missing":
        return f"{key} is not set"
    messages = [problem["msg"] for problem in problems if problem["loc"][1:3] == place]
    expected = " or ".join(dict.fromkeys(w.removeprefix("Input should be ") for w in messages))
    if place[0] == "split":
        expected = "a number of rows, or a duration such as 21d"
    return f"{key} must be {expected}, not {as_text(first['input'])}"
