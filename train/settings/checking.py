"""Checking values against annotations, with pydantic's errors put in our own words."""

import os
from collections.abc import Mapping, Set
from numbers import Integral, Real
from typing import Any, get_args, get_origin

from ...support.errors import UserError, check_choice
from ...support.limits import Limit
from ...support.reading import parse_toml

# What a value must be, by the type of pydantic's error.
_REQUIREMENTS = {
    "int_type": "a whole number",
    "float_type": "a number",
    "finite_number": "a number",
    "string_type": "text",
    "bool_type": "true or false",
    "greater_than": "above {gt:g}",
    "greater_than_equal": "at least {ge:g}",
    "less_than": "below {lt:g}",
    "less_than_equal": "at most {le:g}",
}


def plain(value: Any, name: str) -> Any:
    """Paths and NumPy's values as Python's own, whole numbers as ints, and lists as tuples."""
    value = os.fspath(value) if isinstance(value, os.PathLike) else value
    value = value.tolist() if type(value).__module__ == "numpy" else value
    if isinstance(value, str) and value != value.encode(errors="replace").decode():
        raise UserError(f"{name} must be text in UTF-8, not {value!r}.")
    if isinstance(value, Mapping):
        return {plain(key, name): plain(each, name) for key, each in value.items()}
    if isinstance(value, list | tuple | range | Set):
        items = sorted(value, key=str) if isinstance(value, Set) else value
        return tuple(plain(each, name) for each in items)
    if isinstance(value, bool) or not isinstance(value, Real):
        return value
    return int(value) if isinstance(value, Integral) or float(value).is_integer() else float(value)  # type: ignore[call-overload]


def toml_value(text: str) -> Any:
    """A value from the command line: as TOML reads it, or else the text itself."""
    try:
        return parse_toml(f"value = {text}")["value"]
    except ValueError:
        return text


def checked(hints: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """`plain` values as their annotations want them, and within any `Limit` in those.

    A lone value counts as a tuple of one. Text is never a number.
    """
    # Importing pydantic at the top would slow `sevens --help`.
    from pydantic import ConfigDict, ValidationError, create_model

    values = {
        name: (v,) if get_origin(hints[name]) is tuple and not isinstance(v, tuple) else v
        for name, v in values.items()
    }
    annotations: dict[str, Any] = {name: (hints[name], ...) for name in values}
    config = ConfigDict(strict=True, allow_inf_nan=False, protected_namespaces=())
    try:
        found: dict[str, Any] = vars(
            create_model("Settings", __config__=config, **annotations)(**values)
        )
    except ValidationError as error:
        problem = error.errors()[0]
        name, value = str(problem["loc"][0]), problem["input"]
        if problem["type"] == "literal_error" and isinstance(get_args(hints[name])[0], str):
            check_choice(name, value, get_args(hints[name]))
        if problem["type"] not in _REQUIREMENTS:
            raise UserError(f"{name} cannot be {value!r}. {problem['msg']}.") from None
        needed = _REQUIREMENTS[problem["type"]].format_map(problem.get("ctx", {}))
        raise UserError(f"{name} must be {needed}, not {value!r}.") from None
    for name, value in found.items():
        for limit in get_args(hints[name]):
            if isinstance(limit, Limit):
                limit.check(value, name)
    return found
